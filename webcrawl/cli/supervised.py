"""A worker that `webcrawl crawl` has started. Its parent runs this module as a program."""

import ctypes
import logging
import signal
import sys
import time

from webcrawl.cli.child import Channel
from webcrawl.components.tuning import tune_after_imports, tune_before_imports

_PR_SET_PDEATHSIG = 1


def _open_store(options: dict[str, str]) -> str | None:
    """A worker that is restarted during an outage waits, as the others do. Returns any error."""
    from webcrawl.crawl.crawl import Crawl
    from webcrawl.model import CrawlError
    from webcrawl.store.protocol import StoreUnavailable

    while True:
        try:
            Crawl.find({n: text for n, text in options.items() if n[0] != "_"}).store.close()
            return None
        except StoreUnavailable:
            time.sleep(1)
        except CrawlError as error:
            return str(error)


def main() -> int:
    if sys.platform == "linux":  # works even while the worker is frozen, or deep in a parser
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    channel = Channel(int(sys.argv[1]))
    logging.basicConfig(format="%(message)s", level=logging.WARNING, handlers=[channel])
    logging.getLogger("webcrawl").setLevel(logging.INFO)

    tune_before_imports()
    from webcrawl.cli.process import project_settings, run_spider

    tune_after_imports()  # the wait for the store may be long
    settings = project_settings()
    settings.set("PROGRESS_ENABLED", False)
    order = channel.listen()
    if "stop" in order:
        return 0
    if problem := _open_store(order["options"]):
        logging.getLogger("webcrawl").error("%s", problem)
        channel.tell(ending="error", failure=problem)
        return 1
    return run_spider(settings, order["options"], channel=channel)


if __name__ == "__main__":
    sys.exit(main())
