import pytest

from tests.support.web import prose
from webcrawl.model.host_state import RenderStats
from webcrawl.policy.rendering import is_worth_rendering, note_render
from webcrawl.render.shells import scripted_kind

MENU = "<nav>" + "<a href=/>Products and services</a>" * 20 + "</nav>"
SCRIPT = "<script src=/app.js></script>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"<div id=root></div>{SCRIPT}", True),
        (f"<p>Loading…</p><script type=module>{'let a; ' * 500}</script>", True),
        (f"<body><noscript>{prose(1)}</noscript><my-app></my-app>{SCRIPT}", True),
        (f"{MENU}<main>Loading…</main>{SCRIPT}", True),
        (f"{MENU}<main>{prose(1)}</main>{SCRIPT}", False),
        (f"<p>{prose(1, 800)}</p><div id=app></div>{SCRIPT}", False),
        (f"<p>{'这是一个完整的页面。' * 20}</p>{SCRIPT}", False),
        ("<div id=root></div>", False),
        ("<p>Hi</p><script type=application/ld+json>{}</script>", False),
        ("", False),
    ],
)
def test_a_shell_has_a_script_and_nothing_to_read(body, expected):
    assert (scripted_kind(body.encode(), "text/html; charset=utf-8") == "shell") is expected


def renders_among(shells, pays):
    stats, rendered = RenderStats(), []
    for number in range(shells):
        if is_worth_rendering(stats):
            rendered.append(number)
            note_render(stats, has_paid=pays(number))
    return rendered


def test_a_host_where_rendering_never_pays_is_only_sampled():
    assert renders_among(50, lambda number: False) == [0, 1, 2, 3, 4, 24, 44]


def test_a_sample_that_pays_brings_rendering_back():
    assert renders_among(30, lambda number: number > 10) == [*range(5), *range(24, 30)]


def test_a_host_where_some_pages_pay_is_rendered_whole():
    assert renders_among(100, lambda number: number % 10 == 0) == list(range(100))
