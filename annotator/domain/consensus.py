"""What several reviews of one page add up to."""

from collections import Counter
from collections.abc import Sequence

from annotator.domain.rubric import Answers, Rubric


def agreed(rubric: Rubric, reviews: Sequence[Answers]) -> Answers:
    """The answers that every review gave."""
    return _given_by(len(reviews), rubric, reviews)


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
