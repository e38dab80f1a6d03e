"""Cheap signals of a text's worth."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Quality:
    words: int
    link_density: float
    repeated_lines: float
    score: float


def quality_signals(text: str, link_density: float) -> Quality:
    return Quality(len(text.split()), round(link_density, 3), 0.0, round(1 - link_density, 3))
