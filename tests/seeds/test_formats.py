import bz2
import gzip
import io
import json
import lzma
import os
import subprocess
import sys
import tarfile
import tracemalloc
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from webcrawl.extract.codings import zstd
from webcrawl.model import CrawlError
from webcrawl.seeds import reader
from webcrawl.seeds.reader import Seed, count_entries, read_seeds

A, B, C = "https://a.test/x", "https://b.test/y?p=1&q=2", "https://c.test/"
B_XML = B.replace("&", "&amp;")
TABLE = f"1,{A}\n2,{B}\n".encode()
RECORDS = [{"url": A}, {"url": B}]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        if isinstance(content, list | dict):
            content = json.dumps(content)
        path = tmp_path / "seeds"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return save


def read(value):
    """Each seed's URL, and each bad line's number."""
    return [item.url if isinstance(item, Seed) else item.number for item in read_seeds(value)]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def encrypted(archive):
    flags = archive.index(b"PK\x01\x02") + 8
    return archive[:flags] + b"\x01" + archive[flags + 1 :]


def tarred(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def parquet(rows):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), buffer)
    return buffer.getvalue()


def json_lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def sitemap(*urls):
    return f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"


BOOKMARKS = f"""<!DOCTYPE NETSCAPE-Bookmark-file-1>
<TITLE>Bookmarks</TITLE>
<DL><p>
<DT><A HREF="{A}" ICON_URI="{C}">c.test</A>
<DT><H3>Folder</H3><DL><p><DT><A HREF="place:sort=8">Recent</A><DT><A HREF="{B}">B</A></DL><p>
</DL>"""
OPML = f"""<?xml version="1.0"?><opml><head><title/></head><body><outline text="News">
<outline xmlUrl="{C}" htmlUrl="{A}"/><outline xmlUrl="{B_XML}"/></outline></body></opml>"""

READ = {
    "bzip2": bz2.compress(TABLE),
    "xz": lzma.compress(TABLE),
    "zstd": zstd.compress(TABLE),
    "ZIP": zipped({"d/": "", "d/top.csv": TABLE, "__MACOSX/d/x": "", ".x": "", "README.md": C}),
    "tar.gz": gzip.compress(tarred({"./top.csv": TABLE, "./._top.csv": b"", "LICENSE": b""})),
    "layers": gzip.compress(zipped({"x": lzma.compress(json.dumps(RECORDS).encode())})),
    "workbook": workbook(
        notes=[[f"Taken from {C}"]],
        sites=[["Sites"], [], ["n", "name", "url"], [1, 'A\t"x', A], ["#2", "B\nLtd", B]],
    ),
    "zipped workbook": zipped({"a.xlsx": workbook(sites=[[None, A], [None, B]])}),
    "Parquet": parquet([{"n": 1, "url": url, "icon": C} for url in (A, B)]),
    "nested Parquet": parquet([{"site": {"home": url}} for url in (A, B)]),
    "array": [A, B],
    "array in UTF-16": json.dumps([A, B], indent=1).encode("utf-16"),
    "array under a comment": f"// mine\n{json.dumps([A, B])}",
    "records": [
        {"owner": {"url": C}, "URL": url, "tags": [{"url": C}], "icon": C} for url in (A, B)
    ],
    "only field": [{"name": "Booking.com", "website": A}, {"name": "Bolt", "website": B}],
    "wrapper": {"url": C, "next": C, "data": {"items": RECORDS}},
    "wrapped array": {"source": C, "list": [A, B]},
    "rows": [[1, A, "x"], [2, B, "y"]],
    "JSON Lines": json_lines(*({"url": url, "links": [C]} for url in (A, B))),
    "lines of strings": json_lines(A, B).replace("/", "\\/"),
    "CDXJ": f'!meta 0 {{}}\ntest,a)/x 2024 {{"url": "{A}"}}\ntest,b)/y 2024 {{"url": "{B}"}}',
    "Chrome": {
        "roots": {
            "bookmark_bar": {"children": [{"children": [{"name": "c.test", "url": A}]}]},
            "other": {"children": [{"url": B}, {"children": []}]},
        }
    },
    "Firefox": {"children": [{"uri": A, "iconUri": C}, {}, {"children": [{"uri": B}]}]},
    "tree": [{"url": A, "pages": [{"pages": [{"url": B}]}]}],
    "HAR": {
        "log": {
            "pages": [{"id": "page_1", "title": C}],
            "entries": [
                {"_initiator": {"url": C}, "request": record, "serverIPAddress": "10.0.0.1"}
                for record in RECORDS
            ],
        }
    },
    "sitemap": sitemap(A, B),
    "sitemap as a browser shows it": f"This XML file has no style.\n{sitemap(A, B)}<!-- 1 s -->",
    "index": sitemap(A, B_XML).replace("urlset", "sitemapindex").replace("url>", "sitemap>"),
    "RSS": f"<rss><link>{C}</link><item><link>{A}</link></item><item><guid>{B}</guid></item></rss>",
    "Atom": f'<feed><entry><link href="{A}"/></entry><entry><link href="{B_XML}"/></entry></feed>',
    "bookmarks": BOOKMARKS,
    "page": f"""<html><script>'<a href="{C}">'</script><a href="c.md"><a href=" {A}#top">
        <img src="{C}"><a href="javascript:f"><!-- <a href="{C}"> --><a href='{B_XML}'></html>""",
    "OPML": OPML,
    "XBEL": f'<xbel><title/><bookmark href="{A}"/><bookmark href="{B_XML}"/></xbel>',
    "angle brackets": f"<{A}>\n<{B}>",
    "title in brackets": f"[My sites, 2024]\n{A}\n{B}",
    "YAML": f'---\nseeds:\n  - {A}\n  - "{B}"',
    "Markdown": f"# Sites\nSome prose.\n- [Top](#top)\n- [c.test is]({A}) - ![i]({C})\n* {B} too",
    "described items": f"- {A}, the first\n# - {C}\n- {B} # was {C}",
    "Markdown links": f'[A]({A} "title")\n[B [2]](<{B}>)',
    "Markdown table": f"| n | site |\n|---|---|\n| 1 | [A b]({A}) |\n| 2 | [B]({B}) |",
    "Markdown in a cell": f"url,note\n{A},[see]({C})\n{B},",
}


@pytest.mark.parametrize("content", READ.values(), ids=READ)
def test_each_format_gives_its_seeds(saved, content):
    assert read(saved(content)) == [A, B]


PARTLY_GOOD = {
    "IPv6 first": (f"[::1]:8080\n{A}", ["https://[::1]:8080/", A]),
    "lone record": ({"url": A, "icon": C}, [A]),
    "JSON Lines": (json_lines({"url": A}, {"n": 1}, {"url": None}, {"url": B}), [A, 2, 3, B]),
    "array": (json.dumps([A, 5, "javascript:go()", {}, B], indent=1), [A, 3, 4, 5, B]),
    "Parquet": (parquet([{"url": A}, {"url": None}]), [A, 2]),
    "workbook": (workbook(s=[[], [], [1, A], [2, "n/a"]]), [A, 4]),
    "sitemap": (sitemap(A, "c.md", ""), [A, 2, 3]),
    "Markdown": (f"- [A]({A}_(b))\n- [B]({B}", [f"{A}_(b)", 2]),
}


@pytest.mark.parametrize(("content", "results"), PARTLY_GOOD.values(), ids=PARTLY_GOOD)
def test_each_entry_is_counted_and_gives_a_seed_or_a_bad_line(saved, content, results):
    name = saved(content)
    assert read(name) == results
    assert count_entries(Path(name)) == len(results)


REFUSED = {
    "cut gzip": (gzip.compress(TABLE * 9000)[:-8], "gzip data is damaged or cut"),
    "cut bzip2": (bz2.compress(TABLE)[:-4], "bzip2 data"),
    "cut xz": (lzma.compress(TABLE)[:-4], "xz data"),
    "damaged second bzip2": (bz2.compress(TABLE) + bz2.compress(TABLE)[1:], "bzip2 data"),
    "damaged second xz": (lzma.compress(TABLE) + b"?" + lzma.compress(TABLE)[1:], "xz data"),
    "cut zstd": (zstd.compress(TABLE)[:-4], "zstd data"),
    "cut ZIP": (zipped({"a": TABLE})[:-30], "ZIP data"),
    "altered ZIP": (zipped({"a": TABLE * 9000}).replace(b"a.test", b"z.test", 1), "ZIP data"),
    "cut tar": (tarred({"a": TABLE, "b": TABLE})[:1100], "tar data"),
    "cut tar.gz": (gzip.compress(tarred({"a": TABLE}))[:-4], "gzip or tar data"),
    "encrypted ZIP": (encrypted(zipped({"a": TABLE})), "encrypted"),
    "empty ZIP": (zipped({}), "no file"),
    "two members": (zipped({"a.csv": TABLE, "b\n.csv": TABLE}), r"files \(a.csv, b\\n.csv\)"),
    "docx": (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "office document"),
    "damaged workbook": (zipped({"xl/workbook.xml": "a.test"}), "damaged"),
    "two sheets": (workbook(one=[[A]], two=[[B]]), r"sheets of URLs \(one, two\)"),
    "two columns": (workbook(s=[[A, B], [B, C]]), "two columns"),
    "no sheet": (workbook(s=[["Acme"]]), "no usable seed"),
    "cut Parquet": (parquet(RECORDS)[:-9], "Parquet data"),
    "cut JSON": (json.dumps([A, B])[:-1], "cut JSON"),
    "cut JSON Lines": (json_lines(*RECORDS)[:-4], "cut JSON: line 2"),
    "Python list": (str([A, B]), "malformed"),
    "unquoted list": (f"[{A},{B}]", "malformed"),
    "assigned list": (f"urls = {[C, A, B]}", "in brackets|two columns"),
    "YAML in brackets": (f"urls: [{A}]\nmore: {B}", "in brackets"),
    "JSON under a title": (f"Export\n{json.dumps([A, B])}", "in brackets|two columns"),
    "JSONP": (f"f({json.dumps({'u': [A, B]})});", "in brackets|two columns"),
    "deep JSON": ("[" * 100_000, "nested"),
    "empty JSON": ("[]", "no usable seed"),
    "two fields": ([{"from": A, "to": B}], r"fields of URLs \(from, to\)"),
    "two lists": ({"a": RECORDS * 500, "b": {"c": RECORDS}}, r"\(a.url, b.c.url\)"),
    "a logo's URL": ([{"website": A, "logo": {"url": B}}], "logo.url, website"),
    "record or wrapper": ({"url": A, "images": [B]}, "images, url"),
    "YAML records": (f"- url: {A}\n  logo: {C}\n- url: {B}", r"\(url, logo\)"),
    "cut sitemap": (sitemap(A, B)[:-9], "cut short"),
    "cut bookmarks": (BOOKMARKS[:-5], "cut short"),
    "cut page": (f'<html><a href="{A}">A</a>', "cut short"),
    "cut OPML": (OPML[:-7], "cut XML"),
    "relative links": ('<p><a href="a.md">a.test</a>', "no absolute link"),
    "other XML": (f'<?xml version="1.0"?><svg><a href="{A}"/></svg>', "<svg>"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_file_that_is_not_understood_is_refused_at_the_call(saved, content, cause):
    with pytest.raises(CrawlError, match=rf"\Aseed file \S+ .*({cause}).*\Z"):
        read_seeds(saved(content))


@pytest.mark.parametrize("change", [lambda name: os.truncate(name, 20_005), os.remove])
def test_a_file_that_changes_while_it_is_read_stops_the_reading(saved, change):
    name = saved(f"{A}\n" * 5000)
    seeds = read_seeds(name)
    urls = {next(seeds).url}
    change(name)
    with pytest.raises(CrawlError, match="seed file"):
        urls.update(seed.url for seed in seeds)
    assert urls == {A}


def test_a_file_is_checked_again_only_when_it_has_changed(saved, monkeypatch):
    name = saved(f"{A}\n\n{B}")
    assert count_entries(Path(name)) == 2
    with monkeypatch.context() as patch:
        patch.setattr(reader, "check_content", None)
        assert read(name) == [A, B]
    assert read(saved([A])) == [A]


@pytest.mark.parametrize("write", [list, lambda urls: sitemap(*urls)], ids=["JSON", "sitemap"])
def test_one_huge_line_is_not_held_in_memory(saved, write):
    read(saved(write([A])))  # for the imports
    name = saved(write([f"{A}{'x' * 1000}"] * 3000))
    tracemalloc.start()
    count = sum(1 for _ in read_seeds(name))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 3000
    assert peak < 1_500_000


def test_a_plain_list_loads_no_other_parser(saved):
    code = (
        "import sys; from webcrawl.seeds.reader import read_seeds; list(read_seeds(sys.argv[1]));"
        "assert not {'ijson', 'pyarrow', 'python_calamine'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, saved(TABLE)], check=True)
