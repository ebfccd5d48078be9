"""How each reviewer did in a practice round."""

from collections import defaultdict
from dataclasses import dataclass

from annotator import access
from annotator.domain import consensus
from annotator.models.accounts import User
from annotator.models.rounds import Round


@dataclass(frozen=True)
class Mark:
    share: float
    is_complete: bool
    has_passed: bool


def marks(viewer: User, round_: Round) -> dict[int, Mark]:
    """By reviewer: the share of their answers that match the settled ones."""
    rubric, pages = round_.rubric, round_.pages.count()
    submitted = round_.assignments.filter(review__isnull=False)
    if not access.is_lead(viewer, round_.study):
        submitted = submitted.filter(reviewer=viewer)
    rows = access.reveal(viewer, submitted, page="round_page__page").values_list(
        "reviewer", "review__answers", "round_page__consensus__answers"
    )
    matches = defaultdict(list)
    for reviewer, given, settled in rows:
        matches[reviewer].append(consensus.matches(rubric, given, settled))
    found = {}
    for reviewer, counts in matches.items():
        right, asked, is_complete = (
            sum(counts),
            len(counts) * len(rubric.items),
            len(counts) == pages,
        )
        has_passed = is_complete and 100 * right >= (round_.pass_mark or 0) * asked
        found[reviewer] = Mark(right / asked, is_complete, has_passed)
    return found
