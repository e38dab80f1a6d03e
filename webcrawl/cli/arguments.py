"""Command-line parsing, with errors of one line."""

import argparse
from collections.abc import Iterable
from difflib import get_close_matches
from enum import StrEnum
from typing import Any, NoReturn

from webcrawl.model import CrawlError
from webcrawl.options import DEFINITIONS
from webcrawl.report.wording import printable

_USAGE_ERROR = 2
_MAX_WORKERS = 512


class Parser(argparse.ArgumentParser):
    """The words that one command was given. The command adds its flags, then calls `parse`."""

    def __init__(self, words: list[str], **settings: Any) -> None:
        self._words = words
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **settings
        )

    def add_options(self, names: Iterable[str]) -> None:
        """Flags for rows of the option table. One that isn't given is absent from the result."""
        for name in names:
            definition = DEFINITIONS[name]
            meaning = f"{definition.meaning} (default: {definition.default or 'none'})"
            flag, meaning = f"--{name.replace('_', '-')}", meaning.replace("%", "%%")
            self.add_argument(flag, dest=name, default=argparse.SUPPRESS, metavar="X", help=meaning)

    def add_names(self, flag: str, choices: Iterable[StrEnum], meaning: str) -> None:
        """A flag that takes any of these names, separated by commas, and may be repeated."""
        by_name = {choice.value: choice for choice in choices}

        def member(name: str) -> StrEnum:
            if name in by_name:
                return by_name[name]
            nearest = get_close_matches(name, by_name, n=1)
            hint = f"did you mean {nearest[0]}?" if nearest else f"one of {', '.join(by_name)}"
            raise argparse.ArgumentTypeError(f"unknown name {name!r}; {hint}")

        def members(text: str) -> list[StrEnum]:
            return [member(name) for name in text.lower().replace("-", "_").split(",")]

        self.add_argument(flag, type=members, action="extend", default=[], help=meaning)

    def add_workers(self, default: str | None, in_words: str = "") -> None:
        """`worker_count` reads the flag's value."""
        meaning = (
            f"Processes on this machine, or auto for one a core (default: {default or in_words})"
        )
        self.add_argument("--workers", default=default, metavar="N", help=meaning)

    def parse(self) -> argparse.Namespace:
        arguments, unknown = self.parse_known_intermixed_args(self._words)
        if unknown:
            word = next((word for word in unknown if word.startswith("-")), unknown[0])
            self.reject(word.partition("=")[0], self._option_string_actions, "option")
        return arguments

    def reject(self, word: str, known: Iterable[str], what: str) -> NoReturn:
        nearest = get_close_matches(word.replace("_", "-"), list(known), n=1, cutoff=0.5)
        self.error(f"unknown {what} {word}" + (f"; did you mean {nearest[0]}?" if nearest else ""))

    def error(self, message: str) -> NoReturn:
        self.exit(_USAGE_ERROR, f"{self.prog}: {printable(message)}\n")


def options_given(arguments: argparse.Namespace) -> dict[str, str]:
    return {name: text for name, text in vars(arguments).items() if name in DEFINITIONS}


def worker_count(text: str) -> int:
    if text.strip().lower() == "auto":
        from webcrawl.cli.machine import usable_cores  # slow to import

        return usable_cores()
    if not (text.strip().isdecimal() and len(text) < 10 and 1 <= int(text) <= _MAX_WORKERS):
        raise CrawlError(f"bad value {text!r} for workers: expected 1 to {_MAX_WORKERS}, or auto")
    return int(text)
