import pytest

from webcrawl.model.url_meta import Mark
from webcrawl.policy.actions import action_in, changes_something

NOFOLLOW, ABOUT, BUTTON = Mark.NOFOLLOW, Mark.ABOUT_PAGE, Mark.BUTTON


def evidence(path, marks=Mark.NONE):
    return action_in(f"https://example.org{path}", marks)


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("/index.php?title=Tea&action=edit&section=1", "action=edit"),
        ("/doku.php?id=tea&do=login&sectok=", "do=login"),
        ("/docs/doku.php?id=tea&do=edit", "do=edit"),
        ("/wiki/Tea?veaction=edit", "veaction=edit"),
        ("/index.php?action=logout;sesc=1", "action=logout"),
        ("/posting.php?mode=reply&t=7", "mode=reply"),
        ("/index.php?route=checkout/cart/add&product_id=7", "route=checkout/cart/add"),
        ("/index.php?option=com_users&task=user.logout", "task=user.logout"),
        ("/forum?do=mark_all_read", "do=mark_all_read"),
        ("/tea/?replytocom=12", "replytocom=12"),
        ("/shop/?add-to-cart=12", "add-to-cart=12"),
        ("/shop/?add_to_wishlist=12", "add_to_wishlist=12"),
        ("/basket?remove_item=ab", "remove_item=ab"),
        ("/story?id=7&vote=up", "vote=up"),
        ("/thread/7?subscribe=1", "subscribe=1"),
        ("/?logout", "logout="),
        ("/admin.php?post=7&_wpnonce=5f1", "the one-time token _wpnonce"),
        ("/x?csrf_token=5f1", "the one-time token csrf_token"),
        ("/index.php?title=Special:UserLogout", "Special:UserLogout"),
        ("/wiki/Spezial:Anmelden?returnto=Tee", "Spezial:Anmelden, with a URL to return to"),
        ("/?title=Special:UserLogin&returnto=Tea", "Special:UserLogin, with a URL to return to"),
        ("/login/?next=/tea", "login, with a URL to return to"),
        ("/login", "/login, for an account"),
        ("/app/logout/", "/logout, for an account"),
        ("/Account/Login", "/Login, for an account"),
        ("/users/sign_in", "/sign_in, for an account"),
        ("/wp-login.php", "/wp-login.php, for an account"),
        ("/issues/7/edit", "/edit, with a record's number"),
        ("/posts/delete/7", "/delete, with a record's number"),
        ("/vote.php?id=7", "/vote.php, with a record's number"),
        ("/wikiedit?name=Tea", "/wikiedit, with parameters"),
        ("/comment/reply/node/7", "/reply, after /comment"),
        ("/cart/add/7", "/add, for a basket"),
        ("/like/7?token=5f1", "/like, with the token token"),
    ],
)
def test_an_action_shows_in_its_url(path, said):
    assert evidence(path) == said


@pytest.mark.parametrize(
    ("path", "marks"),
    [
        ("/index.php?title=Tea&action=watch", ABOUT),
        ("/story?id=7&do=like", NOFOLLOW),
        ("/story?id=7&vote=5", NOFOLLOW),
        ("/notes/tea/edit", ABOUT),
        ("/_edit/Tea", ABOUT),
        ("/notes/tea/rename", ABOUT | BUTTON),
        ("/subscribe/", NOFOLLOW),
        ("/notes/reply", BUTTON),
        ("/notes/tea", Mark.SUBMITS),
    ],
)
def test_a_doubtful_url_is_an_action_only_by_its_link(path, marks):
    assert evidence(path, marks) and not evidence(path)


@pytest.mark.parametrize("marks", [Mark.NONE, NOFOLLOW])
@pytest.mark.parametrize(
    "path",
    [
        "/wiki/Edit",
        "/wiki/Login",
        "/wiki/Logout",
        "/wiki/Help:Login",
        "/wiki/Delete?lang=de",
        "/articles/edit",
        "/index.php?title=Edit",
        "/index.php?title=Login&oldid=7",
        "/doku.php?id=login",
        "/?page=edit",
        "/index.php?action=view&id=7",
        "/index.php?action=view&title=Delete",
        "/videos?action=watch&v=7",
        "/blog?mode=post&id=7",
        "/shop?view=new",
        "/2025/01/09/login/",
        "/blog/edit/",
        "/tags/vote",
        "/docs/logout",
        "/docs/15/delete",
        "/manual/en/function.delete.php",
        "/sql-delete.html",
        "/help?cmd=delete",
        "/editor",
        "/credits",
        "/how-to-edit",
        "/repo/tree/src/login.php",
        "/item?id=7&token=5f1",
        "/products/new",
        "/annual/report",
        "/news?announce=1",
        "/list?edition=2",
        "/address/7",
        "/catalog/7",
        "/Edit",
        "/Login",
        "/notes/Edit",
    ],
)
def test_a_page_that_looks_like_an_action_is_none(path, marks):
    assert evidence(path, marks) is None


@pytest.mark.parametrize(
    "path",
    [
        "/login/",
        "/edit/",
        "/delete-account",
        "/vote/2020",
        "/senate?vote=123",
        "/people?login=ada",
        "/reply?page=2",
        "/edit?lang=de",
    ],
)
def test_a_title_is_a_page_unless_its_link_says_more(path):
    assert evidence(path) is None


def test_a_manuals_host_has_pages_named_after_commands():
    assert action_in("https://docs.example.org/accounts/logout/", ABOUT) is None
    assert action_in("https://docs.example.org/logout", Mark.NONE)


@pytest.mark.parametrize(
    ("path", "changes"),
    [
        ("/index.php?title=Tea&action=edit", True),
        ("/issues/7/delete", True),
        ("/login?next=/tea", False),
        ("/gate?nonce=5f1", False),
    ],
)
def test_a_redirect_may_lead_through_a_login_but_not_to_an_edit(path, changes):
    assert changes_something(f"https://example.org{path}") is changes
