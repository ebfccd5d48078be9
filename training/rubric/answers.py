"""From a page's blended columns to each answer's probability, and to the score."""

from typing import Self

import numpy as np
from msgspec import Struct

from training.calibration import Calibration
from training.jobs import NOT_APPLICABLE
from training.reports import Estimate
from training.rubric.questions import Question, choices

SCORE_COVERAGE = 0.9


class Answering(Struct, frozen=True):
    """One item's calibration. Either is None where no training page showed that outcome."""

    option: Calibration | None
    skipped: Calibration | None

    @classmethod
    def fit(cls, question: Question, columns: np.ndarray, pages: list[dict[str, str]]) -> Self:
        chosen, skipped = choices(question, pages)
        applies, known = chosen >= 0, (chosen >= 0) | skipped
        return cls(
            Calibration.fit(_of_options(question, columns[applies]), chosen[applies])
            if applies.any()
            else None,
            Calibration.fit(_of_skipping(question, columns[known]), skipped[known].astype(int))
            if skipped.any()
            else None,
        )

    def probabilities(self, question: Question, columns: np.ndarray) -> dict[str, np.ndarray]:
        """By answer, for each page."""
        chances = np.full((len(columns), len(question.options)), 1 / len(question.options))
        if self.option:
            chances = self.option.probabilities(_of_options(question, columns))
        found = dict(zip(question.options, chances.T, strict=True))
        if not self.skipped:
            return found
        applies, skipped = self.skipped.probabilities(_of_skipping(question, columns)).T
        return {key: chance * applies for key, chance in found.items()} | {NOT_APPLICABLE: skipped}


def _of_options(question: Question, columns: np.ndarray) -> np.ndarray:
    # On an ordered scale, this makes the calibration an adjacent-category model.
    return columns[:, question.columns] @ question.values.T


def _of_skipping(question: Question, columns: np.ndarray) -> np.ndarray:
    return np.outer(columns[:, question.applies], [1, -1])


def worth_of(y: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """What each column adds to the score: the rubric's rule, read off the training pages."""
    gram = y.T.astype(float) @ y + 0.01 * np.eye(y.shape[1])
    return np.linalg.solve(gram, y.T @ (scores - scores.mean()))


class Scoring(Struct, frozen=True):
    """The score that the columns add up to, with a conformal interval from held-out errors."""

    slope: float
    offset: float
    margin: float
    lowest: float
    highest: float

    @classmethod
    def fit(cls, totals: np.ndarray, scores: np.ndarray) -> Self:
        centred = totals - totals.mean()
        slope = max(centred @ scores / max(centred @ centred, 1e-12), 0)
        offset = scores.mean() - slope * totals.mean()
        errors = np.sort(np.abs(scores - slope * totals - offset))
        margin = errors[min(int(np.ceil((len(errors) + 1) * SCORE_COVERAGE)), len(errors)) - 1]
        return cls(*map(float, (slope, offset, margin, scores.min(), scores.max())))

    def __call__(self, total: float) -> Estimate:
        score = np.clip(self.slope * total + self.offset, self.lowest, self.highest)
        ends = np.clip([score - self.margin, score + self.margin], self.lowest, self.highest)
        return Estimate(float(score), *ends.tolist())
