"""Redis, Redis Cluster and Kvrocks, started on loopback for a test.

with run_redis(folder, password="secret") as server:
    crawl(seed, store=server.url)
"""

import subprocess
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

import pytest
import redis

from tests.support.crawls import wait_until
from tests.support.servers import free_port, require
from tests.support.web import new_host

_SLOTS = 16384


class Server:
    """One process. After `kill`, `start` brings it back on the same data and port."""

    def __init__(self, folder, password=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.password = folder, password
        self.host = new_host()
        self.port = free_port(self.host)
        self.ca_file = None
        self.command = []
        self._process = None

    @property
    def url(self):
        login = f":{quote(self.password, safe='')}@" if self.password else ""
        address = f"{login}{self.host}:{self.port}"
        if self.ca_file:
            return f"rediss://{address}?ssl_ca_certs={quote(str(self.ca_file))}"
        return f"redis://{address}"

    @property
    def pid(self):
        return self._process.pid

    def client(self):
        return redis.Redis.from_url(self.url, protocol=2, socket_timeout=30)

    def start(self):
        log = self.folder / "server.log"
        with log.open("ab") as file:
            self._process = subprocess.Popen(
                list(map(str, self.command)), stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )

        def is_up():
            assert self._process.poll() is None, log.read_text()
            try:
                with self.client() as client:
                    return client.ping()
            except redis.ConnectionError:
                return False

        wait_until(is_up)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()


class Cluster:
    def __init__(self, nodes):
        self.nodes = nodes
        self.url = nodes[0].url.replace("://", "+cluster://")

    def client(self):
        return redis.RedisCluster.from_url(self.nodes[0].url, protocol=2)

    def start(self):
        for node in self.nodes:
            node.start()
        self.wait_until_whole()

    def kill(self):
        for node in self.nodes:
            node.kill()

    def wait_until_whole(self):
        for node in self.nodes:
            with node.client() as client:
                wait_until(lambda: client.cluster("info")["cluster_state"] == "ok")


@contextmanager
def _running(server):
    try:
        server.start()
        yield server
    finally:
        server.kill()


@contextmanager
def run_redis(folder, *, password=None, ca=None, **settings):
    """With `ca`, the fixture, it speaks only TLS. `settings` are those of redis.conf, such as
    `maxmemory="4mb"`; `appendfsync` is `always` unless given."""
    server = Server(folder, password)
    given = {"bind": server.host, "port": server.port, "dir": folder, "protected_mode": "no"}
    given |= {"save": "", "appendonly": "yes", "appendfsync": "always"}
    if password:
        given["requirepass"] = password
    if ca:
        server.ca_file, pem = folder / "ca.pem", folder / "server.pem"
        ca.cert_pem.write_to_path(server.ca_file)
        ca.issue_cert(server.host).private_key_and_cert_chain_pem.write_to_path(pem)
        given |= {"port": 0, "tls_port": server.port, "tls_auth_clients": "no"}
        given |= {"tls_cert_file": pem, "tls_key_file": pem}
    if settings.get("cluster_enabled"):
        given |= {"cluster_port": free_port(server.host), "cluster_announce_ip": server.host}
    server.settings = given | settings
    server.command = [require("redis-server")]
    for name, value in server.settings.items():
        server.command += [f"--{name.replace('_', '-')}", value]
    with _running(server):
        yield server


@contextmanager
def run_cluster(folder, masters=3, **settings):
    """Each master is started by `run_redis` with these settings."""
    with ExitStack() as stack:
        nodes = [
            stack.enter_context(run_redis(folder / str(n), cluster_enabled="yes", **settings))
            for n in range(masters)
        ]
        for number, node in enumerate(nodes):
            first, end = (_SLOTS * n // len(nodes) for n in (number, number + 1))
            with node.client() as client:
                client.execute_command("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
                client.execute_command("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for number, node in enumerate(nodes):
            with node.client() as client:
                for other in nodes[:number]:
                    bus = other.settings["cluster_port"]
                    client.execute_command("CLUSTER", "MEET", other.host, other.port, bus)
        cluster = Cluster(nodes)
        cluster.wait_until_whole()
        yield cluster


@contextmanager
def run_replica(folder, cluster, master):
    """A replica of one master, from when it has caught up and every master would vote for it."""
    with (
        run_redis(folder, cluster_enabled="yes") as replica,
        replica.client() as client,
        master.client() as masters_client,
    ):
        master_id = masters_client.cluster("myid").decode()
        masters_client.config_set("repl-diskless-sync-delay", 0)
        for node in cluster.nodes:
            client.cluster("meet", node.host, node.port, node.settings["cluster_port"])
        wait_until(lambda: master_id in [n["node_id"] for n in client.cluster("nodes").values()])
        client.cluster("replicate", master_id)
        wait_until(lambda: client.info("replication").get("master_link_status") == "up")
        for node in cluster.nodes:
            with node.client() as voter:
                wait_until(lambda: voter.cluster("replicas", master_id))
        yield replica


@contextmanager
def run_kvrocks(folder, *, password=None, sync=True, hidden=()):
    """`hidden` names commands to take away."""
    server = Server(folder, password)
    lines = [f"bind {server.host}", f"port {server.port}", f"dir {folder}", "workers 2"]
    lines += ["log-dir stdout"]
    lines += [f"rocksdb.write_options.sync {'yes' if sync else 'no'}"]
    lines += [f"requirepass {password}"] if password else []
    lines += [f"rename-command {command} hidden-{command}" for command in hidden]
    (folder / "kvrocks.conf").write_text("\n".join(lines) + "\n")
    server.command = [require("kvrocks"), "-c", folder / "kvrocks.conf"]
    with _running(server):
        yield server


@pytest.fixture
def redis_server(tmp_path):
    with run_redis(tmp_path / "redis") as server:
        yield server


@pytest.fixture
def redis_cluster(tmp_path):
    with run_cluster(tmp_path / "cluster") as cluster:
        yield cluster


@pytest.fixture
def kvrocks(tmp_path):
    with run_kvrocks(tmp_path / "kvrocks") as server:
        yield server
