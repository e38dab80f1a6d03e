"""Connections to one server or a cluster's masters. A list of calls takes one round trip.

The client's own pipelines are not used: they send a call again when its answer is lost, and a
worker must learn of a lost answer.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha1
from typing import Any

from redis import Connection, SSLConnection
from redis.exceptions import MovedError, NoScriptError, RedisError, ResponseError

from webcrawl.model import CrawlError
from webcrawl.store.address import RedisAddress
from webcrawl.store.redis.errors import explain

Node = tuple[str, int]
Command = tuple[bytes | str, ...]

SYNC = "rocksdb.write_options.sync"  # a setting that only Kvrocks has
_TIMEOUT_SECONDS = 5.0
_IDLE_SECONDS = 5.0
_MOST_REDIRECTS = 3


class Server:
    """The connection to one Redis or Kvrocks server, with the store's script loaded on it."""

    def __init__(self, address: RedisAddress, node: Node, script: str) -> None:
        timeout = float(address.parameters.get("socket_timeout", _TIMEOUT_SECONDS))
        settings: dict[str, Any] = {
            "db": int(address.parameters.get("db", 0)),
            "username": address.username or None,
            "password": address.password or None,
            "socket_timeout": timeout,
            "socket_connect_timeout": timeout,
            "protocol": 2,
        }
        if address.has_tls:
            settings |= address.tls_files | {"ssl_check_hostname": True}
        kind: Any = SSLConnection if address.has_tls else Connection
        self._connection = kind(host=node[0], port=node[1], **settings)
        self._script = script
        self._used_at: float | None = None
        self.is_kvrocks = False

    def ask(self, *command: bytes | str) -> Any:
        self._connection.send_command(*command)
        return self._connection.read_response()

    def info(self, section: str) -> dict[str, str]:
        """The fields of a section of INFO, or none if this user may not run it."""
        try:
            lines = self.ask("INFO", section).decode().splitlines()
        except ResponseError:
            return {}
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def setting(self, name: str) -> str | None:
        """None if the server has no such setting, or this user may not run CONFIG."""
        try:
            answer = self.ask("CONFIG", "GET", name)
        except ResponseError:
            return None
        return str(answer[1].decode()) if answer else None

    def prepare(self) -> None:
        now = time.monotonic()
        if self._used_at is None or (now - self._used_at > _IDLE_SECONDS and self._has_hung_up()):
            self.close()
            self.is_kvrocks = "kvrocks_version" in self.info("server") or bool(self.setting(SYNC))
            self.ask("SCRIPT", "LOAD", self._script)
        self._used_at = now

    def send(self, commands: list[Command]) -> None:
        self.prepare()
        if self.is_kvrocks:  # only a transaction makes a script's writes reach its disk as one
            commands = [("MULTI",), *commands, ("EXEC",)]
        self._connection.send_packed_command(self._connection.pack_commands(commands))

    def receive(self, count: int) -> list[Any]:
        """The replies to the commands sent. A command that failed has its error in its place."""
        if not self.is_kvrocks:
            return [self._reply() for _ in range(count)]
        *queued, replies = [self._reply() for _ in range(count + 2)]
        for reply in (*queued, replies):
            if isinstance(reply, ResponseError):
                raise reply
        return list(replies)

    def close(self) -> None:
        self._used_at = None
        self._connection.disconnect()

    def _reply(self) -> Any:
        try:
            return self._connection.read_response()
        except ResponseError as error:
            return error

    def _has_hung_up(self) -> bool:
        try:
            return bool(self._connection.can_read())
        except RedisError:
            return True


class Servers:
    """Routes each command to the server that owns its slot, and follows a cluster's changes."""

    def __init__(self, address: RedisAddress, script: str) -> None:
        self.address = address
        self.script_id = sha1(script.encode(), usedforsecurity=False).hexdigest().encode()
        self._script = script
        self._known: dict[Node, Server] = {}
        self._first = self._server((address.host, address.port))
        self._ranges: list[tuple[int, int, Server]] = []
        self._lock = threading.Lock()

    def run(self, calls: Sequence[tuple[int, Command]]) -> list[Any]:
        """Each call is a slot and a command. Those for one server run in order."""
        replies: list[Any] = [None] * len(calls)
        with self.explained():
            waiting: Sequence[int] = range(len(calls))
            for _ in range(_MOST_REDIRECTS):
                if not (waiting := self._exchange(calls, waiting, replies)):
                    break
                self.close()
            for reply in replies:
                if isinstance(reply, ResponseError):
                    raise reply
        return replies

    def masters(self) -> list[Server]:
        """Every master, connected. Call this, and use them, inside `explained`."""
        self._owner(0)
        masters = list(dict.fromkeys(server for _, _, server in self._ranges)) or [self._first]
        for server in masters:
            server.prepare()
        return masters

    def close(self) -> None:
        self._ranges = []
        for server in self._known.values():
            server.close()

    @contextmanager
    def explained(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except BaseException as error:
                self.close()  # answers may still be on their way
                if isinstance(error, RedisError | OSError):
                    raise explain(error, self.address) from None
                raise

    def _exchange(
        self, calls: Sequence[tuple[int, Command]], places: Sequence[int], replies: list[Any]
    ) -> list[int]:
        """Returns the places of the calls that did not run, and will after a new connection."""
        by_server = defaultdict(list)
        for place in places:
            by_server[self._owner(calls[place][0])].append(place)
        for server, its_places in by_server.items():
            server.send([calls[place][1] for place in its_places])
        again = []
        for server, its_places in by_server.items():
            answers = server.receive(len(its_places))
            lost_script = all(isinstance(answer, NoScriptError) for answer in answers)
            for place, answer in zip(its_places, answers, strict=True):
                replies[place] = answer
                if lost_script or (self.address.is_cluster and isinstance(answer, MovedError)):
                    again.append(place)
        return again

    def _server(self, node: Node) -> Server:
        if node not in self._known:
            self._known[node] = Server(self.address, node, self._script)
        return self._known[node]

    def _owner(self, slot: int) -> Server:
        if self.address.is_cluster and not self._ranges:
            self._read_slots()
        for first, last, server in self._ranges:
            if first <= slot <= last:
                return server
        return self._first

    def _read_slots(self) -> None:
        known = list(self._known.items())
        for node, server in known:
            try:
                ranges = server.ask("CLUSTER", "SLOTS")
            except RedisError as error:
                if "cluster support disabled" in str(error) or "not enabled" in str(error):
                    raise CrawlError(
                        f"Redis at {self.address.server} is not a cluster: use redis://"
                    ) from None
                self._known[node] = self._known.pop(node)  # ask this node last next time
                if server is known[-1][1]:
                    raise
            else:
                for first, last, (host, port, *_), *_ in ranges:
                    master = self._server((host.decode() if host else node[0], port))
                    self._ranges.append((first, last, master))
                return
