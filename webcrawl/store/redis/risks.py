"""Finds the Redis or Kvrocks settings that could lose a crawl, to warn of them at its start."""

from collections.abc import Iterator

from webcrawl.store.redis.servers import SYNC, Server, Servers

_CRASH = "so a crash of it can lose or double pages"


def risks(servers: Servers) -> list[str]:
    with servers.explained():
        found = dict.fromkeys(risk for server in servers.masters() for risk in _risks_of(server))
    return [f"The store at {servers.address.server} {risk}." for risk in found]


def _risks_of(server: Server) -> Iterator[str]:
    if server.is_kvrocks:
        if server.setting("rocksdb.write_options.disable_wal") == "yes":
            yield f"keeps no log, {_CRASH}: set rocksdb.write_options.disable_wal no"
        if server.setting(SYNC) == "no":
            crash = "so a crash of its machine can lose or double pages"
            yield f"does not sync each write, {crash}: set {SYNC} yes"
        return
    # Hosted servers often hide CONFIG, and some users may not run INFO, so either will do.
    info = server.info("memory") | server.info("persistence")
    policy = info.get("maxmemory_policy") or server.setting("maxmemory-policy") or ""
    if policy.startswith("allkeys") and info.get("maxmemory", server.setting("maxmemory")) != "0":
        yield (
            f"evicts keys when full ({policy}), which destroys a crawl: "
            "set maxmemory-policy noeviction"
        )
    if info.get("aof_enabled") == "0" or server.setting("appendonly") == "no":
        yield f"keeps no log, {_CRASH}: set appendonly yes and appendfsync always"
    elif (sync := server.setting("appendfsync")) is None:
        yield "hides its settings: make sure that it has appendfsync always"
    elif sync != "always":
        yield f"has appendfsync {sync}, {_CRASH}: set appendfsync always"
