import re
from pathlib import Path

import pytest

import webcrawl

MANUAL = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
PAGE = MANUAL.split("\n## The Crawler class\n")[1]
EXAMPLES = re.findall(r"```python\n(.*?)```\n\n```text\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize(("code", "printed"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_prints_what_the_page_says(code, printed, web, tmp_path, monkeypatch, capsys):
    site = web.site()
    site.page("/", "/about")
    site.page("/about")
    monkeypatch.chdir(tmp_path)
    exec(code.replace("https://example.org", site.origin), {})
    assert capsys.readouterr().out.replace(site.origin, "https://example.org") == printed


def test_every_example_is_run_and_every_public_name_is_listed():
    assert len(EXAMPLES) == PAGE.count("```python") > 0
    assert [name for name in webcrawl.__all__ if f"`{name}`" not in PAGE] == []
