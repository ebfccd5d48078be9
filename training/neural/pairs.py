"""Pairs of passages from a corpus, for masked-word and next-sentence pretraining."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from language.sentences import sentences
from training.preparation import passages, prepare

# BERT itself did nine tenths of its pretraining at this length, at a fraction of the cost.
PAIR_TOKENS = 128
_WORDS_IN_A_PASSAGE = 36


class Pair(NamedTuple):
    ids: np.ndarray
    segments: np.ndarray
    is_next: bool


def make_pairs(texts: Sequence[str], tokenizer: Any, most_tokens: int, seed: int) -> list[Pair]:
    """Every other passage, followed half the time by its sequel, else by another text's passage."""
    random = np.random.default_rng(seed)
    documents = [_passages_of(text) for text in texts]
    pairs = []
    for index, document in enumerate(documents):
        for start in range(0, len(document), 2):
            sequel = document[start + 1 : start + 2]
            is_next = bool(sequel) and random.random() < 0.5
            other = documents[(index + random.integers(1, len(documents))) % len(documents)]
            second = sequel[0] if is_next else other[random.integers(len(other))]
            both = tokenizer(
                document[start],
                second,
                truncation=True,
                max_length=most_tokens,
                return_token_type_ids=True,
            )
            ids, segments = np.array([both["input_ids"], both["token_type_ids"]], dtype=np.int32)
            pairs.append(Pair(ids, segments, is_next))
    return pairs


def _passages_of(text: str) -> list[str]:
    """Runs of whole sentences, as far as the sentences' lengths allow."""
    runs: list[list[str]] = []
    for sentence in sentences(text):
        for piece in map(str.split, passages(prepare(sentence), _WORDS_IN_A_PASSAGE)):
            if runs and len(runs[-1]) + len(piece) <= _WORDS_IN_A_PASSAGE:
                runs[-1] += piece
            else:
                runs.append(piece)
    return [" ".join(run) for run in runs]
