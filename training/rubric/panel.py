"""The parts, fitted on one set of pages."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from msgspec import Struct

from training.rubric.lens import Lens, Seen
from training.rubric.parts import PARTS


class Panel(Struct, frozen=True):
    """`learnt` marks the columns that varied among those pages. The others are left at zero."""

    lens: Lens
    learnt: np.ndarray
    weights: dict[str, np.ndarray]
    centres: dict[str, np.ndarray]

    @classmethod
    def fit(cls, lens: Lens, seen: Seen, y: np.ndarray, parts: Sequence[str]) -> Self:
        learnt = np.abs(y).max(axis=0) > 0
        seen = replace(seen, owners=seen.owners[learnt])
        weights = {name: PARTS[name].fit(seen, y[:, learnt]) for name in parts}
        centres = {name: PARTS[name].apply(seen, weights[name]).mean(axis=0) for name in parts}
        return cls(lens, learnt, weights, centres)

    def opinions(self, seen: Seen, parts: Sequence[str]) -> np.ndarray:
        """By page, column and part."""
        seen = replace(seen, owners=seen.owners[self.learnt])
        found = np.zeros((len(seen.pages), len(self.learnt), len(parts)))
        for index, name in enumerate(parts):
            said = PARTS[name].apply(seen, self.weights[name])
            found[:, self.learnt, index] = said - self.centres[name]
        return found
