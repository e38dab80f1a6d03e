"""The one schema of an export, whatever its format and whatever a pipeline did to a document."""

from collections.abc import Mapping
from typing import Any

COLUMNS: dict[str, type] = {
    "id": str,
    "url": str,
    "text": str,
    "title": str,
    "language": str,
    "language_confidence": float,
    "canonical_url": str,
    "published": str,
    "license": str,
    "words": int,
    "link_density": float,
    "repeated_lines": float,
    "quality": float,
    "site": str,
    "depth": int,
    "fetched_at": str,
    "opt_outs": list,  # of strings
    "truncated": bool,
    "warc": dict,  # file, offset and length
}


def as_row(document: Mapping[str, Any]) -> dict[str, Any]:
    """Other fields are left out, and a value of another type becomes null."""
    row = {name: _as(kind, document.get(name)) for name, kind in COLUMNS.items()}
    row["opt_outs"] = [str(signal) for signal in row["opt_outs"] or []]
    return row


def _as(kind: type, value: Any) -> Any:
    if kind is float and type(value) is int:
        return float(value)
    return value if type(value) is kind else None
