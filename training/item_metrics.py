"""Metrics of what a model says besides the label: items, the score, and when it is sure."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from language.messages import message
from training import metrics
from training.jobs import Example, ItemScale, Target
from training.reports import Coverage, Estimate, Prediction

ITEM_METRICS = {name: metrics.METRICS[name] for name in ("auc", "accuracy", "ece")}
SCORE_METRICS = {
    "mae": message("Mean error of the score"),
    "within": message("Scores inside their interval"),
}


def of_items(
    predictions: Sequence[Prediction], pages: dict[str, Example], target: Target
) -> dict[str, dict[str, Estimate]]:
    """Each item is judged as a label of its own, on the pages to which it applies."""
    found = {}
    for item in target.items:
        answered = [
            (one, answer)
            for one in predictions
            if item.key in one.items and (answer := pages[one.id].answers.get(item.key, ""))
            if answer in item.points
        ]
        if answered:
            found[item.key] = _of_item(item, answered)
    return found


def _of_item(item: ItemScale, answered: list[tuple[Prediction, str]]) -> dict[str, Estimate]:
    said = [max(item.points, key=one.items[item.key].__getitem__) for one, _ in answered]
    # An option that nobody gave would leave every mean over the options undefined.
    used = {answer for _, answer in answered} | set(said)
    options = [option for option in item.points if option in used or len(used) == 1]
    chances = np.array([[one.items[item.key][key] for key in options] for one, _ in answered])
    chances /= chances.sum(axis=1, keepdims=True)
    as_labels = [
        replace(one, label=answer, predicted=predicted, probabilities=row)
        for (one, answer), predicted, row in zip(answered, said, chances.tolist(), strict=True)
    ]
    return metrics.score(as_labels, Target(classes=options, positive=options[-1])).metrics


def of_score(predictions: Sequence[Prediction], pages: dict[str, Example]) -> dict[str, Estimate]:
    groups, errors, within = [], [], []
    for one in predictions:
        if one.score and (true := pages[one.id].score) is not None:
            value, low, high = np.array([one.score.value, one.score.low, one.score.high])
            groups.append(one.group)
            errors.append(abs(value - true))
            within.append(low <= true <= high)
    if not groups:
        return {}
    figures = {"mae": errors, "within": within}
    return {name: metrics.mean(values, groups, name) for name, values in figures.items()}


def coverage(predictions: Sequence[Prediction]) -> list[Coverage]:
    """The accuracy of the surest tenth of the predictions, the surest two tenths, and so on."""
    surest = sorted(predictions, key=lambda one: -one.confidence)
    sizes = sorted({-(-len(surest) * tenths // 10) for tenths in range(1, 11)})
    return [_covering(surest[:size], len(surest)) for size in sizes]


def when_sure(predictions: Sequence[Prediction]) -> Coverage | None:
    sure = [one for one in predictions if one.sure]
    return _covering(sure, len(predictions)) if sure else None


def _covering(some: list[Prediction], total: int) -> Coverage:
    return Coverage(len(some) / total, sum(one.predicted == one.label for one in some) / len(some))
