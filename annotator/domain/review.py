"""What a reviewer produces for one page."""

from msgspec import Struct, field

from annotator.domain.rubric import Answers, Rubric
from language.messages import Refused

MOST_HIGHLIGHTS = 500
LONGEST_NOTE = 10_000


class Highlight(Struct, frozen=True, order=True):
    """A passage given as evidence for an item. Offsets count code points in the snapshot's text."""

    start: int
    end: int
    item: str

    def quote(self, text: str) -> str:
        return text[self.start : self.end]


class Work(Struct, frozen=True):
    answers: Answers = field(default_factory=dict)
    highlights: list[Highlight] = field(default_factory=list)
    note: str = ""


def checked(work: Work, rubric: Rubric, text_length: int) -> Work:
    """The work in its one stored form, so that equal work compares equal."""
    if len(work.highlights) > MOST_HIGHLIGHTS:
        raise Refused("A review can hold at most %(most)s passages.", most=MOST_HIGHLIGHTS)
    keys = {item.key for item in rubric.items}
    if not all(h.item in keys and 0 <= h.start < h.end <= text_length for h in work.highlights):
        raise Refused("A marked passage does not belong to this page. Reload and mark it again.")
    return Work(rubric.complete(work.answers), sorted(set(work.highlights)), work.note)
