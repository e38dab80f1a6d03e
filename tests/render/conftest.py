import asyncio

import pytest

from tests.render.bench import Bench


@pytest.fixture(scope="module")
def bench():
    with asyncio.Runner() as runner:
        bench = Bench(runner)
        yield bench
        runner.run(bench.renderer.close())
