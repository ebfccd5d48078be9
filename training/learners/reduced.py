"""A frozen encoder's page vectors, reduced, and a small network on top."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from language.messages import message
from training.jobs import Page
from training.learners.base import Learner, Settings
from training.learners.reductions import REDUCTIONS, Reduction
from training.neural.heads import Head, Task, train_heads
from training.neural.loop import Schedule
from training.splits import Cut


@dataclass
class ReducedHead(Learner):
    reduction: str = "pca"
    components: Sequence[int] = (100, 200, 300, 400)
    layers: Sequence[int] = (1, 2, 3)
    epochs: int = 50
    batch_size: int = 16
    weight_decay: float = 0.0
    patience: int | None = 5
    reduction_: Reduction = field(init=False)
    head_: Head = field(init=False)

    def prepare(self, pages: Sequence[Page]) -> None:
        self.features(pages)

    def features(self, pages: Sequence[Page]) -> np.ndarray:
        return self.workspace.reader.vectors(pages)

    def grid(self, fewest_pages: int) -> list[Settings]:
        most = min(self.workspace.reader.config.hidden_size, fewest_pages - 1)
        sizes = sorted({min(size, most) for size in self.components})
        return [{"components": size, "layers": layers} for size in sizes for layers in self.layers]

    def search(self, cut: Cut, grid: list[Settings], tick: Callable[[float], None]) -> list[Self]:
        x, held_out = self.features(cut.train), self.features(cut.held_out)
        reductions = self._reduce(x, sorted({int(settings["components"]) for settings in grid}))
        views = {size: (one.project(x), one.project(held_out)) for size, one in reductions.items()}
        tasks = [Task(int(s["layers"]), *views[int(s["components"])]) for s in grid]
        schedule = Schedule(
            items=len(x),
            epochs=self.epochs,
            batch_size=self.batch_size,
            weight_decay=self.weight_decay,
            seed=self.random_state,
        )
        y, held_out_y = self.classes_of(cut.train), self.classes_of(cut.held_out)
        heads = train_heads(tasks, y, held_out_y, schedule, self.patience, tick)
        learners = [copy(self) for _ in grid]
        for learner, settings, head in zip(learners, grid, heads, strict=True):
            learner.reduction_, learner.head_ = reductions[int(settings["components"])], head
        return learners

    def decision_function(self, pages: Sequence[Page]) -> np.ndarray:
        return self.head_.logits(self.reduction_.project(self.features(pages)))

    def _reduce(self, x: np.ndarray, sizes: list[int]) -> dict[int, Reduction]:
        fitted = dict(
            zip(sizes, REDUCTIONS[self.reduction](x, sizes, self.random_state), strict=True)
        )
        for size, one in fitted.items():
            if not one.converged:
                self.workspace.note(
                    message(
                        "FastICA did not converge with %(size)s components in at least one "
                        "fold. Its last estimate was used.",
                        size=size,
                    )
                )
        return {size: one.reduction for size, one in fitted.items()}

    def arrays(self) -> dict[str, np.ndarray]:
        return self.reduction_._asdict() | self.head_._asdict()

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self.reduction_ = Reduction(*(arrays[name] for name in Reduction._fields))
        self.head_ = Head(*(arrays[name] for name in Head._fields))
