"""Which reviews the out-of-fold predictions contradict most. Plain Python only."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from msgspec import Struct

from training.reports import Prediction

# An answer is doubted when the model thinks another this many times as likely.
_ODDS = 4


class Doubt(Struct, frozen=True):
    """`items` are the doubted ones, the most doubted first.

    `surprise` adds up, in bits, how much likelier the model found its own answers to them.
    """

    id: str
    surprise: float
    items: list[str]


def second_look(
    predictions: Sequence[Prediction], answers: Mapping[str, Mapping[str, str]]
) -> list[Doubt]:
    """The pages with a doubted answer, the most contradicted first. `answers` is by page id."""
    bits: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for prediction in predictions:
        for key, answer in answers.get(prediction.id, {}).items():
            if chances := prediction.items.get(key):
                odds = max(chances.values()) / max(chances.get(answer, 0), 0.01)
                bits[prediction.id][key].append(math.log2(odds))
    doubts = []
    for id_, by_item in bits.items():
        means = {key: fmean(repeats) for key, repeats in by_item.items()}
        doubted = {key: mean for key, mean in means.items() if mean >= math.log2(_ODDS)}
        if doubted:
            items = sorted(doubted, key=lambda key: -doubted[key])
            doubts.append(Doubt(id_, sum(doubted.values()), items))
    return sorted(doubts, key=lambda doubt: (-doubt.surprise, doubt.id))
