"""What a store 20 ms away costs a worker: python -m benchmarks.distance [crawl flags]"""

import asyncio
import multiprocessing
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.fleet import HOSTS, REPLY_SECONDS
from benchmarks.speed import served_web
from benchmarks.webs import EndlessWeb
from tests.support.redis import run_redis

_ROUND_TRIP = 0.02
_WARM_UP, _MEASURED = 10, 20  # seconds


def _relay(listener: socket.socket, host: str, port: int, one_way: float) -> None:
    async def pass_on(reader, writer) -> None:
        while data := await reader.read(1 << 20):
            asyncio.get_running_loop().call_later(one_way, writer.write, data)

    async def connect(reader, writer) -> None:
        far_reader, far_writer = await asyncio.open_connection(host, port)
        await asyncio.gather(pass_on(reader, far_writer), pass_on(far_reader, writer))

    async def serve() -> None:
        await (await asyncio.start_server(connect, sock=listener)).serve_forever()

    asyncio.run(serve())


@contextmanager
def store_at(round_trip: float, folder: Path) -> Iterator[str]:
    with run_redis(folder) as server, socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        args = listener, server.host, server.port, round_trip / 2
        relay = multiprocessing.get_context("fork").Process(target=_relay, args=args)
        relay.start()
        try:
            yield f"redis://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            relay.kill()


def pages_a_second(seeds: str, served, round_trip: float, flags: list[str]) -> float:
    with tempfile.TemporaryDirectory() as name, store_at(round_trip, Path(name, "redis")) as url:
        Path(name, "seeds.txt").write_text(seeds)
        command = [sys.executable, "-m", "webcrawl", "crawl", "seeds.txt", f"--store={url}"]
        command += ["--max-depth=none", "--workers=1", f"--max-time={_WARM_UP + _MEASURED + 1}"]
        served.value, quiet = 0, subprocess.DEVNULL
        with subprocess.Popen([*command, *flags], cwd=name, stdout=quiet, stderr=quiet) as crawl:
            time.sleep(_WARM_UP)
            before = served.value
            time.sleep(_MEASURED)
            pages = served.value - before
        assert crawl.returncode == 0
        return pages / _MEASURED


def main() -> None:
    with served_web(EndlessWeb(HOSTS, 0, 0), REPLY_SECONDS) as (seeds, served):
        for pace in ([], ["--delay=0.1", "--delay-factor=0"]):
            flags = pace + sys.argv[1:]
            near, far = (pages_a_second(seeds, served, trip, flags) for trip in (0, _ROUND_TRIP))
            print(f"{pace}: {near:.1f} pages a second, and {far:.1f}: {1 - far / near:.0%} less")


if __name__ == "__main__":
    main()
