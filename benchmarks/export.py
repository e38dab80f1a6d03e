"""Time and memory of an export, as documents grow: python -m benchmarks.export [COUNT...]."""

import argparse
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import asdict

from webcrawl.archive.documents import document_line, new_document
from webcrawl.archive.writer import ArchiveWriter
from webcrawl.crawl.crawl import Crawl
from webcrawl.extract.page import Page
from webcrawl.model.reasons import Reason, State
from webcrawl.model.url_meta import Location
from webcrawl.policy.urls import new_record
from webcrawl.store.protocol import Batch

LANGUAGES = ["en"] * 40 + [first + second for first in "abcdef" for second in "stuvwxyz"]
STEP = 5000


def fill(out: Path, count: int) -> None:
    """Documents of 2 KB in 49 languages, each with a field that a pipeline added."""
    crawl, chance = Crawl.open({"out": str(out)}, needs_seeds=False), random.Random(0)
    words = [f"{chance.getrandbits(24):x}" for _ in range(50_000)]
    sentences = [" ".join(chance.choices(words, k=15)) + "." for _ in range(200_000)]
    writer = ArchiveWriter(out, "filler")
    for first in range(0, count, STEP):
        batch = Batch()
        for number in range(first, min(first + STEP, count)):
            record = new_record(f"https://site{number % 5000}.example/{number}", Reason.SAVED)
            record.state, record.meta.document = State.DONE, Location("none.warc.gz", number, 1)
            about = {"language": chance.choice(LANGUAGES), "script": "Latn", "words": 300}
            page = Page(text=" ".join(chance.choices(sentences, k=20)), about=about)
            document = new_document(record, page, "2026-01-01T00:00:00Z", (), truncated=False)
            writer.add_line(
                document_line(document | {"warc": asdict(record.meta.document), "n": 1})
            )
            batch.links.append(record)
        batch.files = writer.sync(0 if first + STEP >= count else crawl.options.file_size)
        crawl.store.commit(None, batch)
        writer.seal_full_files()
    writer.close()
    crawl.store.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[100_000, 1_000_000])
    print("| Documents | Seconds | Peak memory, MB | Shards |\n| --- | --- | --- | --- |")
    for count in parser.parse_args().counts:
        with TemporaryDirectory() as folder:
            if not (filler := os.fork()):  # so that the export inherits none of its memory
                fill(Path(folder, "crawl"), count)
                os._exit(0)
            os.waitpid(filler, 0)
            words = [sys.executable, "-m", "webcrawl", "export", "corpus/", "--shard-size=100MB"]
            start = time.monotonic()
            export = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(export.pid, 0)
            assert status == 0
            shards = len(list(Path(folder).glob("corpus/data/*/*.parquet")))
            seconds, peak = time.monotonic() - start, usage.ru_maxrss / 1024
            print(f"| {count:,} | {seconds:.0f} | {peak:.0f} | {shards} |")


if __name__ == "__main__":
    main()
