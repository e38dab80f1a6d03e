import enum
import math
import random
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import attrs
import pytest
from msgspec import json

from tests.addon.ordinary_spiders import Offer, PageMethod, Product, Size
from webcrawl.components.stored_values import Codec, Unstorable


class Point(NamedTuple):
    x: int


class Rights(enum.IntFlag):
    READ = 1
    WRITE = 2


@attrs.frozen
class Frozen:
    _secret: bytes


@dataclass(slots=True)
class Doubling:
    number: int

    def __post_init__(self):
        self.number *= 2


class Markup(str):
    pass


HASHABLE = [
    *(None, True, 2**80, 1.0, math.inf, "é", "\ud800", b"\xff", Decimal("1.10"), UUID(int=3)),
    *(date(2026, 5, 1), time(12, 30), timedelta(-1, 0, 1), Path("a/b"), frozenset([1]), ()),
    datetime(2026, 5, 1),
    datetime(2026, 5, 1, tzinfo=UTC),
    datetime(2026, 10, 25, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Berlin")),
    *(Size.LARGE, Rights.READ | Rights.WRITE, Point(1), Frozen(b"x")),
]
MUTABLE = [
    *(["date", "2026-05-01"], {1: {(2,): 3}}, {1}, deque([1]), Counter("aab"), OrderedDict(a=1)),
    *(defaultdict(list, a=[1]), Product(name=["a"]), Offer("a", [Size.LARGE]), Doubling(2)),
]


def stored_and_read(value):
    return Codec().decode(json.decode(json.encode(Codec().encode(value))))


@pytest.mark.parametrize("value", HASHABLE + MUTABLE, ids=lambda value: type(value).__name__)
def test_a_value_comes_back_with_its_type(value):
    copy = stored_and_read(value)

    assert (type(copy), repr(copy)) == (type(value), repr(value))


def test_so_does_any_nesting_of_them():
    chance = random.Random(1)

    def nested(depth):
        if not depth:
            return chance.choice(HASHABLE + MUTABLE)
        parts = {chance.choice(HASHABLE): nested(depth - 1) for _ in range(chance.randrange(4))}
        return chance.choice([parts, [*parts.values()], (*parts.values(),), Offer("", parts)])

    for _ in range(200):
        value = nested(3)
        assert repr(stored_and_read(value)) == repr(value)


def local_item():
    @dataclass
    class Local:
        pass

    return Local()


@pytest.mark.parametrize(
    "value",
    [PageMethod("a"), len, Markup(), deque(maxlen=2), defaultdict(lambda: 1), local_item()],
    ids=lambda value: type(value).__name__,
)
def test_a_value_that_would_come_back_changed_is_refused(value):
    with pytest.raises(Unstorable, match=type(value).__name__):
        Codec().encode({"deep": [value]})


@pytest.mark.parametrize("tag", ["item", "enum", "namedtuple"])
@pytest.mark.parametrize("name", ["pathlib:Path", "os:getcwd", "gone:Item", "os:gone"])
def test_a_store_cannot_name_other_code_to_run(tag, name):
    with pytest.raises(ValueError, match=name):
        Codec().decode([tag, name, []])
