"""What several reviews of one page add up to."""

from collections import Counter
from collections.abc import Sequence

from annotator.domain.rubric import NOT_APPLICABLE, Answers, Rubric


def agreed(rubric: Rubric, reviews: Sequence[Answers]) -> Answers:
    """The answers that every review gave."""
    return _given_by(len(reviews), rubric, reviews)


def beyond_dispute(rubric: Rubric, reviews: Sequence[Answers]) -> Answers:
    """The agreed answers, less any hidden item that settling a difference could bring to light."""
    answers = agreed(rubric, reviews)
    for item in rubric.items:
        is_unanswered = answers.get(item.key) == NOT_APPLICABLE
        if is_unanswered and item.shown_if and item.shown_if.item not in answers:
            del answers[item.key]
    return answers


def majority(rubric: Rubric, reviews: Sequence[Answers]) -> Answers:
    """The answers that more than half of the reviews gave."""
    return _given_by(len(reviews) // 2 + 1, rubric, reviews)


def matches(rubric: Rubric, review: Answers, settled: Answers) -> int:
    return len(agreed(rubric, [review, settled]))


def _given_by(needed: int, rubric: Rubric, reviews: Sequence[Answers]) -> Answers:
    answers = {}
    for item in rubric.items:
        votes = Counter(review[item.key] for review in reviews if item.key in review)
        for answer, count in votes.most_common(1):
            if count >= needed:
                answers[item.key] = answer
    return answers
