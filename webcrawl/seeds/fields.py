"""Choose the one field of nested records that holds the seeds, and read it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from webcrawl.seeds.address import Seed, parse_seed
from webcrawl.seeds.layout import is_heading, weight_of
from webcrawl.seeds.listing import BadLine, Refused, named, seed_or_bad_line
from webcrawl.seeds.quoting import shown

ITEM = None  # the step into a list

_SAMPLE_VALUES = 200  # of each field
_MAX_FIELDS = 20_000  # keys that are data make a field each
_URL_NAMES = ("url", "uri")

Field = tuple[str | int | None, ...]  # the steps from the top: keys, places in a row, and ITEM
# A line's number, a field, and its text or number. A record follows its values, as a None.
Value = tuple[int, Field, object]


class Choice(NamedTuple):
    """Where the seeds are."""

    name: str
    fields: frozenset[Field]  # in a tree, one for each level
    record: Field | None  # what ought to hold the field; in a tree, folders need not
    entries: int


def choose_field(values: Iterable[Value]) -> Choice:
    counts, shares = _survey(values)
    if not shares:
        raise Refused("has no usable seed: no field holds URLs or domains")
    branches = {"children"} | {
        key for field in counts for key, times in Counter(_list_keys(field)).items() if times > 1
    }
    candidates: dict[Field, float] = defaultdict(float)
    own = set()  # a wrapper's fields, such as the address of its next page
    for field, share in shares.items():
        place = _within_node(field, branches)
        candidates[place] = max(candidates[place], share)
        if ITEM not in field and counts[()] == 1:
            own.add(field)
    listed = {_within_node(field, branches) for field in shares if field not in own}
    best = _best({field: candidates[field] for field in candidates if field in (listed or own)})
    if listed and not is_heading(_key(best[0])):  # perhaps no wrapper, but a lone record
        best += [field for field in own - listed if len(field) == 1 and _key(field) in _URL_NAMES]
    if len(best) > 1:
        raise Refused(f"has several fields of URLs ({named(map(_name, best))}); keep one")
    known = counts if best[0] else shares  # a record's own place holds its ends too
    fields = frozenset(field for field in known if _within_node(field, branches) == best[0])
    is_tree = any(branches.intersection(_list_keys(field)) for field in fields)
    record = None if is_tree else _record_of(max(fields, key=counts.__getitem__))
    entries = max(sum(counts[field] for field in fields), 0 if record is None else counts[record])
    return Choice(_name(best[0]), fields, record, entries)


def read_field(values: Iterable[Value], choice: Choice) -> Iterator[Seed | BadLine]:
    name, fields, record, _ = choice
    is_found = False
    for number, field, value in values:
        if field in fields or (field == record and (value is not None or not is_found)):
            if text := "" if value is None else str(value).strip():
                yield seed_or_bad_line(number, text)
            else:
                yield BadLine(number, shown(name), "no URL or domain in this record")
            is_found = field != record
        elif field == record:
            is_found = False


def _survey(values: Iterable[Value]) -> tuple[Counter[Field], dict[Field, float]]:
    """How many values each field has, and for those with seeds, what share of a sample they are."""
    counts: dict[Field, int] = {}
    tried: dict[Field, int] = defaultdict(int)
    weights: dict[Field, float] = defaultdict(float)
    sampled = set()
    for _, field, value in values:
        if field in sampled:
            counts[field] += 1
        elif field in counts or len(counts) < _MAX_FIELDS or not field:
            counts[field] = counts.get(field, 0) + 1
            if isinstance(value, str) and (text := value.strip()):
                tried[field] += 1
                if isinstance(seed := parse_seed(text), Seed):
                    weights[field] += weight_of(seed, text)
                if tried[field] >= _SAMPLE_VALUES and (
                    field in weights or _key(field) not in _URL_NAMES
                ):
                    sampled.add(field)
    return Counter(counts), {field: weight / tried[field] for field, weight in weights.items()}


def _best(shares: dict[Field, float]) -> list[Field]:
    """The field of seeds, or those that have an equal claim."""
    enough = max(shares.values()) / 2
    full = [field for field, share in shares.items() if share >= enough]
    urls = sorted((field for field in shares if _key(field) in _URL_NAMES), key=_depth)
    if not urls:
        return full
    first = urls[0]
    record = _record_of(first)

    def competes(field: Field) -> bool:
        if field[: len(record)] != record:  # another list
            return field in urls_and_lists
        if _key(field) in _URL_NAMES:
            return _depth(field) == _depth(first)
        return len(field) < len(first) and is_heading(_key(field))  # `website` and `logo.url`

    urls_and_lists = {*urls, *(field for field in full if is_heading(_key(field)))}
    return [field for field in dict.fromkeys(urls + full) if competes(field)]


def _depth(field: Field) -> tuple[int, bool]:
    """Of equals, a program's private addition comes last, such as `_initiator.url` in a HAR."""
    return len(field), any(str(step).startswith("_") for step in field)


def _list_keys(field: Field) -> list[str]:
    return [key for key, step in pairwise(field) if step is ITEM and isinstance(key, str)]


def _within_node(field: Field, branches: set[str]) -> Field:
    """The field as seen from its node of a tree, or from its record of the outermost list."""
    for end in range(len(field) - 1, 0, -1):
        if field[end] is ITEM and field[end - 1] in branches:
            return field[end + 1 :]
    return field[1:] if field[:1] == (ITEM,) else field


def _record_of(field: Field) -> Field:
    return field[: len(field) - field[::-1].index(ITEM)] if ITEM in field else ()


def _key(field: Field) -> str:
    return next((step.lower() for step in reversed(field) if isinstance(step, str)), "")


def _name(field: Field) -> str:
    return ".".join(str(step) for step in field if step is not ITEM) or "the list"
