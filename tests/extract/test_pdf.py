import random

import pytest

from tests.support.pdfs import LOCK, PICTURE, UNMAPPED_FONT, line, lines, pdf
from webcrawl.extract import pdf as reader
from webcrawl.extract.pdf import read_pdf

BODIES = ["The river rose.", "The ferry stayed.", "Nobody crossed.", "Then it fell."]


def text_of(*pages):
    return read_pdf(pdf(*pages), wants_text=True).text


def test_lines_become_paragraphs_of_whole_words():
    first = lines(
        "The well-known ferry stayed at its mooring while the govern-",
        "ment waited for the water, as is usual on this river, whose well-",
        "known floods come in each spring and stay for a week or for",
        "two.",
    )
    assert text_of(first + lines("A list:", "- one", "- two", y=520)) == (
        "The well-known ferry stayed at its mooring while the government waited for the water, "
        "as is usual on this river, whose well-known floods come in each spring and stay for a "
        "week or for two.\n\nA list:\n- one\n- two"
    )


def test_a_sentence_goes_on_over_columns_and_pages():
    columns = lines("The ferry stayed at") + lines("its moor-", x=320, y=640)
    assert text_of(columns, lines("ing.")) == "The ferry stayed at its mooring."


def test_a_number_stands_apart_from_its_power():
    power = "BT /F 10 Tf 72 600 Td (It is 10) Tj /F 7 Tf 4 Ts (6) Tj /F 10 Tf 0 Ts ( bytes.) Tj ET"
    assert text_of(power) == "It is 10^6 bytes."


@pytest.mark.parametrize(
    ("head", "foot"),
    [
        ("River Authority", "{n}"),
        ("{n} Annual report", "Page {n} of 4"),
        ("Chapter 1. Floods of the river: {body}", "- {n} -"),
    ],
)
@pytest.mark.parametrize("count", [2, 4])
def test_running_heads_and_page_numbers_are_dropped(head, foot, count):
    pages = [
        (line(head, 750) + lines(body) + line(foot, 40)).format(n=n, body=body)
        for n, body in enumerate(BODIES[:count], 1)
    ]
    assert text_of(*pages) == "\n\n".join(BODIES[:count])


@pytest.mark.parametrize(
    "top",
    [
        line("Exercise {n}", 740, size=16),
        lines(*[f"Row {{n}}.{k} of the table" for k in range(6)], y=740),
        line("{body}", 750),
    ],
)
def test_titles_and_text_at_the_top_of_each_page_stay(top):
    pages = [(top + lines("a", "b")).format(n=n, body=body) for n, body in enumerate(BODIES, 1)]
    shown = [part.partition(") Tj")[0] for page in pages for part in page.split("Td (")[1:]]
    assert all(text in text_of(*pages) for text in shown)


def test_pages_of_one_line_each_are_not_all_heads():
    assert text_of(line("Form 1", 750), line("Form 2", 750)) == "Form 1\n\nForm 2"


@pytest.mark.parametrize(
    ("declared", "title"),
    [
        ("Report", "Report"),
        ("", "Floods"),
        ("untitled", "Floods"),
        ("Microsoft Word - a", "Floods"),
    ],
)
def test_the_title_is_declared_or_in_the_largest_type(declared, title):
    body = pdf(line("Floods", 700, size=20) + lines(*BODIES), title=declared, link="/next")
    found = read_pdf(body, wants_text=True)
    assert (found.title, found.links) == (title, ["/next"])


GLYPHS = "".join(f"{ord(letter) - 29:04x}" for letter in "TheRiverRoseOvernight" * 4)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (pdf(PICTURE), "scanned_pdf"),
        (pdf(*[PICTURE + line("Scanned with an app", 30)] * 3), "scanned_pdf"),
        (pdf(f"BT /F 6 Tf 9 600 Td <{GLYPHS}> Tj ET", font=UNMAPPED_FONT), "scanned_pdf"),
        (pdf(lines(*BODIES), trailer=LOCK), "encrypted_pdf"),
        (pdf(lines(*BODIES))[:200], "damaged_pdf"),
        (b"%PDF-1.7\n" + bytes(range(256)) * 9, "damaged_pdf"),
        (pdf(b"not deflated"), "damaged_pdf"),
    ],
    ids=range(7),
)
def test_a_file_with_no_text_to_read_gives_a_reason_and_no_junk(body, reason):
    found = read_pdf(body, wants_text=True)
    assert (found.text, found.trouble) == ("", reason)


@pytest.mark.parametrize(("limit", "value"), [("MAX_PAGES", 2), ("MAX_CHARACTERS", 20)])
def test_reading_stops_at_a_limit(monkeypatch, limit, value):
    monkeypatch.setattr(reader, limit, value)
    found = read_pdf(pdf(*map(lines, BODIES)), wants_text=True)
    assert (found.text, found.is_partial) == ("\n\n".join(BODIES[:2]), True)


def test_any_damage_gives_text_or_a_reason():
    chance, whole = random.Random(1), pdf(*map(lines, BODIES), title="Floods", link="/a")
    for _ in range(300):
        body = bytearray(whole)
        for _ in range(chance.randrange(1, 12)):
            body[chance.randrange(8, len(body))] = chance.choice(b"0 9/<>(\xff")
        found = read_pdf(bytes(body), wants_text=True)
        assert bool(found.text) != bool(found.trouble)
