import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.special import softmax
from sklearn import metrics as reference

from language.messages import Refused
from training.calibration import Calibration
from training.contract import Prediction, Target, difference, score

THREE = Target(classes=["low", "high", "unsure"])


def predictions(truth, probabilities, target=None, group=str):
    classes = (target or Target()).classes
    return [
        Prediction(
            id=str(index),
            group=group(index),
            repeat=0,
            fold=0,
            label=classes[label],
            predicted=classes[np.argmax(row)],
            probabilities=list(row),
            uncalibrated=list(row),
        )
        for index, (label, row) in enumerate(zip(truth, probabilities, strict=True))
    ]


def simulated(pages, seed=0, share=0.5, strength=1.0):
    """Labels, and the logits that are their true odds."""
    random = np.random.default_rng(seed)
    odds = strength * random.normal(size=pages) + np.log(share / (1 - share))
    logits = np.c_[np.zeros(pages), odds]
    return (random.random(pages) < softmax(logits, axis=1)[:, 1]).astype(int), logits


@given(st.integers(0, 10_000), st.sampled_from([Target(), THREE]))
def test_metrics_equal_scikit_learns(seed, target):
    random, classes = np.random.default_rng(seed), len(target.classes)
    truth = random.permutation(np.arange(40) % classes)
    # Few distinct values, so that the ranking has ties.
    probabilities = softmax(random.integers(0, 3, (40, classes)), axis=1).round(9)
    said = probabilities.argmax(axis=1)

    scores = score(predictions(truth, probabilities, target), target, draws=0)

    expected = {
        "accuracy": reference.accuracy_score(truth, said),
        "balanced_accuracy": reference.balanced_accuracy_score(truth, said),
        "precision": reference.precision_score(truth == 1, said == 1),
        "recall": reference.recall_score(truth == 1, said == 1),
        "f1": reference.f1_score(truth == 1, said == 1),
        "macro_f1": reference.f1_score(truth, said, average="macro"),
        "mcc": reference.matthews_corrcoef(truth, said),
        "auc": reference.roc_auc_score(np.eye(classes)[truth], probabilities),
    }
    assert {name: scores.metrics[name].value for name in expected} == pytest.approx(expected)
    assert scores.confusion == reference.confusion_matrix(truth, said).tolist()


def test_calibration_error_entropy_and_confidence_on_a_worked_example():
    rows = [[0.25, 0.75], [0.25, 0.75], [0.5, 0.5], [0.0, 1.0]]

    scores = score(predictions([1, 0, 0, 1], rows), Target())

    assert scores.classes["high"]["ece"].value == pytest.approx((2 * 0.25 + 0.5 + 0) / 4)
    assert scores.classes["low"]["accuracy"].value == 0.5
    assert scores.metrics["entropy"].value == pytest.approx((2 * 0.811278 + 1) / 4)
    assert scores.metrics["confidence_right"].value == 0.75
    assert scores.metrics["confidence_wrong"].value == 0.75
    assert [(b.low, b.count, b.observed) for b in scores.reliability["high"]] == [
        (0.5, 1, 0),
        (0.7, 2, 0.5),
        (0.9, 1, 1),
    ]


def test_undefined_metrics_say_why_and_are_not_zero():
    metrics = score(predictions([0, 0, 0], [[0.9, 0.1]] * 3), Target()).metrics

    assert metrics["accuracy"].value == 1
    for name in ("mcc", "auc", "precision", "balanced_accuracy", "confidence_wrong"):
        assert metrics[name].value is None
        assert metrics[name].reason


def test_an_interval_is_as_wide_as_the_groups_warrant_and_repeats_do_not_narrow_it():
    def width(some):
        accuracy = score(some, Target()).metrics["accuracy"]
        return accuracy.high - accuracy.low

    truth, rows = [0] * 200 + [1] * 200, [[0.9, 0.1]] * 400
    lone = predictions(truth, rows)

    assert width(lone) == pytest.approx(2 * 1.96 * 0.5 / 20, rel=0.1)
    assert width(lone + [replace(p, repeat=1) for p in lone]) == width(lone)
    assert width(predictions(truth, rows, group=lambda n: str(n // 16))) > 3.5 * width(lone)


@pytest.mark.parametrize(("sites", "accuracy"), [(3, 0.7), (6, 0.7), (3, 0.95)])
def test_intervals_hold_the_truth_on_a_few_sites_of_any_size(sites, accuracy):
    random, held = np.random.default_rng(0), []
    for _ in range(400):
        site = np.repeat(np.arange(sites), random.integers(2, 25, sites))
        chance = random.beta(15 * accuracy, 15 * (1 - accuracy), sites)[site]
        truth = np.arange(len(site)) % 2
        said = np.eye(2)[truth ^ (random.random(len(site)) > chance)]
        some = predictions(truth, said, group=site.astype(str).__getitem__)
        found = score(some, Target(), draws=100).metrics["accuracy"]
        assert 0 <= found.low <= found.value <= found.high <= 1
        held.append(found.low <= accuracy <= found.high)

    print(f"{sites} sites, accuracy {accuracy}: {np.mean(held):.1%}")
    assert np.mean(held) > 0.9


def test_no_mistake_on_a_few_pages_is_not_certainty():
    few, many = (
        score(predictions([0, 1] * n, [[1, 0], [0, 1]] * n), Target()).metrics for n in (5, 100)
    )

    for name in ("accuracy", "recall", "mcc", "auc"):
        assert 0 < few[name].low < 0.5 < 0.95 < many[name].low < many[name].high == 1


def test_the_baseline_and_a_run_against_itself_leave_no_doubt():
    always_high = predictions([0, 1] * 5, [[0, 1]] * 10)
    perfect = predictions([0, 1] * 5, [[1, 0], [0, 1]] * 5)

    gain = difference(perfect, perfect, Target())["mcc"]

    assert score(always_high, Target()).metrics["recall"].low == 1
    assert (gain.low, gain.high) == (0, 0)


@pytest.mark.parametrize("seed", range(5))
def test_every_interval_holds_its_own_figure(seed):
    truth, logits = simulated(300, seed)

    for estimate in score(predictions(truth, softmax(logits, axis=1)), Target()).metrics.values():
        assert estimate.low <= estimate.value <= estimate.high


def test_pairing_finds_a_small_gain_that_separate_intervals_would_hide():
    truth = [0, 1] * 100
    better, worse = (
        predictions(truth, [np.eye(2)[label ^ (n < wrong)] for n, label in enumerate(truth)])
        for wrong in (60, 68)
    )

    gain = difference(better, worse[::-1], Target())["accuracy"]

    ours, theirs = (score(one, Target()).metrics["accuracy"] for one in (better, worse))
    assert ours.low < theirs.high
    assert 0 < gain.low < gain.value < gain.high
    assert gain.value == pytest.approx(0.04)
    with pytest.raises(Refused, match="not tested on the same pages"):
        difference(better, worse[1:], Target())


@pytest.mark.parametrize("scale", [1e-3, 30])
def test_calibration_recovers_the_true_odds_from_scores_of_any_scale(scale):
    truth, logits = simulated(5000)
    scores = scale * (logits + np.array([0, 2]))

    calibrated = Calibration.fit(scores, truth).probabilities(scores)

    assert calibrated == pytest.approx(softmax(logits, axis=1), abs=0.03)


def test_a_weak_model_still_names_the_smaller_class():
    truth, logits = simulated(3000, share=0.2, strength=0.5)

    calibration = Calibration.fit(logits, truth)

    probabilities = calibration.probabilities(logits)
    assert probabilities.argmax(axis=1).mean() < 0.02
    assert 0.15 < np.mean([calibration.verdict(row) for row in probabilities]) < 0.5


def test_draws_and_repeats_that_never_name_a_class_count_as_zero():
    truth = [1] * 27 + [0] * 73
    lucky, silent = (
        predictions(truth, [np.eye(2)[int(n < k)] for n in range(100)]) for k in (1, 0)
    )
    both = lucky + [replace(p, repeat=1) for p in silent]

    alone, averaged = score(lucky, Target()).metrics, score(both, Target()).metrics

    for name in ("mcc", "precision"):
        assert alone[name].low == 0
        assert averaged[name].value == pytest.approx(alone[name].value / 2)
        assert difference(lucky, both, Target())[name].low == 0
        assert score(silent, Target()).metrics[name].value is None
