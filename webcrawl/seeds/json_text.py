"""The values of JSON, JSON Lines and CDXJ, streamed however long a line is."""

import re
from collections.abc import Iterator
from typing import Any, TextIO

import ijson  # type: ignore[import-untyped]

from webcrawl.seeds.fields import ITEM, Field, Value, choose_field, read_field
from webcrawl.seeds.lines import MAX_LINE_CHARS, tidied
from webcrawl.seeds.listing import Listing, Refused
from webcrawl.seeds.quoting import shown

_MAX_DEPTH = 200
# What is no JSON at a line's start: a comment, a fence, and CDXJ's header or key and timestamp.
_BEFORE_JSON = re.compile(r'\s*+(?:[#!@`]|//).*+|[^\s"{\[]\S*+ \d++ (?=\{)')


def check_json(text: TextIO) -> Listing[TextIO]:
    choice = choose_field(_values(text))
    return Listing(choice.entries, lambda text: read_field(_values(text), choice))


def _values(text: TextIO) -> Iterator[Value]:
    field: Field = ()
    parents: list[Field] = []
    place = 0  # in a list within a list, which is a table's row
    for number, events in _events(text):
        for event, value in events:
            if event == "map_key":
                field, place = (*parents[-1], value), 0
                continue
            if event == "start_map" or event == "start_array":
                parents.append(field)
                if len(parents) > _MAX_DEPTH:
                    raise Refused(f"is JSON nested more than {_MAX_DEPTH} deep")
                if event == "start_array":
                    place = int(field[-1:] == (ITEM,))
                    field = (*field, place or ITEM)
                continue
            if event == "end_map" or event == "end_array":
                field = parents.pop()
                place = field[-1] if field and isinstance(field[-1], int) else 0
                if (field and field[-1] is ITEM) or (not field and event == "end_map"):
                    yield number, field, None
            else:
                yield number, field, value
            if place:
                place += 1
                field = (*field[:-1], place)


def _events(text: TextIO) -> Iterator[tuple[int, list[tuple[str, Any]]]]:
    """The parser's events for each line, or each part of a long one."""
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    number, size, starts_line = 0, MAX_LINE_CHARS, True
    text.seek(0)
    try:
        while part := text.readline(size):
            part = tidied(part, text)
            if starts_line:
                number += 1
                if before := _BEFORE_JSON.match(part):
                    part = part[before.end() :]
            starts_line = part.endswith("\n")
            parser.send(part.encode() or b" ")
            yield number, events
            # The parser scans an unfinished string anew with each part, such as a HAR's body.
            size = MAX_LINE_CHARS if events or starts_line else size * 2
            events.clear()
        parser.close()
        yield number, events
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        # The message's later lines quote the file.
        cause = str(error).partition("\n")[0].partition("\\n")[0].rpartition(": ")[2].rstrip(".")
        raise Refused(f"is malformed or cut JSON: line {number}: {shown(cause)}") from None
