"""How the last run ended, as its last worker noted it for `status` and for the next run."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.json import decode

from webcrawl.store.encoding import as_json
from webcrawl.store.protocol import Store

_ENDED = "ended"  # a shared value


class Ending(Struct):
    """A worker that is killed leaves none, so it counts only if it is newer than the run."""

    at: float = 0.0
    reason: str = ""  # such as max_time, shutdown or error
    failure: str = ""
    busiest: list[str] = []  # hosts


def note_ending(store: Store, ending: Ending) -> None:
    store.write_values({_ENDED: as_json(ending)})


def last_ending(values: Mapping[str, str]) -> Ending:
    return decode(values.get(_ENDED, "{}"), type=Ending)
