import random

import pytest

from webcrawl.frontier.recent import RecentUrls


def test_a_url_is_unseen_once():
    recent = RecentUrls()
    assert recent.unseen(["b", "a"]) == ["b", "a"]
    assert recent.unseen(["a", "c", "b"]) == ["c"]


def test_a_url_that_keeps_coming_up_is_kept_while_others_are_dropped():
    recent = RecentUrls(capacity=1000)
    recent.unseen(["menu", "once"])
    for number in range(200):
        assert recent.unseen(["menu", str(number)]) == [str(number)]
    assert recent.unseen(["once"]) == ["once"]


@pytest.mark.parametrize("seed", range(10))
def test_a_new_url_is_never_held_back_and_memory_is_bounded(seed):
    chance, recent, met = random.Random(seed), RecentUrls(capacity=3000), set()
    for _ in range(300):
        urls = [str(number) for number in chance.sample(range(500), 8)]
        assert set(urls) - met <= set(recent.unseen(urls)) <= set(urls)
        met.update(urls)
    assert len(recent.unseen(met)) >= len(met) - 2 * (30 + 8)
