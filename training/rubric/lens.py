"""Pages as the parts see them: in the terms, signals and relevance of one training set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from msgspec import Struct
from scipy import sparse
from sklearn.preprocessing import normalize

from training.rubric import relevance
from training.rubric.reading import Reading


@dataclass(frozen=True)
class Seen:
    """The matrices have a row for each sentence, and `pages` lists each page's rows.

    `relevance` has a column for each item, and `owners` gives each learnt column's item.
    """

    pages: list[np.ndarray]
    vectors: np.ndarray
    words: sparse.csr_matrix
    letters: sparse.csr_matrix
    relevance: np.ndarray
    owners: np.ndarray
    signals: np.ndarray

    def pool(self, values: np.ndarray, how: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return np.stack([how(values[rows]) for rows in self.pages])

    @cached_property
    def totals(self) -> sparse.csr_matrix:
        """The matrix that adds up each page's sentences."""
        rows = np.concatenate(self.pages)
        data = np.ones(len(rows), dtype=np.float32)
        starts = np.cumsum([0, *map(len, self.pages)])
        return sparse.csr_matrix((data, rows, starts), (len(self.pages), len(self.vectors)))

    @cached_property
    def page_words(self) -> sparse.csr_matrix:
        return _present(self.totals @ self.words)

    @cached_property
    def page_letters(self) -> sparse.csr_matrix:
        return _present(self.totals @ self.letters)

    @cached_property
    def meaning(self) -> np.ndarray:
        return self.pool(self.vectors, lambda page: np.r_[page.mean(0), page.max(0), page.min(0)])

    def excerpts(self, pages: list[np.ndarray]) -> Self:
        """Pages made of some of the sentences of the one page seen."""
        return replace(self, pages=pages, signals=self.signals[[0] * len(pages)])


class Lens(Struct, frozen=True):
    """The terms that two training pages share, and what puts the rest on a common scale."""

    words: np.ndarray
    letters: np.ndarray
    centre: np.ndarray
    directions: np.ndarray
    baseline: np.ndarray
    owners: np.ndarray
    signal_names: list[str]
    signal_scale: np.ndarray

    @classmethod
    def fit(
        cls, readings: Sequence[Reading], asked: np.ndarray, marks: np.ndarray, owners: list[int]
    ) -> Self:
        centre = np.vstack([one.vectors for one in readings]).mean(axis=0, dtype=np.float32)
        centred = _centred(readings, centre)
        directions = relevance.directions(centred, asked, marks)
        names = sorted({name for one in readings for name in one.signals})
        signals = _signals(readings, names)
        return cls(
            words=_shared([one.words for one in readings]),
            letters=_shared([one.letters for one in readings]),
            centre=centre,
            directions=directions,
            baseline=centred.mean(axis=0) @ directions,
            owners=np.array(owners),
            signal_names=names,
            signal_scale=np.stack([np.nanmean(signals, axis=0), np.nanstd(signals, axis=0)]),
        )

    def see(self, readings: Sequence[Reading]) -> Seen:
        vectors = _centred(readings, self.centre)
        ends = np.cumsum([len(one.sentences) for one in readings])
        mean, spread = self.signal_scale
        signals = (_signals(readings, self.signal_names) - mean) / np.where(spread, spread, np.inf)
        return Seen(
            pages=np.split(np.arange(len(vectors)), ends[:-1]),
            vectors=vectors,
            words=sparse.vstack([one.words for one in readings], "csr")[:, self.words],
            letters=sparse.vstack([one.letters for one in readings], "csr")[:, self.letters],
            relevance=vectors @ self.directions - self.baseline,
            owners=self.owners,
            signals=np.nan_to_num(signals).clip(-4, 4),
        )


def _centred(readings: Sequence[Reading], centre: np.ndarray) -> np.ndarray:
    return normalize(np.vstack([one.vectors for one in readings], dtype=np.float32) - centre)


def _shared(pages: list[sparse.csr_matrix]) -> np.ndarray:
    holders = np.zeros(pages[0].shape[1], dtype=np.int32)
    for page in pages:
        holders[page.indices] += 1  # NumPy adds once to an index that is repeated.
    return np.flatnonzero(holders > 1)


def _signals(readings: Sequence[Reading], names: list[str]) -> np.ndarray:
    """A page's length, and then its signals, with NaN for one that is unknown."""
    rows = [[np.log(one.length), *(one.signals.get(n, np.nan) for n in names)] for one in readings]
    return np.array(rows, dtype=np.float32)


def _present(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    counts.data[:] = 1
    return counts
