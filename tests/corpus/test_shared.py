"""The commands on another machine than the crawl's, with its state in Redis."""

import json

from tests.support.redis import redis_server
from tests.support.s3 import s3

__all__ = ["redis_server", "s3"]


def test_text_is_remade_from_the_bucket_and_replaced_there(
    web, crawl, redis_server, s3, monkeypatch
):
    s3.set_environment(monkeypatch)
    site, bucket = web.site(), s3.new_url()
    site.page("/", "/a", "/copy", text="One <b>bold</b> word stands in this short sentence.")
    site.page("/copy", text="One <b>bold</b> word stands in this short sentence.")
    site.page("/a")
    crawl(site.url(), store=redis_server.url, upload=bucket, keep_uploaded="off", max_pages=1)
    crawl(text="off", max_pages="none")
    elsewhere = [f"--store={redis_server.url}", "--out=elsewhere"]

    crawl.command("reextract", "--markdown", "--workers=1", *elsewhere).succeeds()
    crawl.command("export", "all.jsonl", *elsewhere).succeeds()

    documents = s3.download(bucket, crawl.folder / "bucket").documents()
    exported = map(json.loads, (crawl.folder / "all.jsonl").read_text().splitlines())
    texts = {document["url"]: document["text"] for document in exported}
    assert sorted(d["url"] for d in documents) == sorted(texts) == [site.url(), site.url("/a")]
    assert "**bold**" in texts[site.url()]
