"""What is learnt, as columns of numbers. A plain label is a rubric of one item."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from language.messages import Refused
from training.jobs import NOT_APPLICABLE, Example, ItemScale, Target


@dataclass(frozen=True)
class Question:
    """`values` has a row for each option: what that answer puts in the item's `columns`.

    An ordered scale takes one column, and a nominal one a column for each option. One more
    column, `applies`, says whether the item applies at all.
    """

    item: ItemScale
    values: np.ndarray
    columns: slice
    applies: int

    @property
    def options(self) -> list[str]:
        return list(self.item.points)


class Questions:
    def __init__(self, target: Target) -> None:
        self.has_items = bool(target.items)
        label = ItemScale("label", "nominal", dict.fromkeys(target.classes, 0))
        self.all: list[Question] = []
        # The position of each column's item.
        self.owners: list[int] = []
        for position, item in enumerate(target.items or [label]):
            values, start = _values(item), len(self.owners)
            end = start + values.shape[1]
            self.all.append(Question(item, values, slice(start, end), end))
            self.owners += [position] * (values.shape[1] + 1)

    def answers(self, examples: Sequence[Example]) -> list[dict[str, str]]:
        if not self.has_items:
            return [{"label": example.label} for example in examples]
        if lacking := [one.id for one in examples if not one.answers or one.score is None]:
            raise Refused("The page “%(id)s” has no answers to learn from.", id=lacking[0])
        return [example.answers for example in examples]

    def deviations(self, examples: Sequence[Example]) -> np.ndarray:
        """Each page's columns less their means. What has no answer counts as the mean."""
        table = np.ma.masked_all((len(examples), len(self.owners)))
        pages = self.answers(examples)
        for question in self.all:
            chosen, skipped = choices(question, pages)
            table[chosen >= 0, question.columns] = question.values[chosen[chosen >= 0]]
            table[chosen >= 0, question.applies] = 1
            table[skipped, question.applies] = 0
        return (table - table.mean(axis=0)).filled(0).round(9).astype(np.float32)


def choices(question: Question, pages: list[dict[str, str]]) -> tuple[np.ndarray, np.ndarray]:
    """The position of each page's option, or -1, and whether the item did not apply to it."""
    positions = {option: position for position, option in enumerate(question.options)}
    given = [answers.get(question.item.key, "") for answers in pages]
    return np.array([positions.get(one, -1) for one in given]), np.array(given) == NOT_APPLICABLE


def _values(item: ItemScale) -> np.ndarray:
    points = np.array(list(item.points.values()), dtype=float)
    if item.scale == "nominal" and len(points) > 2:
        return np.eye(len(points))
    steps = points if np.ptp(points) else np.arange(len(points))
    return ((steps - steps.min()) / (np.ptp(steps) or 1))[:, None]
