"""The recipe's parts. Each is a small model of every column, from one way of reading a page."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.preprocessing import normalize

from training.rubric.lens import Seen
from training.rubric.ridge import Matrix, ridge, variances


class Part(NamedTuple):
    """`fit` gives weights with a column for each of its targets, and `apply` uses them."""

    fit: Callable[[Seen, np.ndarray], np.ndarray]
    apply: Callable[[Seen, np.ndarray], np.ndarray]


def _per_length(present: sparse.csr_matrix) -> sparse.csr_matrix:
    scaled, terms = present.copy(), np.diff(present.indptr)
    scaled.data /= np.sqrt(np.repeat(terms, terms), dtype=np.float32)
    return scaled


def _holders(matrix: sparse.csr_matrix) -> np.ndarray:
    return np.bincount(matrix.indices, minlength=matrix.shape[1])[:, None]


def _evenness(seen: Seen) -> np.ndarray:
    """Low for the words of a topic, which crowd into few pages (Church and Gale, 1995)."""
    pages = len(seen.pages)
    return _holders(seen.page_words) / (pages * -np.expm1(-_holders(seen.words) / pages))


def _association(x: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
    """A z-score for each term and column, held back for rare terms."""
    spread = variances(x)[:, None]
    spread += spread.mean() / 2 if spread.any() else 1
    return x.T @ y / (np.sqrt(len(y) * spread) * y.std(axis=0))


def _rarity(seen: Seen) -> np.ndarray:
    return 1 + np.log(len(seen.pages) / _holders(seen.page_words))


def _tfidf(seen: Seen, rarity: np.ndarray) -> sparse.csr_matrix:
    counts = seen.totals @ seen.words
    counts.data = (1 + np.log(counts.data)) * rarity[counts.indices, 0]
    return normalize(counts) if counts.nnz else counts


def _fit_counts(seen: Seen, y: np.ndarray) -> np.ndarray:
    """The first column is each word's rarity, which applying needs too."""
    rarity = _rarity(seen)
    return np.hstack([rarity, ridge(_tfidf(seen, rarity), y, 0.5)])


def _fit_words(seen: Seen, y: np.ndarray) -> np.ndarray:
    return ridge(_per_length(seen.page_words), y, 0.5, _evenness(seen) ** 2 * _rarity(seen))


def _fit_guided_words(seen: Seen, y: np.ndarray) -> np.ndarray:
    """A word is expected to matter to an item if its sentences have to do with that item."""
    relevance = seen.words.T @ seen.relevance / (_holders(seen.words) + 3)
    prior = np.exp(2.4 * relevance.clip(max=3))[:, seen.owners] * _evenness(seen) ** 2
    return ridge(seen.page_words, y, 1.0, prior)


def _fit_letters(seen: Seen, y: np.ndarray) -> np.ndarray:
    x = _per_length(seen.page_letters)
    return ridge(x, y, 1.0, np.abs(_association(x, y), dtype=np.float32) ** 3)


def _fit_telling_sentence(seen: Seen, y: np.ndarray) -> np.ndarray:
    return (_association(seen.page_words, y).clip(min=0) ** 2).astype(np.float32)


def _telling_sentence(seen: Seen, weights: np.ndarray) -> np.ndarray:
    return np.sqrt(seen.pool(seen.words @ weights, lambda page: page.max(axis=0)))


def _fit_focus(seen: Seen, y: np.ndarray) -> np.ndarray:
    """Each item learns from the mean of the sentences, weighted by their relevance to it."""
    pooled = np.stack(
        [softmax(seen.relevance[rows], axis=0).T @ seen.vectors[rows] for rows in seen.pages],
        axis=1,
    )
    weights = np.zeros((seen.vectors.shape[1], y.shape[1]), dtype=np.float32)
    for item in np.unique(seen.owners):
        columns = seen.owners == item
        weights[:, columns] = ridge(pooled[item], y[:, columns], 3.0)
    return weights


def _attending(seen: Seen, values: np.ndarray, sharpness: float) -> np.ndarray:
    attention = np.exp(sharpness * seen.relevance.astype(float))[:, seen.owners]
    return seen.totals @ (attention * values) / (seen.totals @ attention)


def _linear(features: Callable[[Seen], Matrix], penalty: float) -> Part:
    return Part(lambda seen, y: ridge(features(seen), y, penalty), lambda s, w: features(s) @ w)


PARTS = {
    "counts": Part(_fit_counts, lambda seen, w: _tfidf(seen, w[:, :1]) @ w[:, 1:]),
    "words": Part(_fit_words, lambda seen, w: _per_length(seen.page_words) @ w),
    "guided words": Part(_fit_guided_words, lambda seen, w: seen.page_words @ w),
    "letters": Part(_fit_letters, lambda seen, w: _per_length(seen.page_letters) @ w),
    "telling sentence": Part(_fit_telling_sentence, _telling_sentence),
    "meaning": _linear(lambda seen: seen.meaning, 2.0),
    "focus": Part(_fit_focus, lambda seen, w: _attending(seen, seen.vectors @ w, 1)),
    "likeness": Part(
        lambda seen, y: np.ones((1, y.shape[1]), dtype=np.float32),
        lambda seen, w: _attending(seen, seen.relevance[:, seen.owners] * w, 3),
    ),
    "signals": _linear(lambda seen: seen.signals, 0.5),
}

# An item asks whether a thing is said at all. A plain label has no guidance to go by.
FOR_ITEMS = [name for name in PARTS if name != "counts"]
FOR_A_LABEL = ["counts", "words", "letters", "meaning", "focus", "signals"]
