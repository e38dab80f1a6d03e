"""Server settings that could lose a crawl."""

from collections.abc import Iterator

from redis.exceptions import ResponseError

from webcrawl.store.redis.servers import Server, Servers

_CRASH = "so a crash of it can lose or double pages"


def risks(servers: Servers) -> list[str]:
    with servers.explained():
        found = dict.fromkeys(risk for server in servers.masters() for risk in _risks_of(server))
    return [f"The store at {servers.address.server} {risk}." for risk in found]


def _risks_of(server: Server) -> Iterator[str]:
    if server.is_kvrocks:
        if _setting(server, "rocksdb.write_options.disable_wal") == "yes":
            yield f"keeps no log, {_CRASH}: set rocksdb.write_options.disable_wal no"
        if _setting(server, "rocksdb.write_options.sync") == "no":
            yield (
                "does not sync each write, so a crash of its machine can lose or double pages: "
                "set rocksdb.write_options.sync yes"
            )
        return
    # Hosted servers often hide CONFIG, but not INFO.
    lines = (server.ask("INFO", "memory") + server.ask("INFO", "persistence")).decode().splitlines()
    info = dict(line.split(":", 1) for line in lines if ":" in line)
    policy = info.get("maxmemory_policy", "")
    if policy.startswith("allkeys") and info.get("maxmemory") != "0":
        yield (
            f"evicts keys when full ({policy}), which destroys a crawl: "
            "set maxmemory-policy noeviction"
        )
    if info.get("aof_enabled") == "0":
        yield f"keeps no log, {_CRASH}: set appendonly yes and appendfsync always"
    elif (sync := _setting(server, "appendfsync")) is None:
        yield "hides its settings: make sure that it has appendfsync always"
    elif sync != "always":
        yield f"has appendfsync {sync}, {_CRASH}: set appendfsync always"


def _setting(server: Server, name: str) -> str | None:
    try:
        answer = server.ask("CONFIG", "GET", name)
    except ResponseError:
        return None
    return str(answer[1].decode()) if answer else None
