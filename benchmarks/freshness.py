"""A simulation of the revisit policy, beside a uniform interval, Nutch's rule and an oracle.

python -m benchmarks.freshness [--pages 100000]

Pages change at random at rates spread over four orders of magnitude, alike within a host. A tenth
are spam, which changes every minute and has a low quality score. The policy sees only a noisy
quality score and whether each visit found a change. The score is the share of the time that the
copy is current, weighted by true worth, over the last two thirds of the run.
"""

import argparse
import heapq
import random
from collections.abc import Callable
from math import expm1, inf, sqrt
from typing import NamedTuple

import numpy as np

from webcrawl.options import Options
from webcrawl.policy.revisit import Evidence, interval, weight_of

DAY = 86_400
RUN, WARM_UP = 180 * DAY, 60 * DAY
HOST_PAGES = 100
TUNING_PAGES = 4000
OPTIONS = Options()


class Page(NamedTuple):
    rate: float
    worth: float
    seen_quality: float


Policy = Callable[[int, float, bool | None], float]  # (page, last interval, changed) -> interval


def make_hosts(pages: int) -> list[list[Page]]:
    chance, hosts = random.Random(7), []
    for number in range(pages // HOST_PAGES):
        days, host = 10 ** chance.uniform(0, 2.5), []
        for _ in range(HOST_PAGES):
            is_spam = number % 10 == 0
            quality = chance.uniform(0.02, 0.2) if is_spam else chance.uniform(0.3, 1)
            rate = 1 / 60 if is_spam else 1 / (days * DAY * 10 ** chance.gauss(0, 0.5))
            seen = min(max(chance.gauss(quality, 0.05), 0), 1)
            host.append(Page(rate, quality**2, seen))
        hosts.append(host)
    return hosts


def ours(host: list[Page], pace: float) -> Policy:
    pages, of_host = [Evidence()] * len(host), Evidence()

    def policy(page: int, seconds: float, has_changed: bool | None) -> float:
        nonlocal of_host
        prior = of_host.rate()
        if has_changed is not None:
            pages[page] = pages[page].after(seconds, has_changed, pages[page].rate(prior))
            of_host = of_host.after(seconds, has_changed, prior)
        weight = weight_of(host[page].seen_quality)
        # A lean budget needs a higher ceiling than the default; the rivals have a year too.
        return interval(pages[page].rate(prior), weight, pace, OPTIONS.revisit_min, 365 * DAY)

    return policy


def uniform(host: list[Page], pace: float) -> Policy:
    return lambda *_: pace


def nutch(host: list[Page], pace: float) -> Policy:
    """The budget sets its floor and first interval, or spam alone would use everything."""

    def policy(page: int, seconds: float, has_changed: bool | None) -> float:
        if has_changed is None:
            return 2 * pace
        return min(max(seconds * (0.8 if has_changed else 1.4), pace), 365 * DAY)

    return policy


def simulate(hosts: list[list[Page]], make: Callable[..., Policy], pace: float):
    """Freshness, and requests per page per day."""
    chance, fresh, requests = random.Random(1), 0.0, 0
    for host in hosts:
        policy = make(host, pace)
        due = [(chance.uniform(0, 7 * DAY), number, 0.0) for number in range(len(host))]
        heapq.heapify(due)
        while due:
            now, number, last = heapq.heappop(due)
            rate, worth, _ = host[number]
            seconds = policy(number, last, chance.random() < -expm1(-rate * last) if last else None)
            start, end = max(now, WARM_UP) - now, min(now + seconds, RUN) - now
            if end > start:
                fresh += worth * (expm1(-rate * start) - expm1(-rate * end)) / rate
            requests += now >= WARM_UP
            if now + seconds < RUN:
                heapq.heappush(due, (now + seconds, number, seconds))
    worth = sum(page.worth for host in hosts for page in host)
    scored = RUN - WARM_UP
    return fresh / worth / scored, requests / (len(hosts) * HOST_PAGES) / (scored / DAY)


def at_budget(hosts: list[list[Page]], make: Callable[..., Policy], budget: float):
    """The pace is found on a sample, then corrected on all pages until it meets the budget."""
    pace = DAY / budget
    for pages, steps in ((hosts[: TUNING_PAGES // HOST_PAGES], 10), (hosts, 6)):
        for _ in range(steps):
            freshness, spent = simulate(pages, make, pace)
            if abs(spent / budget - 1) < 0.01:
                break
            pace *= (spent / budget) ** (1.5 if make is ours else 1)
    return freshness, spent


def oracle(hosts: list[list[Page]], budget: float) -> float:
    """The best periodic schedule, given every true rate and worth."""
    rate, worth, _ = np.array([page for host in hosts for page in host]).T
    grid = np.geomspace(1e-4, 30, 4000)  # changes between visits
    gains = 1 - np.exp(-grid) * (1 + grid)
    low, high = 1e-3, 1e12
    for _ in range(60):
        price = sqrt(low * high)
        changes = np.interp(price * rate / worth, gains, grid, right=inf)
        low, high = (price, high) if (rate / changes).mean() * DAY > budget else (low, price)
    return float((worth * -np.expm1(-changes) / changes).sum() / worth.sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    hosts = make_hosts(parser.parse_args().pages)
    print("freshness (requests per page per day actually made)")
    for days in (30, 10, 3):
        best = oracle(hosts, 1 / days)
        scores = {
            make.__name__: at_budget(hosts, make, 1 / days) for make in (ours, uniform, nutch)
        }
        shown = "  ".join(f"{name} {f:.3f} ({spent:.4f})" for name, (f, spent) in scores.items())
        share = scores["ours"][0] / best
        print(
            f"a request every {days:2} days: {shown}  oracle {best:.3f}; ours is {share:.0%} of it"
        )


if __name__ == "__main__":
    main()
