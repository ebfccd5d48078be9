"""Ridge regression for many columns at once, in time and memory linear in the pages."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_matrix

_MOST_STEPS = 100
_TOLERANCE = 0.02


def variances(x: Matrix) -> np.ndarray:
    if isinstance(x, np.ndarray):
        return x.var(axis=0)
    mean = np.bincount(x.indices, x.data, x.shape[1]) / x.shape[0]
    return (np.bincount(x.indices, x.data**2, x.shape[1]) / x.shape[0] - mean**2).clip(min=0)


def ridge(x: Matrix, y: np.ndarray, penalty: float, prior: np.ndarray | None = None) -> np.ndarray:
    """Weights for centred `y`, by conjugate gradients on the dual.

    `prior` says how much each feature is expected to matter, to all columns or to each. Features
    are scaled to a total variance of one, so that a penalty means the same for any of them.
    scikit-learn's solvers would need a pass of their own for each column's prior.
    """
    prior = np.ones((x.shape[1], 1)) if prior is None else prior
    total = variances(x) @ prior
    prior = (prior / np.where(total > 1e-9, total, np.inf)).astype(np.float32)
    dual, left, step = np.zeros_like(y), y.copy(), y.copy()
    size = first = (y * y).sum(axis=0)
    for _ in range(_MOST_STEPS):
        if not (unsolved := size > _TOLERANCE**2 * first).any():
            break
        image = x @ (prior * (x.T @ step))
        image += penalty * step - image.mean(axis=0)
        stride = unsolved * size / (step * image).sum(axis=0).clip(min=1e-20)
        dual += stride * step
        left -= stride * image
        size, before = (left * left).sum(axis=0), size
        step = unsolved * (left + size / before.clip(min=1e-20) * step)
    return prior * (x.T @ dual)
