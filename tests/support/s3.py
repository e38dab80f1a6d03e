"""SeaweedFS's S3 service, started on loopback."""

import json
import os
import secrets
import subprocess

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.crawls import Output, wait_until
from tests.support.servers import free_port, require
from tests.support.web import new_host

BUCKET = "crawls"
_KEY, _SECRET = "dummy", "dummy-secret"


def aws_environment(endpoint):
    """With these, boto3 asks nobody else and reads none of the user's files."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_ACCESS_KEY_ID": _KEY,
        "AWS_SECRET_ACCESS_KEY": _SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


class S3:
    def __init__(self, folder):
        host, ports = new_host(), set()
        while len(ports) < 8:
            ports.add(free_port(host))
        credentials = [{"accessKey": _KEY, "secretKey": _SECRET}]
        identity = {"name": "tests", "credentials": credentials, "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        flags = {"ip": host, "ip.bind": host, "dir": folder, "master.telemetry": "false"}
        for service in ("master", "volume", "filer", "s3"):
            flags |= {f"{service}.port": ports.pop(), f"{service}.port.grpc": ports.pop()}
        flags |= {"s3": "true", "s3.config": folder / "s3.json", "s3.port.iceberg": 0}
        flags |= {"master.volumeSizeLimitMB": 64, "volume.max": 32, "volume.minFreeSpace": "10MiB"}
        self._command = [require("weed"), "server", *(f"-{n}={v}" for n, v in flags.items())]
        self._folder = folder
        self.endpoint = f"http://{host}:{flags['s3.port']}"
        self.env = aws_environment(self.endpoint)

    def start(self):
        log = self._folder / "server.log"
        with log.open("ab") as file:
            self.process = subprocess.Popen(
                self._command, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )
        with pytest.MonkeyPatch.context() as patch:
            self.set_environment(patch)
            config = Config(retries={"total_max_attempts": 1}, read_timeout=10)
            self.client = boto3.Session().client("s3", config=config)

        def is_up():
            assert self.process.poll() is None, log.read_text()
            try:
                if not self.client.list_buckets().get("Buckets"):
                    self.client.create_bucket(Bucket=BUCKET)
                return self.client.put_object(Bucket=BUCKET, Key="probe", Body=b"x" * 4096)
            except (BotoCoreError, ClientError):
                return False

        wait_until(is_up, 120)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def set_environment(self, monkeypatch):
        for name, value in self.env.items():
            monkeypatch.setenv(name, value)

    def new_url(self):
        return f"s3://{BUCKET}/{secrets.token_hex(4)}"

    def names(self, url):
        prefix = url.removeprefix(f"s3://{BUCKET}/") + "/"
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=prefix)
        keys = (found["Key"] for page in pages for found in page.get("Contents", []))
        return sorted(key.removeprefix(prefix) for key in keys)

    def download(self, url, folder):
        """Everything under the URL, as an Output."""
        for name in self.names(url):
            key = f"{url.removeprefix(f's3://{BUCKET}/')}/{name}"
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(
                self.client.get_object(Bucket=BUCKET, Key=key)["Body"].read()
            )
        return Output(folder)


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """Shared, as it is slow to start: each test takes a `new_url`."""
    server = S3(tmp_path_factory.mktemp("s3"))
    try:
        server.start()
        yield server
    finally:
        server.kill()
