"""A worker's background tasks, such as loading seeds or fetching a robots.txt."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

Work = Coroutine[Any, Any, None]


class BackgroundTasks:
    """Runs tasks on the event loop. An error in one goes to `on_error`, and ends the worker."""

    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        self._on_error = on_error
        self._tasks: set[asyncio.Task[None]] = set()

    def __bool__(self) -> bool:
        """Whether any is unfinished, which keeps the crawl from ending."""
        return bool(self._tasks)

    def start(self, work: Work, then: Callable[[], None] | None = None) -> None:
        task = asyncio.get_running_loop().create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        if then:
            task.add_done_callback(lambda _: then())

    def call_later(self, seconds: float, work: Callable[[], None]) -> asyncio.Handle:
        def call() -> None:
            try:
                work()
            except Exception as error:
                self._on_error(error)

        return asyncio.get_running_loop().call_later(max(seconds, 0), call)

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self._on_error(error)
