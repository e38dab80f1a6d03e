"""Running a page's scripts in Chromium. Playwright is an optional extra, imported on first use."""

import os
import shutil
from importlib.util import find_spec

from webcrawl.model import CrawlError
from webcrawl.options import Options

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


def check_available(options: Options) -> str:
    """The browser's program. Raises CrawlError with how to install what is missing."""
    names = [os.fspath(options.chromium)] if options.chromium else _PROGRAMS
    program = next(filter(None, map(shutil.which, names)), None)
    needs = []
    if program is None and options.chromium:
        needs.append(f"Chromium, and {options.chromium} is not a program (apt install chromium)")
    elif program is None:
        needs.append("Chromium (apt install chromium, or name its program in the option chromium)")
    if find_spec("playwright") is None:
        needs.append("Playwright (pip install playwright)")
    if needs or program is None:
        raise CrawlError(f"render={options.render} needs {' and '.join(needs)}")
    return program
