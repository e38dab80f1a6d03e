"""The text says what the page shows: no more, and nothing else."""

import pytest

from tests.extract.test_maintext import TEMPLATES, article, paragraphs, text_of

HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>"
SQUARE = "<msup><mi>x</mi><mn>2</mn></msup>"


def masked(text, key=0x5A):
    hexadecimal = bytes([key, *(byte ^ key for byte in text.encode())]).hex()
    link = f"href=/cdn-cgi/l/email-protection class=__cf_email__ data-cfemail={hexadecimal}"
    return f"<a {link}>[email&#160;protected]</a>"


def middle_of(html, **style):
    first, second = paragraphs(2)
    text = text_of(TEMPLATES["landmarks"].format(article(html)), **style)
    return text[text.index(first) + len(first) : text.index(second)].strip("\n")


SCRIPTS = [
    ("10<sup>6</sup> bytes", "10^6 bytes"),
    (
        "2<sup>-31</sup>, 2<sup><i>n</i>+1</sup>, 2<sup>2<sup>n</sup></sup>",
        "2^-31, 2^(n+1), 2^(2^n)",
    ),
    ("1024<sup>2</sup>3 and x<sup>2</sup>y", "1024^2 3 and x^2 y"),
    ("H<sub>2</sub>O, log<sub>2</sub>8, a<sub>i</sub>b", "H_2O, log_2 8, a_i b"),
    ("the 1<sup>st</sup> of Acme<sup>®</sup>", "the 1st of Acme®"),
    ("5<sup>1</sup>/<sub>2</sub> cups", "5 1/2 cups"),
    ("only $19<sup>99</sup>", "only $19.99"),
    ("in 1932<sup><a href=#n4>4</a></sup> it", "in 1932 [4] it"),
    ("in 1932<a href=#n4><sup>[4]</sup></a>.", "in 1932 [4]."),
    ("in 1932.<sup>4</sup> Then", "in 1932. [4] Then"),
    ("in 1932<a class=fn href=#n4>4</a>, see page <a href=#p5>5</a>", "in 1932 [4], see page 5"),
]
FORMULAS = [
    (f"so <math>{HALF}{SQUARE}</math>.", "so 1/2 x^2."),
    (f"<math><mn>3</mn>{HALF}</math>", "3 1/2"),
    (
        f"<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt>{SQUARE}</msqrt></mfrac></math>",
        "(a+1)/(√(x^2))",
    ),
    (f"so <math alttext='{{\\displaystyle x^2}}'>{SQUARE}</math>", "so $x^2$"),
    (
        f"<span class=katex><math><semantics>{HALF}<annotation encoding=application/x-tex>"
        r"\frac12</annotation></semantics></math><span aria-hidden=true>21</span></span>",
        r"$\frac12$",
    ),
    (r"so <span class=MathJax>a2</span><script type=math/tex>a^2 < b</script>.", "so $a^2 < b$."),
    (r"<script type='math/tex; mode=display'>\sum_i x</script>", r"$$\sum_i x$$"),
    (r"it is <img class=latex alt='\pi r^2' src=a.png>.", r"it is $\pi r^2$."),
]
OTHERS = [
    ("now <del>$50</del> <ins>$30</ins>", "now $30"),
    ("at <s>5</s>6, or <span style='text-decoration: line-through'>7</span> 8", "at 6, or 8"),
    ("<bdo dir=rtl>321</bdo><object data=a.pdf>No viewer</object>", "123"),
    ("a car<img class=formula alt='A racing car'>", "a car"),
    ("Power<b>Shell</b>", "PowerShell"),
    ("he said <q>no</q>", "he said “no”"),
    ("<kbd>Ctrl</kbd><kbd>C</kbd>", "Ctrl C"),
    (
        "<span style='display:block'>at nine</span><span class=d-block>tickets</span>",
        "at nine\ntickets",
    ),
    ("<span class=flex><b>12</b><b>34</b></span>", "12 34"),
    (
        "<span>nine</span><span>Tickets</span> for <b>i</b><span>Phone</span>",
        "nine Tickets for iPhone",
    ),
    ("<i class=material-icons>home</i>go<progress>70%</progress>", "go"),
    ("a<b class=hidden>X</b><b class='x d-none'>X</b><b style='VISIBILITY : hidden'>X</b>", "a"),
    (
        "<b class='hidden md:inline'>a</b><b class='md:hidden'>X</b> "
        "<b class='d-none d-lg-inline'>b</b>",
        "a b",
    ),
    (
        "<b class=overflow-hidden>a</b> <b class=hidden-xs>b</b> "
        "<b style='backface-visibility:hidden'>c</b>",
        "a b c",
    ),
    (f"<code>npm install {masked('left-pad@1.3.0')}</code>", "npm install left-pad@1.3.0"),
    ("to <span data-cfemail=zz>[email protected]</span> us", "to us"),
    ("<span style='white-space: pre-line'>one\ntwo</span>", "one\ntwo"),
]


@pytest.mark.parametrize(("html", "expected"), SCRIPTS + FORMULAS + OTHERS)
def test_a_paragraph_keeps_its_meaning(html, expected):
    assert middle_of(f"<p>{html}</p>") == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            "<table><tr><td rowspan=2>a<td>b<td>c<tr><td>d<td>e<tr><td>f<td>g<td>h</table>",
            "a\tb\tc\n\td\te\nf\tg\th",
        ),
        (
            "<table><tr><td>a<td rowspan=0 colspan=2>b<td>c<tr><td>d<td>e</table>",
            "a\tb\t\tc\nd\t\t\te",
        ),
        ("<table><tr><td>a<td>b</table><table><tr><td>c<td>d</table>", "a\tb\n\nc\td"),
        (
            "<div role=row><span role=cell>1</span><div role=cell>2</div></div>",
            "1\t2",
        ),
        ("<ol reversed><li>a<li>b</ol><ol><li value=7>c<li>d</ol>", "2. a\n1. b\n7. c\n8. d"),
        ("<ol type=a><li>x<li>y</ol><ol type=I start=4><li>z</ol>", "a. x\nb. y\nIV. z"),
        ("<div style='white-space: pre'>if a:\n    b</div>", "if a:\n    b"),
        ("<div style='white-space:pre-wrap'>if a:\n    b</div>", "if a:\n    b"),
        ("<div style='white-space:pre'><div>if a:</div><div>  b</div></div>", "if a:\n  b"),
        (
            "<pre><code class=grid><i class=flex><b>a</b>:</i>\n<i>  b</i><i>c</i></pre>",
            "a:\n  b\nc",
        ),
        ("<pre>n = 2<sup>31</sup>\n  m</pre>", "n = 2^31\n  m"),
        ("<pre><span class=block>a</span><span class=block>  b</span></pre>", "a\n  b"),
        ("<div class='hidden md:block'><p>On a desktop.</div>", "On a desktop."),
        ("<div hidden id=S:1><p>Streamed.</div>", "Streamed."),
        ("<p>kept<div class=d-none><p>Thank you, your message was sent.</div>", "kept"),
        ("<del><p>one<p>two</p></del><p>three", "three"),
    ],
)
def test_blocks_keep_their_meaning(html, expected):
    assert middle_of(html) == expected


@pytest.mark.parametrize("hiding", ["hidden", "class=hidden", "style=display:none"])
@pytest.mark.parametrize(
    "question",
    [
        "<h3><button aria-controls=a{0}>Tickets {0}</button></h3>",
        "<button aria-expanded=false aria-controls=a{0}>Tickets {0}</button>",
        "<button data-bs-toggle=collapse data-bs-target=#a{0}>Tickets {0}</button>",
    ],
)
def test_folded_answers_stand_under_their_questions(question, hiding):
    answer = "<div id=a{0} {1}><p>They are sold on board, up to {0} at a time.</div>"
    faq = "".join((question + answer).format(n, hiding) for n in range(3))
    expected = [f"Tickets {n}\n\nThey are sold on board, up to {n} at a time." for n in range(3)]
    assert middle_of(faq) == "\n\n".join(expected)
    assert text_of(f"<main><h1>FAQ</h1>{faq}") == "\n\n".join(["FAQ", *expected])


def test_a_menu_that_a_button_pops_up_stays_out():
    menu = (
        "<button aria-haspopup=true aria-controls=m>More</button><div id=m hidden><p>Log out</div>"
    )
    assert middle_of(f"{menu}<p>kept") == "kept"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (r"<p>so $\frac{a_1}{b*c}$ and \(x_{1}\)", r"so $\frac{a_1}{b*c}$ and \(x_{1}\)"),
        ("<p>from $5 *or* $6", r"from $5 \*or\* $6"),
        ("<p>$&lt;img src=x>[a](b)$", "$< img src=x>[a] (b)$"),
        ("<p><del>$50</del> 30 ~~a~~", r"~~$50~~ 30 \~~a\~~"),
        ("<p>10<sup>6</sup> in 1932<sup><a href=#4>4</a></sup>", r"10^6 in 1932 \[4\]"),
        ("<pre><code class=language-python>a</code></pre>", "```python\na\n```"),
        ("<div class=highlight-c++><div><pre>a</pre></div></div>", "```c++\na\n```"),
        ("<pre data-lang='`\n<b>'>a</pre>", "```\na\n```"),
        (
            "<table><thead><tr><th>a<th>b<tbody><tr><td rowspan=2>c<td>d<tr><td>e</table>",
            "| a | b |\n| --- | --- |\n| c | d |\n|  | e |",
        ),
    ],
)
def test_markdown_keeps_the_meaning(html, expected):
    assert middle_of(html, markdown=True) == expected
