import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import binom
from sklearn.linear_model import Ridge

from training.contract import Setup, what_is_wrong
from training.promise import promise
from training.rubric.answers import Scoring
from training.rubric.ridge import ridge
from training.rubric.sentences import MOST_WORDS, split


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_ridge_agrees_with_scikit_learn_for_each_columns_prior(form):
    random = np.random.default_rng(0)
    x, prior = (random.random((40, 90)) < 0.2).astype(np.float32), random.random((90, 2))
    y = random.normal(size=(40, 2)).astype(np.float32)

    weights = ridge(form(x), y - y.mean(axis=0), 0.7, prior)

    for column in range(2):
        scale = np.sqrt(prior[:, column] / (x.var(axis=0) @ prior[:, column]))
        expected = Ridge(0.7).fit(x * scale, y[:, column]).coef_ * scale
        assert weights[:, column] == pytest.approx(expected, abs=0.03 * np.abs(expected).max())


def test_a_few_pages_all_right_earn_no_promise_and_many_do():
    def earned(pages):
        return promise(np.linspace(0.6, 0.9, pages), np.ones(pages, dtype=bool), 0.1)

    assert earned(20).confidence is None
    assert (earned(100).confidence, earned(100).share) == (0.6, 1)
    assert binom.cdf(0, 100, earned(100).bound) == pytest.approx(0.005)


def test_the_promised_rate_holds_on_unseen_pages_at_least_19_times_in_20():
    random, true_errors = np.random.default_rng(0), []
    for _ in range(300):
        confidence = random.uniform(0.5, 1, 400)
        if least := promise(confidence, random.random(400) < confidence, 0.2).confidence:
            true_errors.append((1 - least) / 2)

    assert len(true_errors) > 200
    assert np.mean(np.array(true_errors) > 0.2) <= 0.05


def test_pages_that_tie_are_answered_together_or_not_at_all():
    right = np.r_[np.ones(100, dtype=bool), np.zeros(100, dtype=bool)]

    assert promise(np.full(200, 0.8), right, 0.2).confidence is None


@pytest.mark.parametrize("rate", [0, 0.9, float("nan")])
def test_an_impossible_error_rate_is_refused(rate):
    assert "error rate" in str(what_is_wrong(Setup(error_rate=rate)))


def test_nine_scores_in_ten_fall_inside_their_interval():
    random = np.random.default_rng(0)
    totals = random.normal(size=4000)
    scores = 20 + 3 * totals + random.normal(0, 2, 4000)

    scoring = Scoring.fit(totals[:1000], scores[:1000])

    said = zip(map(scoring, totals[1000:]), scores[1000:], strict=True)
    assert np.mean([one.low <= true <= one.high for one, true in said]) == pytest.approx(
        0.9, abs=0.03
    )


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["ضَغط", "Dr.", "😀", "5.2", ". ", "\n", " ", "a " * 90, "؟"])))
def test_sentences_are_ordered_short_and_lose_no_letter(pieces):
    text = "".join(pieces)

    found = split(text)

    offsets = [offset for one in found for offset in (one.start, one.end)]
    kept = [text[one.start : one.end] for one in found]
    assert offsets == sorted(offsets)
    assert all(len(one.split()) <= MOST_WORDS for one in kept)
    assert list(filter(str.isalnum, "".join(kept))) == list(filter(str.isalnum, text))
