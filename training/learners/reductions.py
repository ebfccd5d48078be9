"""Reducing page vectors to a few components, for every size in a grid."""

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.decomposition import PCA, FastICA
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsRegressor

_NEIGHBOURS = 15
# A direction with less than this share of the first one's variance is rounding error.
_NOISE = 1e-9


class Reduction(NamedTuple):
    """A linear map of `origins`' one row and `mapping`, or many origins with their places."""

    origins: np.ndarray
    mapping: np.ndarray

    def project(self, x: np.ndarray) -> np.ndarray:
        if len(self.origins) == 1:
            return (x - self.origins) @ self.mapping
        # Where UMAP itself would start a new page: among its neighbours. The steps that it takes
        # from there depend on the other new pages, and need its pickled model.
        neighbours = min(_NEIGHBOURS, len(self.origins))
        placer = KNeighborsRegressor(neighbours, weights="distance", metric="cosine")
        return placer.fit(self.origins, self.mapping).predict(x).astype(np.float32)


class Fitted(NamedTuple):
    reduction: Reduction
    converged: bool = True


def pca(x: np.ndarray, sizes: Sequence[int], seed: int) -> Iterator[Fitted]:
    """Principal components are nested, so one decomposition serves every size."""
    whole = PCA(svd_solver="full").fit(x)
    for size in sizes:
        yield Fitted(Reduction(whole.mean_[None], whole.components_[:size].T))


def ica(x: np.ndarray, sizes: Sequence[int], seed: int) -> Iterator[Fitted]:
    whole = PCA(svd_solver="full").fit(x.astype(float))
    variances = whole.explained_variance_
    real = variances > _NOISE * variances[0]
    whitening = (whole.components_[real].T / np.sqrt(variances[real])).astype(np.float32)
    origin = whole.mean_[None].astype(np.float32)
    for size in sizes:
        separator = FastICA(whiten=False, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            separator.fit((x - origin) @ whitening[:, :size])
        mapping = (whitening[:, :size] @ separator.components_.T).astype(np.float32)
        yield Fitted(Reduction(origin, mapping), separator.n_iter_ < separator.max_iter)


def umap(x: np.ndarray, sizes: Sequence[int], seed: int) -> Iterator[Fitted]:
    from umap import UMAP  # Importing it compiles code, which takes seconds.

    for size in sizes:
        mapper = UMAP(
            n_neighbors=max(2, min(_NEIGHBOURS, len(x) - 1)),
            n_components=size,
            metric="cosine",
            # The spectral start needs far more pages than components.
            init="pca",
            random_state=seed,
            n_jobs=1,
            compatibility_layout=True,
        )
        yield Fitted(Reduction(x, mapper.fit_transform(x)))


REDUCTIONS = {"pca": pca, "ica": ica, "umap": umap}
