"""Processes that do the parsing, so that one bad page costs neither the job nor its speed."""

import asyncio
import gc
import logging
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Self, TypeVar

from crawler.contract import Outcome
from crawler.outcomes import Failure
from language.messages import Refused, message

SECONDS_A_PAGE = 60

logger = logging.getLogger(__name__)
T = TypeVar("T")


class Workers:
    """Forked, so that they start at once and share the libraries and models already loaded."""

    def __init__(self, count: int, seconds: float = SECONDS_A_PAGE) -> None:
        self.count = count
        self._seconds = seconds
        # Otherwise the collector's bookkeeping makes each worker copy all that it shares.
        gc.freeze()
        self._pool = _pool(count)
        # Forks now, before there are threads and connections to inherit.
        self._pool.submit(int).result()
        self._alone = asyncio.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    async def run(self, function: Callable[..., T], *arguments: Any) -> T:
        """Raises Failure if the function does, fails in another way, or takes too long."""
        pool = self._pool
        try:
            return await self._run_in(pool, function, arguments)
        except BrokenProcessPool:
            if pool is self._pool:
                self._pool = _pool(self.count)
        # A dead worker takes every waiting page with it. Trying each alone finds the one at fault.
        async with self._alone:
            with _pool(1) as own:
                try:
                    return await self._run_in(own, function, arguments)
                except BrokenProcessPool:
                    cause = message("Reading the page took too much time or memory.")
                    raise Failure(Outcome.UNREADABLE, cause) from None

    async def _run_in(self, pool: ProcessPoolExecutor, function: Callable[..., T], given: Any) -> T:
        return await asyncio.wrap_future(pool.submit(_limited, self._seconds, function, *given))


def cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


def _pool(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("fork"))


def _limited(seconds: float, function: Callable[..., T], *arguments: Any) -> T:
    # With no handler the signal ends the process, even from inside a C library.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        return function(*arguments)
    except Failure:
        raise
    except Refused as refusal:
        raise Failure(Outcome.UNREADABLE, refusal.message) from None
    except Exception as error:
        logger.exception("A page could not be read")
        cause = message("The page could not be read (%(error)s).", error=type(error).__name__)
        raise Failure(Outcome.UNREADABLE, cause) from None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
