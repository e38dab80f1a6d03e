"""`upload=s3://...`, against SeaweedFS, and against a stand-in where the bucket must misbehave."""

import asyncio
import hashlib
import signal

import pytest

from tests.support.crawls import wait_until
from tests.support.graphs import tree
from tests.support.s3 import aws_environment
from tests.support.servers import run_nginx
from tests.support.web import Reply
from webcrawl.archive import bucket
from webcrawl.archive.bucket import Bucket, NoSuchObject, open_object, read_object
from webcrawl.archive.uploads import Uploads
from webcrawl.model import CrawlError


@pytest.fixture
def point_at(monkeypatch):
    def point(endpoint):
        for name, value in aws_environment(endpoint).items():
            monkeypatch.setenv(name, value)
        bucket._client.cache_clear()

    yield point
    bucket._client.cache_clear()


def recorded(output):
    store = output.open().store
    try:
        return {file.name: file.uploaded for file in store.files()}
    finally:
        store.close()


@pytest.mark.parametrize("largest_single_put", [1 << 30, 1000])
def test_an_object_is_read_whole_or_in_part(
    s3, point_at, tmp_path, monkeypatch, largest_single_put
):
    point_at(s3.endpoint)
    monkeypatch.setattr(bucket, "_LARGEST_SINGLE_PUT", largest_single_put)
    data, prefix = bytes(range(256)) * 9000, s3.new_url()
    (tmp_path / "file").write_bytes(data)

    url = Bucket(prefix + "/").upload(tmp_path / "file", "warc/a b")

    assert url == f"{prefix}/warc/a b"
    assert read_object(url) == data
    assert read_object(url, 0, 5) == data[:5]
    assert read_object(url, 1000, 7) == data[1000:1007]
    assert read_object(url, len(data) - 3) == data[-3:]
    with open_object(url) as stream:
        assert stream.read(10) + stream.read() == data
    bucket.delete_object(url)
    with pytest.raises(NoSuchObject):
        read_object(url)


@pytest.mark.parametrize("largest_single_put", [1 << 30, 1000])
def test_a_store_that_refuses_checksum_trailers_takes_an_upload(
    s3, ca, point_at, tmp_path, monkeypatch, largest_single_put
):
    """boto3 sends a trailer only over TLS, so nginx stands before the store."""
    config = f"""location / {{
        if ($http_x_amz_trailer) {{ return 501; }}
        proxy_pass {s3.endpoint};
        proxy_set_header Host $http_host;
    }}"""
    monkeypatch.setenv("AWS_CA_BUNDLE", ca.file)
    monkeypatch.delenv("AWS_REQUEST_CHECKSUM_CALCULATION", raising=False)
    monkeypatch.setattr(bucket, "_LARGEST_SINGLE_PUT", largest_single_put)
    data = bytes(range(256)) * 100
    (tmp_path / "file").write_bytes(data)
    with run_nginx(tmp_path / "nginx", ca, config=config) as front:
        point_at(front.origin)
        assert read_object(Bucket(s3.new_url()).upload(tmp_path / "file", "name")) == data

        monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_supported")
        point_at(front.origin)
        with pytest.raises(CrawlError, match="501"):
            Bucket(s3.new_url()).upload(tmp_path / "file", "name")


def test_a_copy_that_differs_is_an_error(web, point_at, tmp_path):
    site = web.site()
    etag = {"ETag": f'"{hashlib.md5(b"wrong").hexdigest()}"'}
    site.fallback = lambda hit: Reply(b"" if hit.method == "PUT" else b"wrong", headers=etag)
    point_at(site.origin)
    (tmp_path / "file").write_bytes(b"right")

    with pytest.raises(CrawlError, match="differs"):
        Bucket("s3://bucket").upload(tmp_path / "file", "name")


def test_files_go_up_during_the_crawl_and_leave_the_disk(web, crawl, s3, tmp_path):
    site, url = web.site(), s3.new_url()
    urls = tree(site, 200)
    options = {"upload": url, "keep_uploaded": "off", "file_size": "3KB", "env": s3.env}
    first = crawl.start(urls[0], delay=0.3, **options)
    wait_until(lambda: s3.names(url))
    assert first.status is None
    first.kill()

    output = crawl(workers=2, delay=0, env=s3.env).output

    assert output.files("warc/*") == output.files("text/*") == []
    s3.download(url, tmp_path / "copy").assert_whole(urls)
    assert recorded(output) == {name: f"{url}/{name}" for name in s3.names(url)}


def test_upload_can_be_set_on_a_running_crawl(web, crawl, s3):
    site, url = web.site(), s3.new_url()
    crawl.start(tree(site)[0], delay=0.1, file_size="3KB", env=s3.env)
    wait_until(site.paths)

    said = crawl.command("set", f"upload={url}").succeeds().stdout

    assert b"only as it starts" not in said
    assert wait_until(lambda: s3.names(url))


def test_an_outage_delays_only_the_upload(web, crawl, s3, tmp_path):
    urls, url, down = tree(web.site(), 20), s3.new_url(), web.site()
    down.stop()

    first = crawl(urls[0], upload=url, env=aws_environment(down.origin))

    first.output.assert_whole(urls)
    assert "Not uploaded yet" in first.log
    assert all(name in first.log and not place for name, place in recorded(first.output).items())

    second = crawl(env=s3.env)

    assert f"Uploaded 3 files to {url}" in second.log
    s3.download(url, tmp_path / "copy").assert_whole(urls)
    second.output.assert_whole(urls)
    assert "ploaded" not in crawl(env=s3.env).log


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_bucket_that_hangs_holds_up_neither_the_crawl_nor_ctrl_c(web, crawl, workers):
    site, silent = web.site(), web.site()
    silent.fallback = Reply(hang=True)
    urls = tree(site, 30)
    options = {"upload": "s3://bucket", "file_size": "3KB", "env": aws_environment(silent.origin)}
    run = crawl.start(urls[0], delay=0.05, workers=workers, **options)
    wait_until(lambda: silent.log and len(site.paths()) == 30 and not run.output.files("*/*.open"))

    run.send(signal.SIGINT).succeeds(15)

    assert "Not uploaded yet" in run.log
    assert "Saved 30 pages" in run.log
    run.output.assert_whole(urls)


def test_two_processes_never_send_the_same_file_nor_a_damaged_one(web, crawl, s3, point_at):
    output = crawl(web.site().page("/")).output
    point_at(s3.endpoint)
    store, target = output.open().store, Bucket(s3.new_url())
    one, other = Uploads(output.folder, store), Uploads(output.folder, store)
    name, damaged, _ = one.waiting(keep=True)
    other.waiting(keep=True)
    (output.folder / damaged).write_bytes(b"cut")

    async def both():
        return await asyncio.gather(*(u.send(name, target, keep=True) for u in (one, other)))

    assert asyncio.run(both()) == [True, False]
    assert asyncio.run(other.send(name, target, keep=True))
    assert (one.uploaded, other.uploaded) == (1, 0)
    with pytest.raises(CrawlError, match="has 3 bytes"):
        asyncio.run(one.send(damaged, target, keep=False))
    assert s3.names(target.url) == [name]
    store.close()
