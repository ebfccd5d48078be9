"""From answers to a raw score, and from raw scores to labels. Labels are decided exactly."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from annotator.domain.rubric import NOT_APPLICABLE, Answers, Item, Rubric, Rule
from language.messages import Message, Refused, message

Label = Literal["high", "low"]
Number = Fraction | float


def exact(number: Number) -> Fraction:
    """A float counts as the decimal that was written, so that 0.1 is one tenth."""
    return number if isinstance(number, Fraction) else Fraction(str(number))


# Weights, bounds and scores are few, and are read for every page.
_fraction = lru_cache(maxsize=1024)(Fraction)
_known = lru_cache(maxsize=1024)(exact)


def plain(number: Number) -> float:
    """A score as people write it: 14, not 14.0."""
    return int(number) if number == int(number) else float(number)


class Scorer:
    """Scores many pages by one rubric, in whole numbers over a common denominator."""

    def __init__(self, rubric: Rubric) -> None:
        self.rubric = rubric
        worth = {item.key: _worth(item, rubric.rule) for item in rubric.items}
        self.unit = math.lcm(*(n.denominator for by in worth.values() for n in by.values()))
        self.earned = {
            key: {answer: int(n * self.unit) for answer, n in by.items()}
            for key, by in worth.items()
        }
        self._counts = [(item, self._counted(item)) for item in rubric.items]

    def _counted(self, item: Item) -> dict[str, tuple[int, int]]:
        """What each answer adds to a page's points, and to the most that it could have."""
        earned = self.earned[item.key]
        counts = {answer: (n, max(earned.values())) for answer, n in earned.items()}
        return counts | ({NOT_APPLICABLE: (0, 0)} if item.allows_not_applicable else {})

    def __call__(self, answers: Answers) -> Fraction | None:
        given: Answers = {}
        earned = possible = 0
        is_scored = self.rubric.rule != "answer"
        for item, counts in self._counts:
            answer = answers.get(item.key, "")
            if item.shown_if and not item.applies(given):
                answer = NOT_APPLICABLE
            elif counted := counts.get(answer):
                earned += counted[0]
                possible += counted[1]
            elif answer in item.choices:
                is_scored = False  # It rules the page out.
            else:
                raise Refused("The item “%(item)s” has no answer.", item=item.key)
            given[item.key] = answer
        if not possible or not is_scored:
            return None
        return _fraction(earned, possible if self.rubric.rule == "share" else self.unit)


def _worth(item: Item, rule: Rule) -> dict[str, Fraction]:
    """What each answer earns: its points or, by the share rule, how much of the item it meets."""
    weight = _known(item.weight)
    if rule != "share":
        return {option.key: weight * option.points for option in item.kept_options}
    least, most = item.points_range
    span = most - least or 1
    return {o.key: weight * Fraction(o.points - least, span) for o in item.kept_options}


def score_range(rubric: Rubric) -> tuple[Fraction, Fraction]:
    """The lowest and the highest raw score that a page can get."""
    if rubric.rule == "share":
        return Fraction(0), Fraction(1)
    worth = [_worth(item, rubric.rule).values() for item in rubric.items]
    return sum(map(min, worth), Fraction(0)), sum(map(max, worth), Fraction(0))


class Cutoff(Struct, frozen=True):
    """A rule with its bounds frozen. The bounds are None when no page has a score."""

    rule: Rule
    lowest: float | None
    highest: float | None
    # By the rule "sum", the rubric's own cut-off.
    fixed: float | None = None

    @property
    def reason(self) -> Message | None:
        """Why there are no labels, if there are none."""
        if self.rule == "answer":
            return None
        if self.lowest is None or self.highest is None:
            return message("No page has a score yet, so there are no labels.")
        if self.lowest == self.highest:
            return message(
                "Every page has the same score, %(score)s, so none can be labelled high or low.",
                score=plain(self.lowest),
            )
        return None

    @property
    def raw(self) -> float | None:
        """A page at this raw score or above it is high."""
        if (bounds := self._bounds()) is None:
            return None
        if self.rule == "share":
            return 0.5
        if self.fixed is not None:
            return plain(self.fixed)
        square = bounds[0] * bounds[1]
        return plain(math.sqrt(square.numerator) / math.sqrt(square.denominator))

    def label(self, raw: Number | None) -> Label | None:
        if raw is None or (bounds := self._bounds()) is None:
            return None
        if self.rule == "share":
            return "high" if exact(raw) >= Fraction(1, 2) else "low"
        if self.fixed is not None:
            return "high" if exact(raw) >= _known(self.fixed) else "low"
        # This is log and min-max against 0.5, without the logs that get ties wrong.
        return "high" if raw > 0 and exact(raw) ** 2 >= bounds[0] * bounds[1] else "low"

    def label_of(self, scorer: Scorer, answers: Answers) -> str | None:
        """One of the rubric's classes, by any rule, or None for a page that gets no label."""
        rubric = scorer.rubric
        if not (item := rubric.label_item):
            return self.label(scorer(answers))
        answer = answers.get(item.key)
        return (
            answer if answer in scorer.earned[item.key] and not rubric.rules_out(answers) else None
        )

    def normalized(self, raw: Number | None) -> float | None:
        """From 0 to 1. With no fixed cut-off, it is at least 0.5 exactly when the page is high."""
        if raw is None or (bounds := self._bounds()) is None:
            return None
        if self.rule == "share":
            return float(raw)
        lowest, highest = bounds
        # A single reviewer's score can lie outside bounds that came from consensus.
        score = min(max(exact(raw), lowest), highest)
        if self.fixed is not None:
            return float((score - lowest) / (highest - lowest))
        if score**2 == lowest * highest:
            return 0.5
        return math.log(score / lowest) / math.log(highest / lowest)

    def _bounds(self) -> tuple[Fraction, Fraction] | None:
        if self.lowest is None or self.highest is None or self.lowest == self.highest:
            return None
        return _known(self.lowest), _known(self.highest)


def fit_cutoff(rubric: Rubric, raws: Iterable[Number | None]) -> Cutoff:
    """Freeze the bounds: of all these pages by the published rule, else of the rubric itself."""
    scores = (
        score_range(rubric) if rubric.rule != "published" else [r for r in raws if r is not None]
    )
    if not scores or rubric.rule == "answer":
        return Cutoff(rubric.rule, None, None)
    fixed = rubric.high_from if rubric.rule == "sum" else None
    return Cutoff(rubric.rule, float(min(scores)), float(max(scores)), fixed)
