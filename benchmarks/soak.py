"""A long crawl of an endless web with faults, killed now and then, and verified afterwards.

python -m benchmarks.soak [--minutes 30] [--rate 60]

Reads /proc, so it needs Linux.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.made_up_web import address, article, reply, serving
from benchmarks.many_hosts import sample

HOSTS = 400
_LIFE_SHARES = (0.02, 0.01, 0.05, 0.02, 0.9)  # the last life is long enough to show a leak


def answer(host: int, path: str, port: int):
    chance = random.Random(f"{host}{path}")
    if not path[1:].isdecimal():
        return 0, reply(b"", 404)
    faults = [
        (60, None),
        (0, None),
        (0, reply(b"", 503)),
        (0, b"junk\r\n\r\n"),
        (0, reply(b"", 404)),
    ]
    if random.random() < 0.05:
        return random.choice(faults)
    links = [f"/{chance.randrange(10**6)}" for _ in range(25)]
    links += [f"http://{address(chance.randrange(HOSTS))}:{port}/{n}" for n in range(5)]
    return 0.05, reply(article(f"{host}{path}", links, 8000))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", default="60")
    arguments = parser.parse_args()
    webcrawl = [sys.executable, "-m", "webcrawl"]
    flags = [f"--rate={arguments.rate}", "--timeout=3", "--file-size=20MB"]

    with serving(list(range(HOSTS)), answer) as (port, _), tempfile.TemporaryDirectory() as folder:
        Path(folder, "seeds.txt").write_text(
            "\n".join(f"http://{address(host)}:{port}/0" for host in range(HOSTS))
        )
        for share in _LIFE_SHARES:
            with Path(folder, "log").open("a") as log:
                command = [*webcrawl, "crawl", "seeds.txt", *flags]
                crawl = subprocess.Popen(command, cwd=folder, stderr=log)
            samples, end = [], time.monotonic() + 60 * arguments.minutes * share
            try:
                while time.monotonic() < end:
                    assert crawl.poll() is None, Path(folder, "log").read_text()
                    samples.append(sample(crawl.pid))
                    time.sleep(1)
            finally:
                crawl.kill()
                crawl.wait()
        print(Path(folder, "log").read_text().splitlines()[-1])
        print("sixth of the last life: most files, most MB")
        size = len(samples) // 6
        for sixth in range(6):
            files, megabytes, _ = zip(*samples[sixth * size :][:size], strict=True)
            print(f"{sixth + 1:5}{max(files):8}{max(megabytes):8.0f}", flush=True)
        subprocess.run([*webcrawl, "verify"], cwd=folder, check=True)


if __name__ == "__main__":
    main()
