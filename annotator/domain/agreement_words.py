"""What the statistics are called, and what a value means in plain words."""

from typing import Literal

from annotator.domain.estimates import NOTHING_SHARED, Estimate
from language.messages import Message, message

Strength = Literal["undefined", "poor", "fair", "moderate", "good", "excellent"]

NAMES = {
    "percent_agreement": message("Raw agreement"),
    "cohen_kappa": message("Cohen's kappa"),
    "cohen_kappa_linear": message("Weighted kappa (linear)"),
    "cohen_kappa_quadratic": message("Weighted kappa (quadratic)"),
    "fleiss_kappa": message("Fleiss's kappa"),
    "alpha_nominal": message("Krippendorff's alpha (nominal)"),
    "alpha_ordinal": message("Krippendorff's alpha (ordinal)"),
    "alpha_interval": message("Krippendorff's alpha (interval)"),
    "gwet_ac1": message("Gwet's AC1"),
    "gwet_ac2_quadratic": message("Gwet's AC2 (quadratic)"),
    "icc_1_1": message("ICC(1,1)"),
    "icc_2_1": message("ICC(2,1)"),
    "icc_3_1": message("ICC(3,1)"),
    "icc_2_k": message("ICC(2,k)"),
}
REASONS_TO_REPORT = {
    "cohen_kappa": message("The answers have no order, and the same two reviewers gave them all."),
    "cohen_kappa_quadratic": message(
        "The answers are in order, so a near miss counts for more than a far one, and the same "
        "two reviewers gave them all."
    ),
    "fleiss_kappa": message(
        "The answers have no order, more than two reviewers took part, and every page has the "
        "same number of reviews."
    ),
    "alpha_nominal": message("The answers have no order, and pages differ in number of reviews."),
    "alpha_ordinal": message("The answers are in order, and more than two reviewers took part."),
    "icc_2_1": message("The same reviewers scored every page."),
    "icc_1_1": message("Different reviewers scored different pages."),
}
STRENGTHS: dict[Strength, Message] = {
    "undefined": message("Undefined"),
    "poor": message("Poor"),
    "fair": message("Fair"),
    "moderate": message("Moderate"),
    "good": message("Good"),
    "excellent": message("Excellent"),
}
_MEANINGS: dict[Strength, Message] = {
    "poor": message("Reviewers agree barely beyond chance, if at all. Discuss the guidance first."),
    "fair": message("Reviewers often read this differently. The guidance needs to be clearer."),
    "moderate": message("Reviewers agree on the clear pages and differ on others. Go over those."),
    "good": message("Reviewers agree well beyond chance, with some differences left to settle."),
    "excellent": message("Reviewers agree far beyond chance. Who reviews a page matters little."),
}
_SCORE_MEANINGS: dict[Strength, Message] = {
    "poor": message("A score says as much about who reviewed the page as about the page."),
    "moderate": message("Scores mostly reflect the page, but the reviewer still matters."),
    "good": message("Scores reflect the page far more than the reviewer."),
    "excellent": message("A page gets nearly the same score whoever reviews it."),
}
# Conventional bands, each with the value at which it starts.
_KAPPA_BANDS: dict[Strength, float] = {"excellent": 0.8, "good": 0.6, "moderate": 0.4, "fair": 0.2}
_ICC_BANDS: dict[Strength, float] = {"excellent": 0.9, "good": 0.75, "moderate": 0.5}
LOPSIDED = 0.8
FEW_PAGES_WIDTH = 0.5


def strength(statistic: str, estimate: Estimate) -> Strength:
    if estimate.value is None:
        return "undefined"
    bands = _ICC_BANDS if statistic.startswith("icc") else _KAPPA_BANDS
    # Rounded as it is shown, so that 0.60 on the screen is never called moderate.
    return next(
        (name for name, start in bands.items() if round(estimate.value, 2) >= start), "poor"
    )


def meaning(statistic: str, estimate: Estimate) -> Message:
    if estimate.value is None:
        return estimate.reason or NOTHING_SHARED
    sentences = _SCORE_MEANINGS if statistic.startswith("icc") else _MEANINGS
    return sentences[strength(statistic, estimate)]


def remark(statistics: dict[str, Estimate], recommended: str, commonest: float) -> Message | None:
    """A caution where the recommended statistic alone would mislead."""
    estimate, raw = statistics[recommended], statistics["percent_agreement"].value
    if estimate.value is None or raw is None:
        return None
    if commonest >= LOPSIDED and raw >= LOPSIDED and estimate.value < _KAPPA_BANDS["good"]:
        return message(
            "One answer was given %(share)s of the time, which holds kappa and alpha down although "
            "reviewers mostly agree. Report raw agreement and Gwet's coefficient too.",
            share=f"{commonest:.0%}",
        )
    return remark_on_width(estimate)


def remark_on_width(estimate: Estimate) -> Message | None:
    is_wide = estimate.low is None or (estimate.high or 0) - estimate.low > FEW_PAGES_WIDTH
    if estimate.value is not None and is_wide:
        return message("The interval is wide: more pages are needed to be sure.")
    return None
