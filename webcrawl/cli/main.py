"""The `webcrawl` command. Each subcommand is a function `run_NAME`, which is given a `Parser`."""

import logging
import os
import sys
from importlib import import_module
from typing import NoReturn

from webcrawl import __version__
from webcrawl.cli.arguments import Parser
from webcrawl.model import CrawlError
from webcrawl.report.wording import printable
from webcrawl.store.protocol import StoreUnavailable

# Each command's module and purpose. Only that module is imported, so those that read start fast.
COMMANDS = {
    "crawl": ("crawl", "Start or resume a crawl"),
    "status": ("reports", "Show progress, errors, and what the crawl waits for"),
    "sites": ("sites", "Say what each seed's site gave, why the rest is missing, and the remedy"),
    "get": ("get", "Print a URL's stored body"),
    "explain": ("reports", "Say how a URL was found, where it stands, and why"),
    "list": ("reports", "List URLs by state, host or reason, or the outcome of each seed"),
    "variants": ("reports", "List the rules that each host has taught about its variants"),
    "add": ("enqueueing", "Add seeds"),
    "block": ("steering", "Stop crawling a site or pattern"),
    "unblock": ("steering", "Lift a block"),
    "pause": ("steering", "Pause the crawl or a host"),
    "resume": ("steering", "Lift a pause"),
    "set": ("steering", "Change an option"),
    "retry": ("enqueueing", "Queue dead, parked or cut URLs again"),
    "verify": ("verify", "Check the files, indexes and store against one another"),
    "changes": ("reports", "List the pages that are new, changed or gone since a date"),
    "export": ("corpus", "Write the text as Parquet or JSON Lines, or the archive as WACZ"),
    "reextract": ("corpus", "Make the text again from the archive"),
    "dashboard": ("reports", "Serve a live page and /metrics on loopback"),
    "keygen": ("keygen", "Make a key that signs requests, and the directory file to publish"),
}
_INTERRUPTED = 130


def main() -> NoReturn:
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    logging.getLogger("webcrawl").setLevel(logging.INFO)
    try:
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except (CrawlError, StoreUnavailable) as error:
        sys.exit(f"webcrawl: {printable(str(error))}")
    except BrokenPipeError:  # as into `head`; Python would complain again on exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    except KeyboardInterrupt:
        status = _INTERRUPTED
    sys.exit(status)


def _run(words: list[str]) -> int:
    if not words or words[0] not in COMMANDS:
        _explain_commands(words)
    name, (module, purpose) = words[0], COMMANDS[words[0]]
    run = getattr(import_module(f"webcrawl.cli.{module}"), f"run_{name}")
    return run(Parser(words[1:], prog=f"webcrawl {name}", description=f"{purpose}.")) or 0


def _explain_commands(words: list[str]) -> NoReturn:
    listed = "\n".join(f"  {name:<11}{purpose}" for name, (_, purpose) in COMMANDS.items())
    parser = Parser(
        words[:1] or ["--help"],
        prog="webcrawl",
        description="A polite, crash-safe crawler that leaves a WARC archive and clean text.",
        epilog=f"commands:\n{listed}\n\nexample:\n  webcrawl crawl https://example.org/",
    )
    parser.add_argument("--version", action="version", version=f"webcrawl {__version__}")
    parser.add_argument("command", metavar="COMMAND", help="see below; each has --help")
    parser.reject(parser.parse().command, COMMANDS, "command")
