"""Scrolling and "load more", in real Chromium."""

import pytest

from tests.render.support import needs_chromium
from webcrawl.render.more import is_more_label
from webcrawl.render.scrolling import is_same_page
from webcrawl.render.shells import scripted_kind

ROWS = """<ul id=list></ul><script>
let count = 0;
function add(height = 50) {
  for (const _ of 'abc') list.insertAdjacentHTML('beforeend',
    `<li style="height:${height}px"><a href=/row/${++count}>Row ${count} of the list</a>`);
}
</script>"""
ENDLESS = f"""{ROWS}<p id=end>End</p><script>
add(400); new IntersectionObserver(([e]) => e.isIntersecting && add(400)).observe(end)</script>"""


@pytest.mark.parametrize(
    "label",
    ["Load more", "SHOW 20 MORE RESULTS…", "↓ View older posts", "Mehr Beiträge laden", "加载更多"],
)
def test_labels_that_ask_for_more(label):
    assert is_more_label(label)


@pytest.mark.parametrize(
    "label",
    ["More", "Read more", "Buy more", "Load more and subscribe", "Show more options", "Next"],
)
def test_labels_that_may_do_something_else(label):
    assert not is_more_label(label)


@pytest.mark.parametrize(
    ("markup", "kind"),
    [("<button>Load more</button>", "list"), ("<form><button>Load more</button></form>", None)],
)
def test_auto_renders_a_full_page_for_its_load_more(markup, kind):
    assert scripted_kind(f"<script>1</script><p>{'word ' * 900}{markup}".encode(), None) == kind


@pytest.mark.parametrize(
    ("now", "is_same"),
    [("/news?page=2#top", True), ("/news/page/2", True), ("/news-2", False), ("/other", False)],
)
def test_a_list_may_note_its_place_in_the_address(now, is_same):
    assert is_same_page("http://a.org/news/", f"http://a.org{now}") is is_same


@needs_chromium
def test_only_the_lists_own_button_is_pressed_until_it_goes(bench):
    decoys = """
        <form action=/act/1><button>Load more</button>
          <button type=button onclick="fetch('/act/2')">Load more</button></form>
        <button onclick="fetch('/act/3')">Delete more</button>
        <button data-confirm=Sure? onclick="fetch('/act/4')">Show more</button>
        <button hidden onclick="fetch('/act/5')">Load more</button>
        <nav><button onclick="fetch('/act/6')">Show more</button></nav>
        <a href=/elsewhere onclick="fetch('/act/7')">View more</a>"""
    button = "<button onclick='add(); count > 8 && this.remove()'><span>Load more</span></button>"

    shown = bench.run(bench.start(f"{ROWS}<script>add()</script>{button}{decoys}"))

    assert b"Row 9 " in shown.html and shown.scroll_limit is None
    assert bench.asked == [] and not [url for url in shown.destinations if "act" in url]


@needs_chromium
def test_a_pane_is_scrolled_past_every_image_and_rows_that_go_are_still_links(bench):
    shown = bench.run(
        bench.start("""<div id=pane style='height:300px; overflow:auto'>
        <div style='height:3000px'></div></div><a id=row href=/row/0>Row</a><script>
        pane.onscroll = () => {
          const n = Math.round(pane.scrollTop / 300);
          row.href = `/row/${n}`; new Image().src = `/${n}.png`;
        }</script>""")
    )

    assert shown.assets == [f"http://site.test/{n}.png" for n in range(1, 10)]
    assert set(shown.destinations) == {f"http://site.test/row/{n}" for n in range(10)}
    assert bench.asked == []


@needs_chromium
@pytest.mark.parametrize(
    ("limits", "reported"),
    [({"max_scrolls": "2"}, "max_scrolls=2"), ({"scroll_timeout": "1"}, "scroll_timeout=1")],
)
def test_an_endless_scroll_ends_at_either_limit_with_what_it_has(bench, limits, reported):
    shown = bench.run(bench.start(ENDLESS, **limits))

    assert shown.scroll_limit == reported
    assert b"Row 3 " in shown.html and b"Row 30 " not in shown.html


@needs_chromium
def test_the_next_article_is_a_link_and_not_this_pages_text(bench):
    shown = bench.run(
        bench.start(
            """<div style='height:2000px'></div><script>onscroll = () => {
            history.pushState(0, '', '/second'); document.body.append('Another' + ' story')}
            </script>""",
            url="http://site.test/first",
        )
    )

    assert b"Another story" not in shown.html and "http://site.test/second" in shown.destinations
