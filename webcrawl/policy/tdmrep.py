"""The W3C's TDM Reservation Protocol: a site's file, a response header and a meta tag."""

import json
from collections.abc import Iterable

from webcrawl.model.host_state import TdmRule
from webcrawl.policy.path_patterns import matches

TDMREP_PATH = "/.well-known/tdmrep.json"
MAX_TDMREP_BYTES = 512 * 1024
MAX_TDMREP_RULES = 1000
MAX_LOCATION_CHARS = 2048

_FIELD = "tdm-reservation"
_RESERVED = {"1": True, "0": False, "true": True, "false": False}


def parse_tdmrep(body: bytes) -> list[TdmRule]:
    """The usable rules of a tdmrep.json, in order."""
    if len(body) > MAX_TDMREP_BYTES:
        return []
    try:
        written = json.loads(body)
    except (ValueError, RecursionError):
        return []
    rules = map(_rule, written if isinstance(written, list) else [written])
    return [rule for rule in rules if rule][:MAX_TDMREP_RULES]


def is_reserved(
    url: str,
    rules: Iterable[TdmRule],
    headers: Iterable[tuple[str, str]],
    metas: Iterable[tuple[str, str]],
) -> bool:
    """A meta tag overrides the header, and the header the first matching rule of the file."""
    for fields in (metas, headers):
        values = [part for name, value in fields if name == _FIELD for part in value.split(",")]
        if stated := {_reservation(value) for value in values} - {None}:
            return True in stated
    return next((rule["reserved"] for rule in rules if matches(rule["location"], url)), False)


def _rule(written: object) -> TdmRule | None:
    if not isinstance(written, dict):
        return None
    location, reserved = written.get("location"), _reservation(written.get(_FIELD))
    if reserved is None or not isinstance(location, str):
        return None
    location = location.strip().encode(errors="replace").decode()  # JSON allows lone surrogates
    if not 0 < len(location) <= MAX_LOCATION_CHARS:
        return None
    return {"location": location if location[0] in "/*" else f"/{location}", "reserved": reserved}


def _reservation(value: object) -> bool | None:
    return _RESERVED.get(str(value).strip().lower()) if isinstance(value, str | int) else None
