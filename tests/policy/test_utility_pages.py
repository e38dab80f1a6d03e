import pytest

from webcrawl.policy.utility_pages import is_utility


@pytest.mark.parametrize(
    "path", ["/wp-admin/", "/cart", "/de/checkout/", "/my-account/", "/search?q=a", "/Search.aspx"]
)
def test_a_lone_account_or_search_page_is_a_utility(path):
    assert is_utility(f"https://example.org{path}")


@pytest.mark.parametrize(
    "path", ["/", "/account/stories", "/wiki/Basket", "/cartography", "/research", "/?q=/cart"]
)
def test_a_page_with_such_a_word_in_its_path_is_not(path):
    assert not is_utility(f"https://example.org{path}")
