"""What a store 20 ms away costs a worker: python -m benchmarks.distance [crawl flags]"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.fleet import HOSTS, REPLY_SECONDS
from benchmarks.speed import served_web
from benchmarks.webs import EndlessWeb
from tests.support.distant import store_at

_ROUND_TRIP = 0.02
_WARM_UP, _MEASURED = 10, 20  # seconds


def pages_a_second(seeds: str, served, round_trip: float, flags: list[str]) -> float:
    with tempfile.TemporaryDirectory() as name, store_at(round_trip, Path(name, "redis")) as url:
        Path(name, "seeds.txt").write_text(seeds)
        command = [sys.executable, "-m", "webcrawl", "crawl", "seeds.txt", f"--store={url}"]
        command += ["--max-depth=none", "--workers=1", f"--max-time={_WARM_UP + _MEASURED + 1}"]
        served.value, quiet = 0, subprocess.DEVNULL
        with subprocess.Popen([*command, *flags], cwd=name, stdout=quiet, stderr=quiet) as crawl:
            time.sleep(_WARM_UP)
            before = served.value
            time.sleep(_MEASURED)
            pages = served.value - before
        assert crawl.returncode == 0
        return pages / _MEASURED


def main() -> None:
    with served_web(EndlessWeb(HOSTS, 0, 0), REPLY_SECONDS) as (seeds, served):
        for pace in ([], ["--delay=0.1", "--delay-factor=0"]):
            flags = pace + sys.argv[1:]
            near, far = (pages_a_second(seeds, served, trip, flags) for trip in (0, _ROUND_TRIP))
            print(f"{pace}: {near:.1f} pages a second, and {far:.1f}: {1 - far / near:.0%} less")


if __name__ == "__main__":
    main()
