import csv
import gzip
import io
import random
import tracemalloc
from pathlib import Path

import pytest

from webcrawl.model import CrawlError
from webcrawl.seeds.reader import BadLine, Seed, read_seeds, seed_files

A, B = "https://a.test/", "https://b.test/"
CLEAN = "a.test\nb.test\n"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(content, name="seeds.txt"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def read(value):
    """Each seed's URL, and each bad line's number."""
    return [item.url if isinstance(item, Seed) else item.number for item in read_seeds(value)]


UNTIDY_FILES = {
    "blank lines and padding": "\n  a.test\t\n\xa0\n\u200bb.test\xa0",
    "comments": "# mine, all\na.test  # first\n// c.test\n#d.test\nb.test",
    "BOM and CRLF": "\ufeffa.test\r\nb.test\r\n\x1a",
    "CR": "a.test\rb.test\r",
    "joined files": "\ufeffurl\na.test\n\ufeffurl\nb.test\n",
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Windows-1252": "Société;a.test\nMüller;b.test".encode("cp1252"),
    "Windows-1251 names": "Яндекс;a.test\nПочта;b.test".encode("cp1251"),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "gzip members": gzip.compress(b"a.test\n") + gzip.compress(b"b.test\n"),
    "title and header": "Top sites, 2024\n\nWeb address\n" + CLEAN,
    "title that names a site": "Exported from example.org\n" + CLEAN,
    "header that is a valid host": "company.website\n" + CLEAN,
    "dotted headers": "company.name,company.size,company.url\nA,1,a.test\nB,2,b.test",
    "ranks": "1,a.test\n2,b.test",
    "ranks and spaces": "1. a.test\n2.   b.test",
    "bullets": "- a.test\n- b.test",
    "names and spaces": "1 Acme Inc. a.test\n2 Bolt b.test",
    "title above a table": "Sites,,\n,,\nrank,domain,score\n1,a.test,1.5\n2,b.test,2.5\n,,",
    "separator hint": "sep=;\nurl;share\na.test;1,5\nb.test;2,5",
    "tabs": "Acme, Inc.\ta.test\nJ.Smith\tb.test",
    "pipes": "| n | site |\n| 1 | a.test |\n| 2 | b.test |",
    "quotes": '"Acme, ""the"" firm", "a.test"\n"B", "b.test"',
    "quoted lines": '"a.test"\n<b.test>',
    "line break in a cell": 'note,url\n"see\nc.test\n# too",a.test\nx,b.test',
    "stray quote": '1,"Acme,a.test\n2,"Bolt",b.test',
    "unquoted comma in a name": "name,url,n\nAcme, Inc.,a.test,1\nBolt,b.test,2",
    "e-mail column": "ann@c.test,a.test\nbob@d.test,b.test",
    "names that are domains": "Booking.com,a.test\nAmazon.com,b.test",
    "repeated column": "a.test,1,a.test\nb.test,2,b.test",
    "URL, then a name": "https://a.test/,Acme\nhttps://b.test/,Bolt",
    "URL, then a number": "https://a.test/;1\nhttps://b.test/;2",
    "URL, then a space": "https://a.test/ Acme Inc.\nhttps://b.test/ Bolt",
    "trailing separators": "https://a.test/,,\nhttps://b.test/,,",
    "one trailing separator": "a.test,\nb.test",
    "spreadsheet error": "#N/A,a.test\n2,b.test",
    "Markdown fence": "```csv\n1,a.test\n2,b.test\n```",
    "long preamble": "# licence\n" * 2500 + "1,a.test\n2,b.test",
}


@pytest.mark.parametrize("content", UNTIDY_FILES.values(), ids=UNTIDY_FILES)
def test_an_untidy_file_gives_the_same_seeds_as_a_clean_one(content):
    assert read(saved(content)) == [A, B]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("padding", [0, 16_367, 300_000])
def test_an_accent_is_read_however_late_it_comes(encoding, padding):
    content = f"{'#' * padding}\n{A}ñ\nøl.dk".encode(encoding)
    assert read(saved(content)) == [f"{A}%C3%B1", "https://xn--l-4ga.dk/"]


@pytest.mark.parametrize("header", ["", "url\n"])
@pytest.mark.parametrize(
    "paths",
    [
        ["a,b"],
        ["a,b", "c,d"],
        ["a;b", "c,d", "e"],
        ["0,1518,1,00.html", "0,1518,2,00.html"],
        ["?ids=1,2", "?ids=3,4"],
        ["a;jsessionid=A1", "b.jsp;jsessionid=B2"],
        ["wiki/Paris,_Texas", "wiki/Washington,_D.C."],
        ["wiki/A,B", "wiki/C,D", "plain"],
        ["@48.1,11.5,9z", "@40.7,-74.0,9z"],
        ["?from=http://b.test/,http://c.test/"],
    ],
)
def test_urls_with_separators_in_a_list_stay_whole(header, paths):
    urls = [A + path for path in paths]
    assert read(saved(header + "\n".join(urls))) == urls


@pytest.mark.parametrize(
    ("content", "urls"),
    [
        (f"url,n\n{A}x,1\n{B}y,2", [A + "x", B + "y"]),
        (f"{A}x,Acme\n{B}y,Bolt", [A + "x", B + "y"]),
        (f"{A}x\t1\n{B}y\t2", [A + "x", B + "y"]),
        (f"{A}x,1.0E+01,\n{B}y,2,", [A + "x", B + "y"]),
        (f'url;n\n"{A}x,y;z";1,5', [A + "x,y;z"]),
        (f'"url"|"name"\n"{A}"|"Acme, Inc."', [A]),
        (f"{A}x 1\n{B}y 2", [A + "x", B + "y"]),
        (f"n,url\n1,{A}x,y\n2,{B}z,w", [A + "x,y", B + "z,w"]),
        (f'"{A}x,y",1\n{B},2', [A + "x,y", B]),
    ],
)
def test_a_url_in_a_table_ends_with_its_cell(content, urls):
    assert read(saved(content)) == urls


@pytest.mark.parametrize(
    ("content", "results"),
    [
        ("a.test\n\nnot a url\nb.test", [A, 3, B]),
        ("http://[x\na.test", [1, A]),
        (f"a.test\nhttp://c.test:0/\n{B}{'x' * 40_000}", [A, 2, 3]),
        ("ann@a.test\na.test", [1, A]),
        ("a.test\nfoo\0bar\nb.test", [A, 2, B]),
        ("a.test\nc.test,d.test\nb.test", [A, 2, B]),
        ("a.test\n" + "x" * 200_000 + "\nb.test\n?", [A, 2, B, 4]),
        ("name,url\nAcme,n/a\nBolt,b.test\nCog,", [2, B, 4]),
        ("1,\n2,b.test", [1, B]),
        ('"x\ny",a.test\nz,?\nw,b.test', [A, 3, B]),
        ("a.test\nhttp://пример.рф/".encode("cp1251"), [A, 2]),
        ("é,a.test\n".encode("cp1252") + "x,bücher.de\nx,b.test".encode(), [A, 2, B]),
    ],
    ids=range(12),
)
def test_a_bad_line_is_reported_with_its_number_and_the_rest_go_on(content, results):
    assert read(saved(content)) == results


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no usable seed"),
        ("# only\n\n", "no usable seed"),
        ("rank,name\n1,Acme Inc.\n2,J.Smith", "no usable seed"),
        ("htp://a.test", "line 1: only http"),
        ("a.test,b.test\nc.test,d.test", r"two columns of URLs \(1 and 2\)"),
        (f"from,n,to\n{A},1,{B}\n{B},2,{A}", r"two columns of URLs \(1 and 3\)"),
        (f"{A},{B}\n{B}x,{A}y", "two columns"),
        (f"{A} {B}", "two columns"),
        (random.Random(1).randbytes(2000), "binary"),
        (b"\x1f\x8b\x08junk", "gzip data is damaged"),
    ],
    ids=range(10),
)
def test_an_unusable_file_is_refused_with_the_cause_before_any_seed(content, cause):
    with pytest.raises(CrawlError, match=cause):
        read_seeds(f"a.test {saved(content)}")


@pytest.mark.parametrize(
    "name", ["seeds.txt", "list.csv", "./x", "data/x.tsv.gz", "/no/such", "seeds", "my seeds.txt"]
)
def test_a_missing_file_is_not_taken_for_a_domain(name):
    with pytest.raises(CrawlError, match=f"not found: {name}"):
        read_seeds(name)
    assert seed_files(name) == []


@pytest.mark.parametrize(
    ("value", "cause"),
    [(" ", "no seeds"), (".", "directory"), ("a.test x.csv", "not found"), ("1.5", "no usable")],
)
def test_an_unusable_option_is_refused_with_the_cause(value, cause):
    with pytest.raises(CrawlError, match=cause):
        read_seeds(value)


@pytest.mark.parametrize(
    ("value", "results"),
    [
        (f"a.test\n {B}", [A, B]),
        ("a.test,b.test", [A, B]),
        ("a.test, b.test", [A, B]),
        (f"{A},{B}", [A, B]),
        (f"{A}x,y.org", [f"{A}x,y.org"]),
        ("a.test http://[x b.test", [A, 2, B]),
        ("example.zip example.org/a.txt", ["https://example.zip/", "https://example.org/a.txt"]),
    ],
)
def test_words_are_seeds(value, results):
    assert read(value) == results


def test_files_and_words_mix_and_paths_may_hold_spaces():
    name = saved("b.test", "my seeds.txt")
    assert read(name) == [B]
    assert read(f"a.test {name} a.test") == [A, B, A]
    assert seed_files(f"a.test {name}") == [Path(name)]


def test_a_folder_named_after_a_site_does_not_hide_the_site():
    Path("a.test").mkdir()
    assert read("a.test") == [A]


@pytest.mark.parametrize(
    "line", ["http://ann:hunter2@[x", "http://ann:hunter2,x@a.test", "bad..test,ann,hunter2"]
)
def test_no_message_holds_a_password(line):
    table = saved(f"url,user,password\na.test,bob,x\n{line}\nb.test,bob,x")
    [bad] = [item for item in read_seeds(table) if isinstance(item, BadLine)]
    assert "hunter2" not in repr(bad)
    with pytest.raises(CrawlError) as error:
        read_seeds("http://ann:hunter2@[x")
    assert "hunter2" not in str(error.value)


def test_memory_does_not_grow_with_the_file():
    seeds = read_seeds(saved("".join(f"{n},site{n}.test\n" for n in range(20_000))))
    tracemalloc.start()
    count = sum(1 for _ in seeds)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 20_000
    assert peak < 300_000


def random_table(rng):
    """A table as a spreadsheet would save it, and the seeds in it."""
    others = {
        "rank": ["1", "22", "1.5", "1,5"],
        "name": ["Acme Inc.", "J.Smith", 'The "Best", Ltd; Co', "Müller\nGmbH", ""],
        "contact": ["ann@example.org", ""],
    }
    columns = [*rng.sample(sorted(others), rng.randint(0, 3)), "url"]
    rng.shuffle(columns)
    forms = ["s{}.test", "www.s{}.org/a", "http://s{}.test/", "https://s{}.test/a,b;c?d=1"]
    written = [rng.choice(forms).format(n) for n in range(rng.randint(1, 12))]
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter=rng.choice(",;\t|"), quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    )
    writer.writerows(rng.choice([[], [["My sites"], []]]))
    writer.writerow(columns)
    for seed in written:
        writer.writerow(seed if name == "url" else rng.choice(others[name]) for name in columns)
    content = text.getvalue().replace("\r\n", rng.choice(["\n", "\r", "\r\n"]))
    encoded = content.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return rng.choice([encoded, gzip.compress(encoded)]), read(" ".join(written))


def test_any_saved_table_gives_the_seeds_of_its_url_column():
    rng = random.Random(2)
    for _ in range(300):
        content, urls = random_table(rng)
        assert read(saved(content)) == urls, content
