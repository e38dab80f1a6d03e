import time

import pytest

from webcrawl.policy.cookies import cookie_header, with_cookies
from webcrawl.policy.preferences import is_preference, is_switch

PAGE = "https://www.a.org/dir/page"


@pytest.mark.parametrize(
    ("set_cookie", "url", "sent"),
    [
        ("a=1", "https://www.a.org/dir/next", "a=1"),
        ("a=1", "https://www.a.org/other", ""),
        ("a=1; Path=/", "https://a.org/", ""),
        ("a=1; Path=/", "https://sub.www.a.org/", ""),
        ("a=1; Path=/; Domain=.a.org", "https://shop.a.org/", "a=1"),
        ("a=1; Path=/; Domain=A.org", "https://a.org/", "a=1"),
        ("a=1; Path=/; Domain=org", "https://b.org/", ""),
        ("a=1; Path=/; Domain=b.org", "https://b.org/", ""),
        ("a=1; Path=/; Secure", "http://www.a.org/", ""),
        ("a=1; Path=/; Max-Age=0", "https://www.a.org/", ""),
        ("a=1; Path=/; Max-Age=5", "https://www.a.org/", ""),
        ("a=1; Path=/; Max-Age=500", "https://www.a.org/", "a=1"),
        (f"a=1; Max-Age={'9' * 400}", PAGE, "a=1"),
        ("a=1; Max-Age=500; Expires=Thu, 01 Jan 1970 00:00:01 GMT", PAGE, "a=1"),
        ("a=1; Expires=Thu, 01 Jan 1970 00:00:00 GMT", PAGE, ""),
        ("a=1; Expires=Fri, 01-Jan-2100 00:00:00 GMT", PAGE, "a=1"),
        ("a=1; Expires=Mon, 02 Dez 2030 10:00:00 GMT", PAGE, "a=1"),
        ("a=1; Max-Age; Secure=yes; Port=1", PAGE, "a=1"),
        ('a="x y"; Version=1', PAGE, 'a="x y"'),
        ("a=\xc3\xa9", PAGE, "a=\xc3\xa9"),
        ("a=1\rX: y; Path=/", "https://www.a.org/", ""),
    ],
)
def test_a_cookie_goes_only_where_a_browser_would_send_it(set_cookie, url, sent):
    jar = with_cookies((), PAGE, [set_cookie])

    assert cookie_header(jar, url, time.time() + 100) == sent.encode("latin-1")


@pytest.mark.parametrize("host", ["www.a.org", "localhost", "127.0.0.1", "[::1]"])
def test_a_cookie_is_replaced_and_deleted_in_its_place(host):
    url = f"http://{host}:8000/"
    jar = with_cookies((), url, ["a=1", "b=2", "c=3"])

    jar = with_cookies(jar, url, ["a=4", "b=; Max-Age=0"])

    assert cookie_header(jar, url, time.time()) == b"c=3; a=4"


def test_no_cookie_is_set_for_a_public_suffix():
    assert with_cookies((), "https://a.github.io/", ["a=1; Domain=github.io"]) == ()


@pytest.mark.parametrize("size", [1, 3000])
def test_a_jar_is_bounded_and_keeps_the_newest(size):
    jar = ()
    for number in range(200):
        jar = with_cookies(jar, PAGE, [f"c{number}={'x' * size}"])

    assert len(jar) <= 50 and len(cookie_header(jar, PAGE, 0)) <= 8000
    assert jar[-1].name == "c199"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/?lang=de", True),
        ("/shop?setCurrency=EUR&back=/shop", True),
        ("/change-language?id=3", True),
        ("/currency/usd", True),
        ("/article?id=3&lang=de", False),
        ("/language/history", False),
        ("/?slang=word", False),
        ("/de/", False),
    ],
)
def test_a_switch_does_nothing_but_choose_a_setting(path, expected):
    assert is_switch(f"https://a.org{path}") is expected


@pytest.mark.parametrize(
    ("cookie", "expected"),
    [
        ("pll_language=deutsch", True),
        ("x=pt-BR", True),
        ("x=USD", True),
        ("view=print", True),
        ("gate=ok", False),
        ("seen=1", False),
        ("PHPSESSID=8f3a9c1e77b0d2aa", False),
    ],
)
def test_a_preference_is_told_from_a_session(cookie, expected):
    url = "https://a.org/1?as=print"
    [parsed] = with_cookies((), url, [cookie])

    assert is_preference(parsed, url) is expected
