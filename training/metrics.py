"""Metrics of predictions, with intervals from a bootstrap over the split's groups.

A bootstrap draw is a weight for each page, so every metric takes a matrix of weights, one row
a draw, and gives one figure a row. NaN stands for undefined until an Estimate is made.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from language.messages import Refused, message
from training.jobs import Target
from training.reports import Bin, Estimate, Prediction, Scores

DRAWS = 1000
BINS = 10
MANY_GROUPS = 100

METRICS = {
    "accuracy": message("Accuracy"),
    "balanced_accuracy": message("Balanced accuracy"),
    "precision": message("Precision"),
    "recall": message("Recall"),
    "f1": message("F1"),
    "macro_f1": message("Macro F1"),
    "mcc": message("MCC"),
    "auc": message("AUC"),
    "ece": message("Calibration error"),
    "entropy": message("Prediction entropy (bits)"),
    "confidence_right": message("Confidence when right"),
    "confidence_wrong": message("Confidence when wrong"),
}
LOWER_IS_BETTER = frozenset({"ece", "confidence_wrong"})

_CLASS_ABSENT = message("A class has no pages here.")
_WHY_UNDEFINED = {
    "precision": message("No page was predicted to be in the positive class."),
    "mcc": message("The labels or the predictions are all of one class."),
    "confidence_right": message("No prediction was right."),
    "confidence_wrong": message("No prediction was wrong."),
}
# Every other metric lies from 0 to 1.
_RANGES = {"mcc": (-1, 1), "entropy": (0, np.inf), "mae": (0, np.inf), "mean": (-np.inf, np.inf)}

# By metric, or by (metric, class).
Figures = dict[str | tuple[str, str], np.ndarray]


class _Doubt(NamedTuple):
    """What resampling the groups cannot show."""

    # Draws from a few groups vary too little: with three, "95%" would hold about 70 times in 100.
    stretch: float
    # The share of mistakes that could have gone unnoticed where none was seen.
    unnoticed: float


def score(predictions: Sequence[Prediction], target: Target, *, draws: int = DRAWS) -> Scores:
    """Sum up a run's predictions, or those for any subset of its pages but the empty one."""
    figures, doubt = _bootstrap(predictions, target, draws), _doubt_of(predictions)
    truth, predicted, probabilities = _arrays(predictions, target)
    confusion = np.zeros((len(target.classes),) * 2, dtype=int)
    np.add.at(confusion, (truth, predicted), 1)
    return Scores(
        pages=len({prediction.id for prediction in predictions}),
        metrics={name: _estimate(name, figures[name], doubt) for name in METRICS},
        classes={
            label: {
                name: _estimate(name, figures[name, label], doubt) for name in ("accuracy", "ece")
            }
            for label in target.classes
        },
        confusion=confusion.tolist(),
        reliability={
            label: _reliability(probabilities[:, index], truth == index)
            for index, label in enumerate(target.classes)
        },
    )


def difference(
    first: Sequence[Prediction], second: Sequence[Prediction], target: Target, *, draws: int = DRAWS
) -> dict[str, Estimate]:
    """Each metric of `first` minus that of `second`, with a paired interval."""
    if {(p.id, p.group, p.label) for p in first} != {(p.id, p.group, p.label) for p in second}:
        raise Refused("These runs were not tested on the same pages, so they cannot be paired.")
    ours, theirs = _bootstrap(first, target, draws), _bootstrap(second, target, draws)
    doubt = _doubt_of(first)
    return {
        name: _estimate(name, ours[name] - theirs[name], doubt, is_gain=True) for name in METRICS
    }


def mean(values: Sequence[float], groups: Sequence[str], name: str = "mean") -> Estimate:
    """The mean of a figure that each prediction has, given the group of each."""
    names, of = np.unique(groups, return_inverse=True)
    means = [
        _ratio(weights[:, of] @ np.array(values), weights[:, of].sum(axis=1))
        for weights in _weights(len(names), DRAWS)
    ]
    return _estimate(name, np.concatenate(means), _doubt(groups, len(names)))


def _doubt_of(predictions: Sequence[Prediction]) -> _Doubt:
    groups_by_class = Counter(label for label, _ in {(p.label, p.group) for p in predictions})
    doubt = _doubt([p.group for p in predictions], min(groups_by_class.values()))
    # The baseline says the same of every page, so its zeros and ones are certain.
    return doubt if len({p.predicted for p in predictions}) > 1 else doubt._replace(unnoticed=0)


def _doubt(groups: Sequence[str], of_rarest_class: int) -> _Doubt:
    sizes = np.array([*Counter(groups).values()], float)
    # Kish's effective number: one large site among small ones counts for few.
    count = max(sizes.sum() ** 2 / (sizes**2).sum(), 2)
    stretch = 1.0
    if count < MANY_GROUPS:
        from scipy.special import stdtrit  # slow to load, and large studies never need it

        stretch = np.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.975) / 1.96
    return _Doubt(stretch, 1 - 0.025 ** (1 / min(count, of_rarest_class)))


def _bootstrap(predictions: Sequence[Prediction], target: Target, draws: int) -> Figures:
    """Each figure as observed and then in every draw. The same groups give the same draws."""
    groups = {group: index for index, group in enumerate(sorted({p.group for p in predictions}))}
    repeats = [
        [p for p in predictions if p.repeat == repeat]
        for repeat in sorted({p.repeat for p in predictions})
    ]
    arrays = [(_arrays(part, target), [groups[p.group] for p in part]) for part in repeats]
    blocks = [
        _merge([_figures(weights[:, of], *part, target) for part, of in arrays], _mean_of_defined)
        for weights in _weights(len(groups), draws)
    ]
    figures = _merge(blocks, np.concatenate)
    if all(len({p.predicted for p in part}) == 1 for part in repeats):
        figures["mcc"][:] = np.nan
    if all(p.predicted != target.positive for p in predictions):
        figures["precision"][:] = np.nan
    return figures


def _weights(groups: int, draws: int) -> Iterator[np.ndarray]:
    yield np.ones((1, groups))
    if groups < 2:
        return
    random = np.random.default_rng(0)
    # A hundred draws at a time, so that memory grows with the pages alone.
    for start in range(0, draws, 100):
        size = min(100, draws - start)
        yield random.multinomial(groups, np.full(groups, 1 / groups), size).astype(float)


def _merge(parts: list[Figures], join: Callable[[list[np.ndarray]], np.ndarray]) -> Figures:
    return {key: join([part[key] for part in parts]) for key in parts[0]}


def _mean_of_defined(rows: list[np.ndarray]) -> np.ndarray:
    return _ratio(np.nansum(rows, axis=0), np.isfinite(rows).sum(axis=0))


def _arrays(
    predictions: Sequence[Prediction], target: Target
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return (
        np.array([target.classes.index(p.label) for p in predictions]),
        np.array([target.classes.index(p.predicted) for p in predictions]),
        np.array([p.probabilities for p in predictions]),
    )


def _figures(
    weights: np.ndarray,
    truth: np.ndarray,
    predicted: np.ndarray,
    probabilities: np.ndarray,
    target: Target,
) -> Figures:
    def mean(values: np.ndarray, among: np.ndarray) -> np.ndarray:
        return _ratio(weights @ (values * among), weights @ among)

    one_hot = np.eye(len(target.classes))
    actual, said = one_hot[truth], one_hot[predicted]
    right, everyone = truth == predicted, np.ones(len(truth))
    in_class, called, hits = weights @ actual, weights @ said, weights @ (actual * said)
    recall, f1 = _ratio(hits, in_class), _ratio(2 * hits, in_class + called)
    columns = list(zip(probabilities.T, actual.T, strict=True))
    errors = np.stack([_calibration_error(weights, *column) for column in columns], axis=1)
    confidence = (probabilities * said).sum(axis=1)
    bits = -(probabilities * np.log2(np.clip(probabilities, 1e-300, 1))).sum(axis=1)
    positive = target.classes.index(target.positive)
    has_classes = (in_class > 0).sum(axis=1) > 1
    figures: Figures = {
        "accuracy": mean(right, everyone),
        "balanced_accuracy": recall.mean(axis=1),
        # A draw or repeat that never names a class earns 0. Leaving it out would flatter the model.
        "precision": np.nan_to_num(_ratio(hits, called)[:, positive]),
        "recall": recall[:, positive],
        "f1": f1[:, positive],
        "macro_f1": f1.mean(axis=1),
        "mcc": np.where(has_classes, np.nan_to_num(mcc(in_class, called, hits)), np.nan),
        "auc": np.mean([_auc(weights, *column) for column in columns], axis=0),
        "ece": errors.mean(axis=1),
        "entropy": mean(bits, everyone),
        "confidence_right": mean(confidence, right),
        "confidence_wrong": mean(confidence, ~right),
    }
    for index, label in enumerate(target.classes):
        figures["accuracy", label] = recall[:, index]
        figures["ece", label] = errors[:, index]
    return figures


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0)


def mcc(in_class: np.ndarray, called: np.ndarray, hits: np.ndarray) -> np.ndarray:
    """Gorodkin's form, which holds for any number of classes."""
    pages = in_class.sum(axis=1)
    spread = (pages**2 - (called**2).sum(axis=1)) * (pages**2 - (in_class**2).sum(axis=1))
    return _ratio(
        hits.sum(axis=1) * pages - (in_class * called).sum(axis=1), np.sqrt(spread.clip(min=0))
    )


def _auc(weights: np.ndarray, probability: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """The chance that a page of the class outranks one outside it, a tie counting half."""
    order = np.argsort(probability)
    _, starts = np.unique(probability[order], return_index=True)
    inside = np.add.reduceat((weights * actual)[:, order], starts, axis=1)
    outside = np.add.reduceat((weights * (1 - actual))[:, order], starts, axis=1)
    wins = (inside * (outside.cumsum(axis=1) - outside / 2)).sum(axis=1)
    return _ratio(wins, inside.sum(axis=1) * outside.sum(axis=1))


def _bin_of(probability: np.ndarray) -> np.ndarray:
    return np.minimum((probability * BINS).astype(int), BINS - 1)


def _calibration_error(
    weights: np.ndarray, probability: np.ndarray, actual: np.ndarray
) -> np.ndarray:
    gaps = np.eye(BINS)[_bin_of(probability)] * (probability - actual)[:, None]
    return _ratio(np.abs(weights @ gaps).sum(axis=1), weights.sum(axis=1))


def _reliability(probability: np.ndarray, actual: np.ndarray) -> list[Bin]:
    bins = []
    for index in np.unique(_bin_of(probability)).tolist():
        inside = _bin_of(probability) == index
        means = float(probability[inside].mean()), float(actual[inside].mean())
        bins.append(Bin(index / BINS, (index + 1) / BINS, int(inside.sum()), *means))
    return bins


def _estimate(name: str, figures: np.ndarray, doubt: _Doubt, is_gain: bool = False) -> Estimate:
    value, drawn = figures[0], figures[1:][np.isfinite(figures[1:])]
    if np.isnan(value):
        return Estimate(None, reason=_WHY_UNDEFINED.get(name, _CLASS_ABSENT))
    if not drawn.size:
        return Estimate(float(value))
    if name == "ece":
        # Resampling adds noise to every bin, which only ever raises this error. Take that out.
        drawn = drawn - np.median(drawn) + value
    ends = value + doubt.stretch * (np.percentile(drawn, [2.5, 97.5]) - value)
    if not is_gain and np.allclose(ends, value) and np.isclose(value, [0, 1]).any():
        ends = value + np.array([-doubt.unnoticed, doubt.unnoticed])
    least, most = _RANGES.get(name, (0, 1))
    if is_gain:
        least, most = least - most, most - least
    low, high = ends.clip(min(least, value), max(most, value))
    return Estimate(float(value), float(low), float(high))
