"""Working on a few things at a time, and reporting each as it ends."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from msgspec.structs import replace

from child.events import Emit, Event, Progress
from language.messages import Message

T = TypeVar("T")


async def in_lanes(work: Callable[[T], Awaitable[None]], items: Iterable[T], lanes: int) -> None:
    """Work on `lanes` items at a time. That is what bounds the pages held in memory."""
    waiting = iter(items)

    async def lane() -> None:
        for item in waiting:
            await work(item)

    await asyncio.gather(*(lane() for _ in range(lanes)))


class Reporter:
    """Writes events from a thread, so that a slow reader holds up lanes but not downloads."""

    def __init__(self, emit: Emit, stage: Message, total: int) -> None:
        self._emit = emit
        self._progress = Progress(stage, 0, total)
        self._writer = ThreadPoolExecutor(1)
        emit(self._progress)

    async def send(self, *events: Event, steps: int = 1) -> None:
        if steps:
            self._progress = replace(self._progress, done=self._progress.done + steps)
            events = (*events, self._progress)
        await asyncio.wrap_future(self._writer.submit(lambda: [self._emit(one) for one in events]))
