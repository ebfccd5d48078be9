"""Turning a model's scores into probabilities that mean what they say."""

from typing import Self

import numpy as np
from msgspec import Struct
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax


class Calibration(Struct, frozen=True):
    """Platt's scaling for any number of classes: one slope, and an offset for each class."""

    slope: float
    offsets: list[float]
    loss: float

    @classmethod
    def fit(cls, scores: np.ndarray, y: np.ndarray) -> Self:
        classes = scores.shape[1]
        # Platt's softened targets: a few pages, all told apart, do not make a model certain.
        alike = np.bincount(y, minlength=classes)[y, None]
        targets = (np.eye(classes)[y] * alike + 1) / (alike + classes)

        centre = scores.mean(axis=0)
        spread = (scores - centre).std() or 1.0
        scores = (scores - centre) / spread

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_softmax(point[0] * scores + point[1:], axis=1)
            gaps = (np.exp(logs) - targets) / len(y)
            return -(targets * logs).sum() / len(y), np.r_[(gaps * scores).sum(), gaps.sum(axis=0)]

        # The slope stays positive: a model that did badly by chance is not turned upside down.
        bounds = [(0.01, None)] + [(None, None)] * classes
        best = minimize(loss, np.r_[1.0, np.zeros(classes)], jac=True, bounds=bounds)
        slope = float(best.x[0] / spread)
        return cls(slope, (best.x[1:] - slope * centre).tolist(), float(best.fun))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.slope * scores + np.array(self.offsets), axis=1)
