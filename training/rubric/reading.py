"""All that the recipe takes from one page alone, worked out once for every fold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

from language.identify import language_of
from training.jobs import Page
from training.rubric.encoding import sentence_vectors
from training.rubric.sentences import Sentence, split
from training.workspace import Workspace

_DIGIT = re.compile(r"\d")


def _hasher(**options: object) -> HashingVectorizer:
    return HashingVectorizer(
        # That a figure is given says more of a page's quality than which figure it is.
        preprocessor=lambda text: _DIGIT.sub("0", text.casefold()),
        n_features=2**22,
        binary=True,
        norm=None,
        dtype=np.float32,
        **options,
    )


_WORDS = _hasher(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]")
# Runs of letters find an Arabic word under its prefixes and suffixes.
_LETTERS = _hasher(ngram_range=(4, 4), analyzer="char_wb")


@dataclass(frozen=True)
class Reading:
    """The matrices have a row for each sentence. The title's sentences start below zero."""

    sentences: list[Sentence]
    vectors: np.ndarray
    words: sparse.csr_matrix
    letters: sparse.csr_matrix
    language: str
    signals: dict[str, float]

    @property
    def length(self) -> int:
        return sum(sentence.text.count(" ") + 1 for sentence in self.sentences)


def read(workspace: Workspace, pages: Sequence[Page]) -> list[Reading]:
    readings = workspace.remember("readings", pages, lambda texts: _read(workspace, texts))
    return [
        replace(reading, signals=page.signals, sentences=_in_text(reading.sentences, page))
        for reading, page in zip(readings, pages, strict=True)
    ]


def _in_text(sentences: list[Sentence], page: Page) -> list[Sentence]:
    shift = len(page.title) + 1 if page.title else 0
    return [Sentence(one.text, one.start - shift, one.end - shift) for one in sentences]


def _read(workspace: Workspace, texts: list[str]) -> list[Reading]:
    pages = [split(text) or [Sentence("", 0, 0)] for text in texts]
    lines = [sentence.text for page in pages for sentence in page]
    vectors = sentence_vectors(workspace, lines)
    words, letters = _WORDS.transform(lines), _LETTERS.transform(lines)
    ends = np.cumsum([len(page) for page in pages])
    spans = [slice(end - len(page), end) for page, end in zip(pages, ends, strict=True)]
    return [
        Reading(page, vectors[span], words[span], letters[span], language_of(text), {})
        for text, page, span in zip(texts, pages, spans, strict=True)
    ]
