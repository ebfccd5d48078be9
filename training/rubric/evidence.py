"""The sentences that an answer rests on: those without which the model would think otherwise."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit

from training.reports import Evidence
from training.rubric.lens import Seen
from training.rubric.reading import Reading

MOST_CITED = 3
# A cited sentence changes the answer's log-odds by this much, and a third as much as the first.
_LEAST_EFFECT = 0.2
_SHARE_OF_STRONGEST = 1 / 3
# In standard deviations above the mean sentence, for items that have guidance or highlights.
_RELEVANT = 1.0
# Any other sentence must matter five times as much.
_OFF_THE_SUBJECT = 0.2
# A sentence is enough if, read alone, it makes the answer this much likelier than usual.
_ENOUGH = 0.2
_MOST_TRIED = 100

# Given pages, for each item a row of its answers' probabilities for each page.
Answer = Callable[[Seen], list[np.ndarray]]


def cite(
    reading: Reading, seen: Seen, answer: Answer, usual: list[np.ndarray]
) -> list[list[Evidence]]:
    """Each item's evidence in the one page seen, found by leaving out each sentence in turn.

    Where a page says a thing so often that no sentence is needed, one that is enough is cited.
    """
    [page] = seen.pages
    rows = np.flatnonzero([0 <= one.start < one.end for one in reading.sentences])
    if not rows.size:
        return [[] for _ in usual]
    relevant = (seen.relevance[rows] >= _RELEVANT) | ~seen.relevance.any(axis=0)
    weights = np.where(relevant, 1, _OFF_THE_SUBJECT)
    alone = answer(seen.excerpts(list(rows[:, None])))
    tried = _worth_trying(alone, weights)
    without = [np.delete(page, row) if len(page) > 1 else page for row in rows[tried]]
    found = []
    for item, chances in enumerate(answer(seen.excerpts([page, *without]))):
        said = chances[0].argmax()
        odds = logit(chances[:, said].clip(1e-12, 1 - 1e-12))
        effects = (odds[0] - odds[1:]) * weights[tried, item]
        cited = [(rows[tried[i]], bool(effects[i] > 0)) for i in _strongest(effects)]
        if not cited and alone[item][:, said].max() >= usual[item][said] + _ENOUGH:
            cited = [(rows[alone[item][:, said].argmax()], True)]
        spans = [(reading.sentences[row], supports) for row, supports in cited]
        found.append([Evidence(one.start, one.end, supports) for one, supports in spans])
    return found


def _worth_trying(alone: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """The sentences that say the most of some item when read alone: on most pages, all."""
    telling = np.stack([np.abs(one - np.median(one, axis=0)).sum(axis=1) for one in alone], axis=1)
    ranks = (-telling * weights).argsort(axis=0).argsort(axis=0)
    return ranks.min(axis=1).argsort()[:_MOST_TRIED]


def _strongest(effects: np.ndarray) -> list[int]:
    """The largest effects that go the way of the largest of all."""
    effects = effects * np.sign(effects[np.abs(effects).argmax()])
    least = max(_LEAST_EFFECT, effects.max() * _SHARE_OF_STRONGEST)
    return [index for index in np.argsort(-effects)[:MOST_CITED] if effects[index] >= least]
