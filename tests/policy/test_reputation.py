import random
from collections import Counter, deque

import pytest

from webcrawl.policy.reputation import MAX_SPONSORS, OPENING_COST, allowance_of, counts, vote_of


@pytest.mark.parametrize(
    ("sponsors", "distance", "requests"),
    [(0, 1, 50), (1, 1, 50), (1, 2, 25), (1, 8, 3), (1, 9, 0), (2, 1, 150), (5, 3, 187)]
    + [(MAX_SPONSORS + extra, 1, 104_000) for extra in (0, 9)],
)
def test_what_votes_earn(sponsors, distance, requests):
    votes = {f"s{number}": distance for number in range(sponsors)}
    assert allowance_of("a.test", votes).requests == requests


def crawl_graph(seeds, links_of, most=20_000):
    """Opens each site that its allowance covers. Gives the sites opened, and all votes."""
    votes, spent, opened, queue = {}, Counter(), set(), deque(seeds)
    while queue and len(opened) < most:
        if (site := queue.popleft()) in opened:
            continue
        if site not in seeds:
            quota, requests, _ = allowance_of(site, votes[site])
            if spent[quota] >= requests:
                continue
            spent[quota] += OPENING_COST
        opened.add(site)
        for target in links_of(site):
            sponsor, distance = vote_of(site, None if site in seeds else votes[site], target)
            if counts(sponsor, distance, votes.setdefault(target, {})):
                votes[target][sponsor] = distance
                queue.append(target)
    return opened - set(seeds), votes


FARMS = {
    "tree": lambda n: range(10 * n + 1, 10 * n + 11),
    "chain": lambda n: [n + 1],
    "band": lambda n: range(n + 1, n + 30),
    "clique": lambda n: range(200),
    "random": lambda n: random.Random(n).sample(range(10**6), 50),
}


@pytest.mark.parametrize("shape", FARMS)
@pytest.mark.parametrize("voters", [1, 40])
def test_a_farm_with_one_entrance_stays_small(shape, voters):
    seeds = [f"seed{number}" for number in range(voters)]
    opened, _ = crawl_graph(
        seeds, lambda s: ["0"] if s in seeds else map(str, FARMS[shape](int(s)))
    )
    assert 1 < len(opened) < 40


def test_a_site_that_many_neighbours_of_one_seed_link_to_earns_its_own_allowance():
    graph = {"seed": [f"near{number}" for number in range(10)], "popular": []}
    _, votes = crawl_graph(["seed"], lambda site: graph.get(site, ["popular"]))
    assert allowance_of("popular", votes["popular"])[:2] == ("trust popular", 1375)
