"""How far each column trusts each part, learnt from their opinions of held-out pages."""

from typing import Self

import numpy as np
from msgspec import Struct
from scipy.optimize import nnls

# What is assumed before any page is seen counts as this many pages.
_PAGES_ASSUMED = 200
_CORRELATION_ASSUMED = 0.3


class Blend(Struct, frozen=True):
    """A weighted sum of the parts' opinions, for each column.

    Overall quality is one more opinion on every column, as a page that is good in one way tends
    to be good in others. Weights are never negative, and start from those that suit all columns.
    """

    centre: np.ndarray
    spread: np.ndarray
    overall: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(cls, opinions: np.ndarray, y: np.ndarray, worth: np.ndarray) -> Self:
        centre, spread = opinions.mean(axis=0), _spread(opinions)
        standard, scale = (opinions - centre) / spread, y.std(axis=0)
        overall = worth * scale / _spread(standard.sum(axis=2) @ (worth * scale))
        x, y = _with_overall(standard, overall), y / _spread(y)
        grams, moments = np.einsum("pcv,pcw->cvw", x, x), np.einsum("pcv,pc->cv", x, y)
        usual = _usual(grams, moments, overall, len(y))
        weights = [_own(*column, usual, len(y)) for column in zip(grams, moments, strict=True)]
        return cls(centre, spread, overall, np.array(weights) * scale[:, None])

    def __call__(self, opinions: np.ndarray) -> np.ndarray:
        """By page and column, how far from its mean the column is expected to be."""
        x = _with_overall((opinions - self.centre) / self.spread, self.overall)
        return (x * self.weights).sum(axis=2)


def _spread(values: np.ndarray) -> np.ndarray:
    """Infinite for what never varies, so that dividing by it leaves nothing."""
    spread = values.std(axis=0)
    return np.where(spread > 1e-6, spread, np.inf)


def _with_overall(standard: np.ndarray, overall: np.ndarray) -> np.ndarray:
    quality = np.outer(standard.sum(axis=2) @ overall, np.sign(overall))
    return np.dstack([standard, quality])


def _usual(grams: np.ndarray, moments: np.ndarray, overall: np.ndarray, pages: int) -> np.ndarray:
    """What suits the columns that count for the score or, with no score, the first part alone."""
    parts = moments.shape[1]
    if not overall.any():
        return np.eye(parts)[0] * max(moments[:, 0].max() / pages, _CORRELATION_ASSUMED)
    say = np.abs(overall) / np.abs(overall).max()
    even = np.full(parts, _CORRELATION_ASSUMED / parts)
    return _shrunk(np.tensordot(say, grams, 1), say @ moments, even, _PAGES_ASSUMED)


def _own(gram: np.ndarray, moment: np.ndarray, usual: np.ndarray, pages: int) -> np.ndarray:
    """The better the parts explain a column, the fewer pages it needs to choose among them."""
    unexplained = 1 - _shrunk(gram, moment, 0 * usual, 1) @ moment / pages
    return _shrunk(gram, moment, usual, _PAGES_ASSUMED * max(unexplained, 0.01))


def _shrunk(gram: np.ndarray, moment: np.ndarray, prior: np.ndarray, pages: float) -> np.ndarray:
    """Least squares with no negative weight, drawn towards `prior`."""
    lower = np.linalg.cholesky(gram + pages * np.eye(len(gram)))
    return nnls(lower.T, np.linalg.solve(lower, moment + pages * prior))[0]
