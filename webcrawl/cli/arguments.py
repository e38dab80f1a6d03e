"""Command-line parsing, with errors of one line."""

import os
from argparse import (
    SUPPRESS,
    ArgumentParser,
    ArgumentTypeError,
    Namespace,
    RawDescriptionHelpFormatter,
)
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from enum import StrEnum
from typing import Any, NoReturn, TypeVar

from webcrawl.model import CrawlError
from webcrawl.options import DEFINITIONS
from webcrawl.report.wording import printable

E = TypeVar("E", bound=StrEnum)

_USAGE_ERROR = 2
_MAX_WORKERS = 512


class Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(
            allow_abbrev=False, formatter_class=RawDescriptionHelpFormatter, **settings
        )

    def add_options(self, names: Iterable[str]) -> None:
        """Flags for rows of the option table. One that isn't given is absent from the result."""
        for name in names:
            definition = DEFINITIONS[name]
            meaning = f"{definition.meaning} (default: {definition.default or 'none'})".replace(
                "%", "%%"
            )
            flag = f"--{name.replace('_', '-')}"
            self.add_argument(flag, dest=name, default=SUPPRESS, metavar="X", help=meaning)

    def add_workers(self, default: str) -> None:
        """`worker_count` reads its value."""
        meaning = f"Processes on this machine, or auto for one a core (default: {default})"
        self.add_argument("--workers", default=default, metavar="N", help=meaning)

    def parse(self, words: list[str]) -> Namespace:
        arguments, unknown = self.parse_known_intermixed_args(words)
        if unknown:
            word = next((word for word in unknown if word.startswith("-")), unknown[0])
            self.reject(word.partition("=")[0], self._option_string_actions, "option")
        return arguments

    def reject(self, word: str, known: Iterable[str], what: str) -> NoReturn:
        nearest = get_close_matches(word.replace("_", "-"), list(known), n=1, cutoff=0.5)
        self.error(f"unknown {what} {word}" + (f"; did you mean {nearest[0]}?" if nearest else ""))

    def error(self, message: str) -> NoReturn:
        self.exit(_USAGE_ERROR, f"{self.prog}: {printable(message)}\n")


def options_given(arguments: Namespace) -> dict[str, str]:
    return {name: text for name, text in vars(arguments).items() if name in DEFINITIONS}


def members_of(choices: Iterable[E]) -> Callable[[str], list[E]]:
    """The type of a flag that takes names separated by commas."""
    by_name = {choice.value: choice for choice in choices}

    def parse(text: str) -> list[E]:
        names = text.lower().replace("-", "_").split(",")
        for name in names:
            if name not in by_name:
                nearest = get_close_matches(name, by_name, n=1)
                hint = f"did you mean {nearest[0]}?" if nearest else f"one of {', '.join(by_name)}"
                raise ArgumentTypeError(f"unknown name {name!r}; {hint}")
        return [by_name[name] for name in names]

    return parse


def worker_count(text: str) -> int:
    if text.strip().lower() == "auto":
        has_affinity = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    if not (text.strip().isdecimal() and len(text) < 10 and 1 <= int(text) <= _MAX_WORKERS):
        raise CrawlError(f"bad value {text!r} for workers: expected 1 to {_MAX_WORKERS}, or auto")
    return int(text)
