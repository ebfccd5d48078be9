"""How sure a model must be to answer without a human, at the error rate that the lead set."""

import numpy as np
from scipy.special import betaincinv

from language.messages import message
from training.reports import Promise, Reason

_SHARES = np.linspace(0.1, 1, 10)
# The chance that a promise is wrong, divided among the shares tried.
_RISK = 0.05


def promise(confidence: np.ndarray, right: np.ndarray, error_rate: float) -> Promise:
    """The most pages, surest first, whose errors a Clopper-Pearson bound keeps within the rate.

    `confidence` and `right` are of verdicts on pages that the model did not learn from.
    """
    for least in np.quantile(confidence, 1 - _SHARES[::-1]):
        answered = right[confidence >= least]
        hits, errors = answered.sum(), (~answered).sum()
        bound = betaincinv(errors + 1, hits, 1 - _RISK / len(_SHARES)) if hits else 1.0
        if bound <= error_rate:
            return Promise(error_rate, float(least), len(answered) / len(right), float(bound))
    return Promise(error_rate)


def doubts(promised: Promise, confidence: float) -> list[Reason]:
    percent = round(100 * promised.error_rate)
    if promised.confidence is None:
        why = message(
            "The labelled pages do not yet show that this model can keep to %(errors)s errors "
            "in 100.",
            errors=percent,
        )
    elif confidence < promised.confidence:
        why = message(
            "The model is not sure enough of this page to keep to %(errors)s errors in 100.",
            errors=percent,
        )
    else:
        return []
    return [Reason("unsure", why)]
