"""Under `scope=web`, the requests that a site beyond the seeds has earned, after IRLbot's budgets.

A link from another site is a vote, which names a sponsor and a distance from the seeds. Each link
from a seed's site makes a new sponsor. A site with many sponsors becomes one itself. Any other
site only passes its nearest sponsor on, so domains that link to one another make no new trust.
"""

from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from webcrawl.model.records import Votes

MAX_SPONSORS = 64  # more earn nothing
OPENING_COST = 3  # robots.txt, tdmrep.json and a first URL
_FIRST_LINK = 50  # requests that one link from a seed's site earns
_VOUCHED_FOR = 5  # sponsors that make a site a sponsor
_FARTHEST = 8


class Allowance(NamedTuple):
    """Sites that owe their place to the same few sponsors share one, by the name of its quota."""

    quota: str
    requests: int
    basis: str  # for the user


def vote_of(source: str, its_votes: Votes | None, target: str) -> tuple[str, int]:
    """The sponsor and distance that a link gives. `its_votes` is None for a seed's site."""
    if its_votes is None:
        return f"{source}>{target}", 1
    votes = _or_default(source, its_votes)
    distance, nearest = min((distance, sponsor) for sponsor, distance in votes.items())
    return source if len(votes) >= _VOUCHED_FOR else nearest, distance + 1


def counts(sponsor: str, distance: int, votes: Votes) -> bool:
    """Whether a site's votes would gain by this one."""
    if sponsor in votes:
        return distance < votes[sponsor]
    return len(votes) < MAX_SPONSORS or distance < min(votes.values())


def allowance_of(site: str, votes: Votes) -> Allowance:
    votes = _or_default(site, votes)
    sponsors, distance = min(len(votes), MAX_SPONSORS), min(votes.values())
    earned = _FIRST_LINK * sponsors * (sponsors + 1) // 2 >> (distance - 1)
    requests = max(earned, OPENING_COST) if distance <= _FARTHEST else earned
    basis = f"{requests:,} requests, for {sponsors} trusted link{'s' * (sponsors > 1)}"
    basis += f" at distance {distance}"
    if distance == 1 or sponsors >= _VOUCHED_FOR:
        return Allowance(f"trust {site}", requests, basis)
    group = xxh3_64_hexdigest(" ".join(sorted(votes)).encode())
    return Allowance(f"trust {distance} {group}", requests, f"{basis}, shared with other sites")


def _or_default(site: str, votes: Votes) -> Votes:
    """A site that was queued with no vote, as under another scope, counts as linked by a seed."""
    return votes or {site: 1}
