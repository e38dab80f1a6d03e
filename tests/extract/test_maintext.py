import json
import random
from statistics import mean

import pytest
import turbohtml

from benchmarks.corpus import NO_DATA, f1, labelled_pages, pages_file, snippet_f1, snippet_pages
from webcrawl.extract.maintext import MainText, TextStyle, main_text

SENTENCES = {
    "English": "The river rose by {} metres overnight, and the ferry stayed at its mooring. ",
    "Russian": "За ночь река поднялась на {} метра, и паром остался у причала. ",
    "Arabic": "ارتفع النهر {} أمتار خلال الليل وبقيت العبارة في مرساها. ",
    "Chinese": "河水一夜之间上涨了{}米，渡船只好停在码头。",
    "Japanese": "川の水位は一晩で{}メートル上がり、渡し船は岸につながれたままだった。",
    "Thai": "แม่น้ำสูงขึ้น {} เมตรในชั่วข้ามคืนและเรือข้ามฟากยังจอดอยู่ที่ท่า ",
}
LINKS = "".join(f'<li><a href="/{n}">CHROME link to another page {n}</a>' for n in range(6))
TEMPLATES = {
    "landmarks": f"<header><a href=/>CHROME</a></header><nav><ul>{LINKS}</ul></nav>"
    f"<main>{{}}</main><aside><h3>CHROME</h3><ul>{LINKS}</ul></aside><footer>CHROME 2024</footer>",
    "names": f"<div id=menu><ul>{LINKS}</ul></div><div class=cookieBanner><p>CHROME: this site "
    "uses cookies to improve your experience. By going on you agree to our use of them.</div>"
    f"<div class=text>{{}}</div><div class=related-posts><h3>CHROME</h3><ul>{LINKS}</ul></div>"
    "<div class=site-footer><p>CHROME Copyright 2024. All rights reserved.</div>",
    "bare": f"<div><ul>{LINKS}</ul></div><div>{{}}</div><div><ul>{LINKS}</ul></div>",
    "table": f"<table><tr><td><ul>{LINKS}</ul><td>{{}}</table>",
}


def text_of(html, **style):
    found = main_text(turbohtml.parse(html), TextStyle(**style))
    return found.markdown or found.text


def paragraphs(count, language="English"):
    sentence = SENTENCES[language]
    return ["".join(sentence.format(n * 3 + k) for k in range(3)).strip() for n in range(count)]


def article(middle=""):
    first, *rest = paragraphs(6)
    return f"<h1>Flood</h1><p>{first}</p>{middle}<p>{'<p>'.join(rest)}"


@pytest.mark.parametrize("count", [1, 3, 40])
@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize("language", SENTENCES)
def test_the_same_text_comes_out_of_any_template(language, template, count):
    body = paragraphs(count, language)
    html = TEMPLATES[template].format(f"<h1>Flood</h1><p>{'<p>'.join(body)}")
    assert text_of(html) == "\n\n".join(["Flood", *body])


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h2>Part <a href=#p>¶</a></h2>", "Part"),
        ("<p>one<br> two\n <b>th</b>ree&nbsp;four</p>", "one\ntwo three four"),
        ("<ul><li>a<ul><li>b</ul><li><p>c<p>d</ul>", "- a\n  - b\n- c\n  d"),
        ("<ol start=9><li>a<li>b</ol>", "9. a\n10. b"),
        ("<table><tr><th>a<th>b<tr><td><td><p>2</table>", "a\tb\n\t2"),
        ("<table><tr><td colspan=2>a<td>b</table>", "a\t\tb"),
        ("<pre>if a:\n    <b>b</b>\n\n\tc\n</pre>", "if a:\n    b\n\n\tc"),
        ("<pre><div>a</div><div>  b<br>c</div><button>Copy</button></pre>", "a\n  b\nc"),
        ("<pre><span class=linenos>1</span>  a</pre>", "  a"),
        ("<p><ruby>漢<rt>kan</rt></ruby>字</p>", "漢字"),
        ("<p>a<span hidden>b</span><i style='display: none'>c</i><script>d</script></p>", "a"),
        ("<div>a<nav>b</nav>c</div>", "a\nc"),
        ("<p>a\x1b[31mb</p>", "a[31mb"),
        ("<section id=cookie-objects><h2>Jars</h2><p>Baked.</section>", "Jars\n\nBaked."),
        ("<aside class=footnote><p>A note.</aside>", "A note."),
    ],
)
def test_structure_within_an_article_is_kept(html, expected):
    page = TEMPLATES["landmarks"].format(article(html))
    assert f"mooring.\n\n{expected}\n\nThe river" in text_of(page)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h2>Part</h2><p>a <b>bold </b><em>word</em>", "## Part\n\na **bold** *word*"),
        ("<p>call <code>a*b_</code></p>", "call `a*b_`"),
        ("<pre>```\n  <b>a</b></pre>", "````\n```\n  a\n````"),
        (
            "<table><tr><th>a<th>b<tr><td>1|2<td>3</table>",
            "| a | b |\n| --- | --- |\n| 1\\|2 | 3 |",
        ),
        ("<blockquote>a<br>b</blockquote>", "> a  \n> b"),
        ("<p># &lt;script> [a](b) *c* d_e</p>", "\\# \\<script> \\[a\\](b) \\*c\\* d_e"),
        ("<p>1. not a list</p>", "1\\. not a list"),
    ],
)
def test_markdown_marks_structure_and_escapes_text(html, expected):
    assert expected in text_of(f"<main>{article(html)}", markdown=True)


def test_alt_text_is_included_on_request():
    page = article("<p>See<img alt='a ferry' src=f.png>here.</p>")
    assert "See a ferry here." in text_of(page, alt_text=True)
    assert "a ferry" not in text_of(page)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>hello</p>", "hello"),
        ("hello", "hello"),
        ("<h1>Page 7</h1><p>seven</p><a href=/8>next</a>", "Page 7\n\nseven"),
        ("<a href=/a>one</a><a href=/b>two</a>", "one two"),
        ("<h1>Index</h1><ul><li><a href=a>a</a><li><a href=b>b</a></ul>", "Index\n\n- a\n- b"),
        ("<nav><a href=/a>one</a></nav>", "one"),
        ("<div class=sidebar>alone</div>", "alone"),
        ("<nav><a href=/>Home</a></nav><p>hi</p><footer>2024</footer>", "hi"),
        ("<div id=app></div><noscript>Please enable JavaScript.</noscript>", ""),
        ("<title>only</title><p>\u200b", ""),
        ("<frameset><frame src=a></frameset>", ""),
    ],
)
def test_small_pages_give_what_they_show(html, expected):
    assert text_of(html) == expected


@pytest.mark.parametrize("opening", ["<noscript>", "<nav>", "<div hidden>", "<form class=sidebar>"])
def test_content_wrapped_whole_in_chrome_is_found(opening):
    assert paragraphs(6)[-1] in text_of(f"<a href=/>Home</a>{opening}{article()}")


def test_link_density_is_that_of_the_kept_text():
    assert main_text(turbohtml.parse("<a href=/a>one</a>")) == MainText("one", 1.0)
    assert main_text(turbohtml.parse("<p>abcde <a href=/a>fg</a>")).link_density == 0.25
    assert main_text(turbohtml.parse(TEMPLATES["bare"].format(article()))).link_density == 0


@pytest.mark.parametrize("markdown", [False, True])
@pytest.mark.parametrize(
    "opening", ["<div>", "<b>", "<ul><li>", "<table><tr><td>", "<blockquote>", "<pre>", "<code>"]
)
def test_deep_nesting_keeps_the_text_and_adds_little(opening, markdown):
    text = text_of(opening * 3000 + "deep", markdown=markdown)
    assert "deep" in text
    assert len(text) < 200


@pytest.mark.parametrize("span", ["999999999", "9" * 5000, "-1", "²", ""])
def test_absurd_numbers_add_little(span):
    text = text_of(f"<table><tr><td colspan='{span}'>a<td>b</table><ol start='{span}'><li>c")
    assert [word for word in text.split() if word.isalpha()] == ["a", "b", "c"]
    assert len(text) < 50


def test_any_tag_soup_with_a_visible_word_gives_text():
    chance = random.Random(1)
    tags = "p div li ol table tr td pre a b code h1 nav br button math blockquote aside"
    tags = f"{tags} sup sub del q mfrac hr".split()
    pieces = [f"<{tag}>" for tag in tags] + [f"</{tag}>" for tag in tags] + ["x", " ", "\x01", "字"]
    for _ in range(300):
        html = "word " + "".join(chance.choices(pieces, k=chance.randrange(60)))
        for markdown in (False, True):
            found = main_text(turbohtml.parse(html), TextStyle(markdown=markdown))
            assert found.text.strip(), html
            assert "\x01" not in found.text
            assert 0 <= found.link_density <= 1


COMMENTS = [
    f"COMMENT {n}: " + "I saw the same in my town, and wrote to the council. " * 9
    for n in range(20)
]


@pytest.mark.parametrize(
    ("section", "comment"),
    [
        ("<section id=comments><h2>Comments</h2>{}</section>", "<div class=comment><p>{}</div>"),
        ("<ol class=commentlist>{}</ol>", "<li id=comment-1><b>A reader</b><p>{}</li>"),
        ("<div><h3>20 Responses to Flood</h3><div>{}</div></div>", "<div><i>Reader</i><p>{}</div>"),
        ("<div class=comments-area>{}</div>", "<article><h4>A reader</h4><p>{}</article>"),
        ("{}", "<div class=comment><b>A reader</b><p>{}</div>"),
    ],
)
@pytest.mark.parametrize("template", TEMPLATES)
def test_a_short_article_is_found_above_long_comments(template, section, comment):
    body, comments = paragraphs(1)[0], section.format("".join(map(comment.format, COMMENTS)))
    page = TEMPLATES[template].format(f"<div><h1>Flood</h1><p>{body}</div>{comments}")
    assert text_of(page) == f"Flood\n\n{body}"


def test_a_chapter_about_comments_is_text():
    chapter = "<section id=comments><h2>Comments</h2><p>{}<section id=block-comments><p>{}<p>{}"
    assert all(
        text.strip() in text_of(article() + chapter.format(*COMMENTS)) for text in COMMENTS[:3]
    )


@pytest.mark.parametrize(
    "opening",
    [
        "<h1>Flood</h1>",
        '<script type=application/ld+json>{"@type": "DiscussionForumPosting"}</script>' + article(),
    ],
)
def test_the_posts_of_a_forum_are_text_though_it_calls_them_comments(opening):
    posts = "".join(f"<article class=comment><b>A member</b><p>{p}</article>" for p in COMMENTS)
    text = text_of(f"<main>{opening}<div id=comments>{posts}</div></main>")
    assert all(post.strip() in text for post in COMMENTS)


def test_a_sidebar_among_paragraphs_is_a_note_with_its_code():
    note = f"<div class=sidebar><p><b>TIP</b><p>{COMMENTS[0]}<pre>apt  show</pre></div>"
    assert f"TIP\n\n{COMMENTS[0].strip()}\n\napt  show" in text_of(f"<div>{article(note)}</div>")


def test_a_sidebar_beside_the_text_is_chrome():
    sidebar = f"<div class=sidebar><h3>About</h3><p>{COMMENTS[0][:150]}<ul>{LINKS}</ul></div>"
    assert "COMMENT" not in text_of(f"<div class=content>{article()}</div>{sidebar}")


def test_an_introduction_above_the_body_is_kept():
    lead = (
        "A night of rain has closed the only crossing, and the village waits for the water to fall."
    )
    head = f"<header><h1>Flood</h1><p class=standfirst>{lead}</header>"
    body = f"<div class=entry-content><p>{'<p>'.join(paragraphs(8))}</div>"
    text = text_of(TEMPLATES["landmarks"].format(f"<article>{head}{body}</article>"))
    assert text.startswith(f"Flood\n\n{lead}")


@pytest.mark.parametrize("template", ["landmarks", "names"])
def test_a_grid_of_products_is_text(template):
    card = "<li class=product-card><a href=/p{0}><img src=p.png><h3>Oak table no. {0}</h3></a>"
    cards = "".join(f"{card}<span class=price>£{{0}}9.00</span>".format(n) for n in range(24))
    page = f"<h1>Tables</h1><p>Made to order in our workshop.<ul class=grid>{cards}</ul>"
    text = text_of(TEMPLATES[template].format(page))
    assert all(f"Oak table no. {n}" in text for n in range(24))
    assert "CHROME" not in text


def declaring(*bodies):
    scripts = (json.dumps({"@type": "NewsArticle", "articleBody": body}) for body in bodies)
    return "".join(f"<script type=application/ld+json>{script}</script>" for script in scripts)


@pytest.mark.parametrize("form", ["{}\n", "<p>{}</p>"])
def test_an_article_that_only_json_ld_holds_is_found(form):
    page = declaring("".join(map(form.format, paragraphs(9)))) + "<h1>Flood</h1><div id=app></div>"
    assert text_of(page) == "\n\n".join(["Flood", *paragraphs(9)])


def test_json_ld_yields_to_the_article_as_shown_and_to_a_listing():
    assert text_of(declaring(" ".join(paragraphs(7))) + article()) == text_of(article())
    assert text_of(declaring(*COMMENTS) + "<h1>News</h1>") == "News"


@pytest.mark.skipif(pages_file() is None, reason=NO_DATA)
def test_real_pages_score_well():
    pages = [page for page in labelled_pages() if page.is_held_out]
    assert mean(f1(text_of(page.html), page.main_text) for page in pages) > 0.84
    assert snippet_f1((text_of(p.html), p) for p in snippet_pages() if p.is_held_out) > 0.92
