"""A Redis server behind a relay that delays each byte."""

import asyncio
import multiprocessing
import socket
from contextlib import contextmanager

from tests.support.redis import run_redis


def _relay(listener: socket.socket, host: str, port: int, one_way: float) -> None:
    async def pass_on(reader, writer) -> None:
        while data := await reader.read(1 << 20):
            asyncio.get_running_loop().call_later(one_way, writer.write, data)
        asyncio.get_running_loop().call_later(2 * one_way, writer.close)

    async def connect(reader, writer) -> None:
        far_reader, far_writer = await asyncio.open_connection(host, port)
        await asyncio.gather(pass_on(reader, far_writer), pass_on(far_reader, writer))

    async def serve() -> None:
        await (await asyncio.start_server(connect, sock=listener)).serve_forever()

    asyncio.run(serve())


@contextmanager
def store_at(round_trip: float, folder):
    """Gives its URL."""
    with run_redis(folder) as server, socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        args = listener, server.host, server.port, round_trip / 2
        relay = multiprocessing.get_context("spawn").Process(target=_relay, args=args)
        relay.start()
        try:
            yield f"redis://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            relay.kill()
