"""A training process that outlives its jobs, and so keeps its models loaded."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from annotator.services.attempts import Attempt
from child.process import Child
from training.contract import MODULE, Events


class WarmChild:
    def __init__(self) -> None:
        self._child: Child | None = None
        self._log: Callable[[str], None] = print

    def run(self, attempt: Attempt, job: Struct) -> list[Any]:
        """The job's results. After a cancel or a failure, the next job gets a new process."""
        self._log = attempt.log
        if not self._child or not self._child.is_alive:
            self.close()
            self._child = Child(MODULE, Events, log=lambda line: self._log(line))
        try:
            return list(attempt.follow(self._child, job))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None
