import pytest

from webcrawl.policy.directives import robots_directives


@pytest.mark.parametrize(
    ("values", "directives"),
    [
        (["NoIndex,nofollow"], "noindex nofollow"),
        (["noai; noimageai nofollow"], "noai noimageai nofollow"),
        (["none"], "none noindex nofollow"),
        (["WebCrawl: nofollow"], "nofollow"),
        (["web: nofollow, noai"], ""),
        (["other: nofollow", "noai"], "noai"),
        (["noarchive, other: none, webcrawl: noai"], "noarchive noai"),
        (["max-image-preview: none, noai"], "max-image-preview noai"),
        (["unavailable_after: Fri, 25 Jun 2010 15:00:00 PST, noai"], "unavailable_after noai"),
    ],
)
def test_a_header_speaks_to_every_robot_or_the_one_it_names(values, directives):
    headers = [("x-other", "nofollow"), *(("x-robots-tag", value) for value in values)]
    assert robots_directives(headers, [], "webcrawl") == set(directives.split())


def test_meta_tags_for_all_robots_and_for_us_add_to_the_headers():
    metas = [("robots", "nofollow"), ("webcrawl", "noai"), ("googlebot", "noindex")]
    found = robots_directives([("x-robots-tag", "noarchive")], metas, "webcrawl")
    assert found == {"nofollow", "noai", "noarchive"}
