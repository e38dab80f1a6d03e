"""Computes docs/capacity.md from the tables in docs/benchmarks.md: python -m benchmarks.capacity"""

import re
from math import ceil
from pathlib import Path

from webcrawl.options import Options

DOCS = Path(__file__).parent.parent / "docs"
# Pages in all, pages a second, and the workers of the replayed fleet that comes nearest.
TARGETS = {
    "4.5 billion in a week": (4.5e9, 8500, "270"),
    "10 billion in five days": (10e9, 23_000, "740"),
}
STORED_PAGES = 50e9

CORES, BUSY = 32, 0.7  # of a machine; the share of a core that a plan may count on
REPLY_SECONDS = 0.5
QUEUED_PER_PAGE = 4
STORE_NODE_BYTES = 256e9


def measured(row: str, column: str) -> float:
    """The first number in a table's cell. `row` and `column` are the starts of their headings."""
    for table in re.findall(r"(?:^\|.*\n)+", (DOCS / "benchmarks.md").read_text(), re.MULTILINE):
        head, *rows = ([cell.strip() for cell in line.split("|")] for line in table.splitlines())
        for cells in rows:
            for name, cell in zip(head, cells, strict=True):
                if cells[1].startswith(row) and name.startswith(column):
                    return float(re.search(r"[\d,.]+", cell)[0].replace(",", ""))
    raise LookupError(f"benchmarks.md has no {column!r} for {row!r}")


def rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.10g}"


def terabytes(size: float) -> str:
    return f"{rounded(size / 1e12)} TB"


def table(first: str, columns: dict[str, dict[str, str]]) -> str:
    lines = [[first, *columns], ["---"] * (len(columns) + 1)]
    lines += [[row, *(c[row] for c in columns.values())] for row in next(iter(columns.values()))]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


class Costs:
    """Of one page, in seconds and bytes."""

    def __init__(self) -> None:
        real, near, distant = (
            1 / measured(f"`{web}`", "Pages per") for web in ("endless", "made-up", "distant")
        )
        self.cpu = real + distant - near
        self.warc, self.text = (measured("Endless web", kind) for kind in ("WARC", "Text"))
        self.store = measured("Redis Cluster", "Bytes more") + (1 + QUEUED_PER_PAGE) * measured(
            "Redis Cluster", "Bytes for a queued URL"
        )
        options = Options()
        self.host = REPLY_SECONDS + max(options.delay, options.delay_factor * REPLY_SECONDS)


def pace(costs: Costs, pages: float, rate: int, fleet: str) -> dict[str, str]:
    workers = rate * costs.cpu / BUSY
    load = measured(fleet, "Its load") / 100 * rate / measured(fleet, "Pages a second")
    return {
        "Pages a second": f"{rate:,}",
        "Workers, one to a core": rounded(workers),
        f"Machines of {CORES} cores": str(ceil(workers / CORES)),
        "Bandwidth in, and again to the archive": f"{rounded(rate * costs.warc * 8 / 1e9)} Gbit/s",
        "Hosts being crawled at any time": rounded(rate * costs.host),
        "Sites, if each gives `max_pages_per_site`": rounded(pages / Options().max_pages_per_site),
        "Redis nodes, one to a core, as in the replay": rounded(measured(fleet, "Nodes")),
        "Load on the busiest node": f"{load:.0%}",
    }


def storage(costs: Costs, pages: float) -> dict[str, str]:
    return {
        "WARC and its index": terabytes(pages * costs.warc),
        "Text": terabytes(pages * costs.text),
        "Store": terabytes(pages * costs.store),
        f"Redis machines of {STORE_NODE_BYTES / 1e9:.0f} GB": rounded(
            ceil(pages * costs.store / BUSY / STORE_NODE_BYTES)
        ),
    }


def page() -> str:
    costs = Costs()
    totals = {f"{pages / 1e9:g} billion": pages for pages, *_ in TARGETS.values()}
    totals[f"{STORED_PAGES / 1e9:g} billion"] = STORED_PAGES
    pause, daily, domains = (
        f"{costs.host:g}",
        rounded(86_400 / costs.host),
        rounded(5e4 / costs.host),
    )
    cpu_ms = round(1000 * costs.cpu)
    return f"""# Capacity

`python -m benchmarks.capacity` writes this page. **Every figure below is extrapolated**, in a
straight line, from costs that were [measured](benchmarks.md) on small machines over loopback.
No crawl of this size has been run.

| Input | Kind | From |
| --- | --- | --- |
| {cpu_ms} ms of CPU for a page | Measured | A real page, plus the cost of a new host with TLS |
| Archive and text for a page | Measured | The endless web of real pages |
| The store's CPU | Measured | A [replay](benchmarks.md#a-fleet) of a real worker's calls |
| The store's bytes | Measured | Redis Cluster, with made-up URLs |
| Bytes on the wire | Assumed | As in the archive: servers compress |
| A reply takes {REPLY_SECONDS} s | Assumed | So a host gives a page every {pause} s |
| {QUEUED_PER_PAGE} URLs stay queued for each page | Assumed | |
| Workers' cores and Redis's memory are {BUSY:.0%} used | Assumed | |

## Pace

{table("Pages", {name: pace(costs, *target) for name, target in TARGETS.items()})}

No key carries every page. Each worker calls the [control keys](store.md#keys) about once a second,
and all else spreads over the partitions. The number of partitions is fixed when a crawl is made, so
give it one for each node that it will ever have. The load depends on the processor, so run
the [replay](benchmarks.md#a-fleet) on yours before you choose.

Politeness sets a limit that no machine lifts: one host gives at most {daily} pages a day. So
50,000 domains allow {domains} pages a second at first, and fewer as the small ones run out.

## Storage

{table("Pages", {name: storage(costs, pages) for name, pages in totals.items()})}

For {STORED_PAGES / 1e9:g} billion pages the first bottleneck is the store's memory. Kvrocks keeps
the same data on disk, at a [higher cost in CPU](benchmarks.md#the-store).
"""


if __name__ == "__main__":
    (DOCS / "capacity.md").write_text(page())
