"""Whether a page is like those that the model learnt from."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from sklearn.preprocessing import normalize

from language.messages import message
from training.reports import Reason
from training.rubric.reading import Reading

_MOST_LANDMARKS = 1000
_NEIGHBOURS = 5
# A language is known from this share of the training pages, or from this many.
_LANGUAGE_SHARE, _LANGUAGE_PAGES = 0.1, 25


class Familiarity(Struct, frozen=True):
    """`landmarks` are training pages' mean vectors. 99 in 100 have `least_likeness` to the rest."""

    languages: list[str]
    fewest_words: int
    landmarks: np.ndarray
    least_likeness: float

    @classmethod
    def fit(cls, readings: Sequence[Reading]) -> Self:
        enough = min(_LANGUAGE_SHARE * len(readings), _LANGUAGE_PAGES)
        languages = Counter(reading.language for reading in readings)
        landmarks = _topics(readings[:: -(-len(readings) // _MOST_LANDMARKS)])
        others = (landmarks @ landmarks.T)[~np.eye(len(landmarks), dtype=bool)]
        return cls(
            sorted(language for language, pages in languages.items() if pages >= enough),
            int(np.quantile([reading.length for reading in readings], 0.05) / 2),
            landmarks,
            float(np.quantile(_likeness(others.reshape(len(landmarks), -1)), 0.01)),
        )

    def doubts(self, reading: Reading) -> list[Reason]:
        found = []
        if reading.language and reading.language not in self.languages:
            why = message("The page is in a language that the model did not learn from.")
            found.append(Reason("language", why))
        if reading.length < self.fewest_words:
            why = message(
                "The page is too short for this model, which needs %(words)s words or more.",
                words=self.fewest_words,
            )
            found.append(Reason("short", why))
        if not found and _likeness(_topics([reading]) @ self.landmarks.T) < self.least_likeness:
            why = message("The page's subject is unlike those that the model learnt from.")
            found.append(Reason("unlike", why))
        return found


def _topics(readings: Sequence[Reading]) -> np.ndarray:
    # Not centred on the training pages: what they all share is what a stranger lacks.
    return normalize(np.stack([one.vectors.mean(axis=0, dtype=np.float32) for one in readings]))


def _likeness(cosines: np.ndarray) -> np.ndarray:
    return np.sort(cosines, axis=1)[:, -_NEIGHBOURS:].mean(axis=1)
