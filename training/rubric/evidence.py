"""The sentences that an answer rests on: those without which the model would think otherwise."""

from collections.abc import Callable

import numpy as np

from training.reports import Evidence
from training.rubric.lens import Seen
from training.rubric.reading import Reading

MOST_CITED = 3
# A cited sentence changes the item's probabilities by this much, and a third as much as the first.
_LEAST_EFFECT = 0.03
_SHARE_OF_STRONGEST = 1 / 3
# In standard deviations above the mean sentence, for items that have guidance or highlights.
_LEAST_RELEVANCE = 1.0
_MOST_TRIED = 100

# Given pages, for each item a row of its answers' probabilities for each page.
Answer = Callable[[Seen], list[np.ndarray]]


def cite(reading: Reading, seen: Seen, answer: Answer) -> list[list[Evidence]]:
    """Each item's evidence in the one page seen, found by leaving out each sentence in turn."""
    [rows] = seen.pages
    in_text = np.array([0 <= sentence.start < sentence.end for sentence in reading.sentences])
    relevant = (seen.relevance >= _LEAST_RELEVANCE) | ~seen.relevance.any(axis=0)
    tried = _worth_trying(seen, relevant & in_text[:, None], answer)
    # A page of one sentence has nothing left without it, and so nothing to single out.
    without = [np.delete(rows, row) if len(rows) > 1 else rows for row in tried]
    found = []
    for item, chances in enumerate(answer(seen.excerpts([rows, *without]))):
        changes = (chances[0] - chances[1:]) * relevant[tried, item, None]
        supports = changes[:, chances[0].argmax()] > 0
        cited = [(reading.sentences[tried[i]], bool(supports[i])) for i in _strongest(changes)]
        found.append([Evidence(one.start, one.end, support) for one, support in cited])
    return found


def _worth_trying(seen: Seen, eligible: np.ndarray, answer: Answer) -> np.ndarray:
    """On a long page, only the sentences that say the most of some item when read alone."""
    rows = np.flatnonzero(eligible.any(axis=1))
    if len(rows) <= _MOST_TRIED:
        return rows
    alone = answer(seen.excerpts(list(rows[:, None])))
    telling = np.stack([np.abs(one - np.median(one, axis=0)).sum(axis=1) for one in alone], axis=1)
    ranks = (-telling * eligible[rows]).argsort(axis=0).argsort(axis=0)
    return rows[ranks.min(axis=1).argsort()[:_MOST_TRIED]]


def _strongest(changes: np.ndarray) -> list[int]:
    """The largest changes that go the way of the largest of all."""
    effects = np.abs(changes).sum(axis=1) / 2
    order = np.argsort(-effects).tolist()
    least = max(_LEAST_EFFECT, effects.max(initial=0) * _SHARE_OF_STRONGEST)
    strong = [i for i in order if effects[i] >= least and changes[i] @ changes[order[0]] > 0]
    return strong[:MOST_CITED]
