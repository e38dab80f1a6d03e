"""A seeded mutation fuzzer for our parsers: `python -m tests.fuzz [names] --seconds N`.

A finding is an exception, a broken promise of a target, or an input that takes more than
HANG_SECONDS of CPU. Its input is saved; the same name and seed give the same inputs again.
"""

import argparse
import faulthandler
import random
import signal
import sys
import tempfile
import time
import traceback
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tests.fuzz_targets import TARGETS

HANG_SECONDS = 2
SECONDS_PER_LINE = 50e-6  # on top: reporting 100,000 bad lines is work, not a hang
MAX_INPUT_BYTES = 256 * 1024
STUCK_SECONDS = 300  # a loop in C heeds no signal, so a watchdog ends the process

PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#$%&'()*,./:;<=>?@[\\]{|}09\x7f\x80\xff"),
    *(text.encode() for text in ["é", "中", "😀", "\ufeff", "\u2028", "\xa0", "İ", "ß", "٣", "²"]),
    *[b"%00", b"%2e", b"%2F", b"%25", b"../", b"//", b"&#xD800;", b"&amp;", b"\\ud800", b"1e999"],
    *[b"<!--", b"<![CDATA[", b"\xed\xa0\x80", b"\xff\xfe", b"\x1f\x8b", b"9" * 30, b"xn--"],
]


class Hang(BaseException):
    """Not an Exception, so that no parser can swallow it."""


class Finding(NamedTuple):
    data: bytes
    report: str


def mutated(rng, data, samples):
    start = rng.randint(0, len(data))
    end = min(len(data), start + rng.choice([0, 1, 1, 2, 4, 12, 60]))
    other = rng.choice(samples)
    cut = rng.randint(0, len(other))
    piece = rng.choice(
        [
            b"",
            rng.randbytes(rng.randint(1, 3)),
            rng.choice(PIECES),
            rng.choice(PIECES),
            other[cut : cut + rng.choice([2, 6, 20, 200])],
            data[start:end] * 2,
            data[start:end].swapcase(),
        ]
    )
    chance = rng.random()
    if chance < 0.004:  # long runs find backtracking and other quadratic work
        piece *= rng.choice([100, 3000, 60_000])
    return (data[:start] + piece + (b"" if chance > 0.97 else data[end:]))[:MAX_INPUT_BYTES]


def inputs(name, seed):
    rng = random.Random(f"{name} {seed}")
    samples = TARGETS[name].samples
    yield from samples
    while True:
        data = rng.choice(samples)
        for _ in range(rng.choice([1, 1, 2, 3, 5, 12])):
            data = mutated(rng, data, samples)
        yield data


@contextmanager
def cpu_limit(seconds):
    def interrupt(*_):
        raise Hang(f"more than {seconds:.1f} s of CPU")

    previous = signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def finding(check, data, seconds=HANG_SECONDS):
    try:
        with cpu_limit(seconds + SECONDS_PER_LINE * len(data.splitlines())):
            check(data)
    except (Exception, Hang):
        return Finding(data, traceback.format_exc(limit=-4))
    return None


def findings(name, count, seed=0):
    tried = (finding(TARGETS[name].check, data) for data in islice(inputs(name, seed), count))
    return [found for found in tried if found]


def fuzz(name, seconds, seed, folder):
    """Print each new kind of finding, then a summary. Returns whether there were none."""
    deadline, started = time.monotonic() + seconds, time.process_time()
    kinds = set()
    for count, data in enumerate(inputs(name, seed), 1):
        if count % 100 == 1:
            faulthandler.dump_traceback_later(STUCK_SECONDS, exit=True)
        if found := finding(TARGETS[name].check, data):
            kind = tuple(line for line in found.report.splitlines() if line.startswith("  File"))
            if kind not in kinds:
                kinds.add(kind)
                path = folder / f"{name}-{seed}-{count}"
                folder.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                print(f"{path}\n{found.report[:1500]!a}".replace("\\n", "\n"), flush=True)
        if time.monotonic() > deadline:
            break
    faulthandler.cancel_dump_traceback_later()
    cpu = time.process_time() - started
    print(f"{name}: {count:,} inputs, {cpu:.0f} s of CPU, {len(kinds)} findings", flush=True)
    return not kinds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(TARGETS)}; all by default")
    parser.add_argument("--seconds", type=float, default=10, help="for each parser")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path(tempfile.gettempdir(), "webcrawl-fuzz"))
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in TARGETS]:
        parser.error(f"no parser is named {unknown[0]}; choose from {', '.join(TARGETS)}")
    faulthandler.enable()
    names = options.names or TARGETS
    clean = [fuzz(name, options.seconds, options.seed, options.out) for name in names]
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
