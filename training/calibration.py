"""Turning a model's scores into probabilities that mean what they say, and those into verdicts."""

from typing import Self

import numpy as np
from msgspec import Struct
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from training.metrics import mcc


class Calibration(Struct, frozen=True):
    """Platt's scaling for any number of classes: one slope, and an offset for each class.

    The verdict is the class whose probability is the largest multiple of its threshold. The
    thresholds add up to one, so of two classes it is the one that passes its own.
    """

    slope: float
    offsets: list[float]
    thresholds: list[float]
    loss: float

    @classmethod
    def fit(cls, scores: np.ndarray, y: np.ndarray) -> Self:
        centre = scores.mean(axis=0)
        spread = (scores - centre).std() or 1.0
        slope, offsets, loss = _platt((scores - centre) / spread, y)
        slope, offsets = slope / spread, offsets - slope / spread * centre
        thresholds = _thresholds(softmax(slope * scores + offsets, axis=1))
        return cls(float(slope), offsets.tolist(), thresholds.tolist(), loss)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.slope * scores + np.array(self.offsets), axis=1)

    def verdict(self, probabilities: np.ndarray) -> int:
        return int((probabilities / self.thresholds).argmax())


def _platt(scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray, float]:
    classes = scores.shape[1]
    # Platt's softened targets: a few pages, all told apart, do not make a model certain.
    alike = np.bincount(y, minlength=classes)[y, None]
    targets = (np.eye(classes)[y] * alike + 1) / (alike + classes)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(point[0] * scores + point[1:], axis=1)
        gaps = (np.exp(logs) - targets) / len(y)
        return -(targets * logs).sum() / len(y), np.r_[(gaps * scores).sum(), gaps.sum(axis=0)]

    # The slope stays positive: a model that did badly by chance is not turned upside down.
    bounds = [(0.01, None)] + [(None, None)] * classes
    best = minimize(loss, np.r_[1.0, np.zeros(classes)], jac=True, bounds=bounds)
    return best.x[0], best.x[1:], float(best.fun)


def _thresholds(probabilities: np.ndarray) -> np.ndarray:
    """From equal thresholds to the classes' shares, those with the best expected MCC.

    At one half, a weak model would never name a small class. The expectation is over the
    calibrated probabilities, which is far steadier than counting a few pages' labels.
    """
    tries = probabilities.mean(axis=0) ** np.linspace(0, 1, 5)[:, None]
    tries /= tries.sum(axis=1, keepdims=True)
    said = np.eye(tries.shape[1])[(probabilities / tries[:, None]).argmax(axis=2)]
    in_class = np.broadcast_to(probabilities.sum(axis=0), tries.shape)
    expected = mcc(in_class, said.sum(axis=1), (said * probabilities).sum(axis=1))
    return tries[np.nan_to_num(expected).argmax()]
