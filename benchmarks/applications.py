"""Requests for each article on real web applications, beside wget's.

python -m benchmarks.applications FOLDER... [--pages 2500]

Each folder is that of an application which you serve on loopback. It holds `content-urls.txt`, the
URLs of the articles, and `access.log`, whose lines each end in the path of a request.
"""

import argparse
import ipaddress
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit

# A second opinion, which shares nothing with the product's rules.
_ACTION = re.compile(
    r"\b(?:action|do)=(?:edit|login|logout|delete|register|resendpwd)|replytocom|UserLog|CreateAcc"
    r"|^[^?]*/(?:_|wp-|wiki)?(?:edit|login|logout|register|delete)(?:\.php)?(?:[/?]|$)"
)
_LONGEST_RUN = 900  # seconds


class Log:
    """The requests that a server has logged since this was made."""

    def __init__(self, path: Path) -> None:
        self._path, self._start = path, path.stat().st_size

    def paths(self) -> list[str]:
        with self._path.open() as file:
            file.seek(self._start)
            return [line.split()[-1] for line in file if line.endswith("\n")]


def webcrawl(seed: str, pages: int, folder: Path, _: Log) -> list[str]:
    """The URLs of the exported documents."""
    command = [sys.executable, "-m", "webcrawl"]
    pace = ["--delay=0.02", "--delay-factor=0", f"--max-pages={pages}"]
    for words in (["crawl", seed, *pace], ["export", "corpus.jsonl"]):
        subprocess.run(
            [*command, *words], cwd=folder, check=True, capture_output=True, timeout=_LONGEST_RUN
        )
    with (folder / "corpus.jsonl").open() as file:
        return [json.loads(line)["url"] for line in file]


def wget(seed: str, pages: int, folder: Path, log: Log) -> list[str]:
    """The URLs of the HTML files that it saved. It has no page limit, so we stop it."""
    flags = ["-q", "-r", "-l", "inf", "-nH", "--no-proxy", "--follow-tags=a", "--adjust-extension"]
    deadline = time.monotonic() + _LONGEST_RUN
    with subprocess.Popen(["wget", *flags, seed], cwd=folder) as process:
        while process.poll() is None and len(log.paths()) < pages and time.monotonic() < deadline:
            time.sleep(0.05)
        process.terminate()
    names = (str(path.relative_to(folder)) for path in folder.rglob("*.html") if path.is_file())
    return [seed + re.sub(r"(?:index)?\.html$", "", name) for name in names]


def row(site: Path, crawler: Callable[[str, int, Path, Log], list[str]], pages: int) -> str:
    articles = {unquote(url) for url in (site / "content-urls.txt").read_text().split()}
    address, log = urlsplit(min(articles)), Log(site / "access.log")
    if not ipaddress.ip_address(address.hostname or "").is_loopback:
        raise SystemExit(f"{site} is not served on loopback")
    with tempfile.TemporaryDirectory() as folder:
        documents = crawler(f"http://{address.netloc}/", pages, Path(folder), log)
    requests, found = log.paths(), len(articles.intersection(map(unquote, documents)))
    cells = (
        site.name,
        crawler.__name__,
        f"{found} of {len(articles)}",
        f"{len(requests):,}",
        f"{len(requests) / len(articles):.1f}",
        f"{sum(bool(_ACTION.search(path)) for path in requests):,}",
        f"{len(documents):,}",
        f"{found / max(len(documents), 1):.0%}",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--pages", type=int, default=2500, help="at which a crawl is stopped")
    arguments = parser.parse_args()
    print("| Site | Crawler | Articles | Requests | For each | Actions | Documents | Share |")
    print("| --- " * 8 + "|")
    for site in arguments.folders:
        for crawler in (webcrawl, wget):
            print(row(site, crawler, arguments.pages), flush=True)


if __name__ == "__main__":
    main()
