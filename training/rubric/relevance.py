"""How much a sentence has to do with each item, by its guidance and by reviewers' highlights."""

from collections.abc import Sequence

import numpy as np
from sklearn.preprocessing import normalize

from training.jobs import Example, ItemScale
from training.preparation import prepare
from training.rubric.encoding import sentence_vectors
from training.rubric.reading import Reading
from training.workspace import Workspace

# With this many highlighted sentences, they count as much as the guidance. They can count twice.
_AS_GOOD_AS_GUIDANCE = 5


def queries(workspace: Workspace, items: Sequence[ItemScale], width: int) -> np.ndarray:
    """For each item, the vector of what it asks and of its best answer's example, or zeros."""
    rows = np.zeros((len(items), width), dtype=np.float32)
    for row, item in zip(rows, items, strict=True):
        best = [key for key, points in item.points.items() if points == max(item.points.values())]
        examples = [text for key in best for text in item.examples.get(key, [])]
        for texts in filter(None, (item.guidance, examples)):
            vectors = sentence_vectors(workspace, [prepare(text) for text in texts])
            row += normalize(vectors.sum(axis=0, dtype=np.float32, keepdims=True))[0]
    return normalize(rows)


def highlighted(
    examples: Sequence[Example], readings: Sequence[Reading], items: Sequence[ItemScale]
) -> np.ndarray:
    """For each sentence and item, whether a highlight touches it."""
    keys = {item.key: position for position, item in enumerate(items)}
    pages = []
    for example, reading in zip(examples, readings, strict=True):
        pages.append(marks := np.zeros((len(reading.sentences), len(items)), dtype=np.float32))
        for mark in example.highlights:
            if mark.item in keys:
                touched = [s.start < mark.end and mark.start < s.end for s in reading.sentences]
                marks[touched, keys[mark.item]] = 1
    return np.vstack(pages)


def directions(vectors: np.ndarray, asked: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """A column for each item. A centred sentence vector times it is in standard deviations."""
    # What all the items' wordings share says nothing of any one of them.
    worded = asked.any(axis=1, keepdims=True)
    found = _standard(vectors, (worded * (asked - asked.sum(axis=0) / (worded.sum() + 1))).T)
    if (counts := marks.sum(axis=0)).any():
        # Fisher's discriminant of the highlighted sentences from the rest, shrunk.
        spread = vectors.T @ vectors / len(vectors)
        spread += (spread.diagonal().mean() + 1e-9) * np.eye(len(spread), dtype=np.float32)
        marked = np.linalg.solve(spread, (vectors - vectors.mean(axis=0)).T @ marks)
        found += 2 * counts / (counts + _AS_GOOD_AS_GUIDANCE) * _standard(vectors, marked)
    return _standard(vectors, found)


def _standard(vectors: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return columns / (vectors @ columns).std(axis=0).clip(min=1e-9)
