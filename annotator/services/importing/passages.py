"""Checking that imported evidence and sentence marks fit their page's text."""

from annotator.domain import review, sentences
from annotator.domain.batches import batches
from annotator.domain.review import Work
from annotator.domain.rubric import Rubric
from annotator.models.pages import Page, Snapshot
from annotator.services.collection import pages
from annotator.tables.entries import Entry
from annotator.tables.faults import FaultList
from annotator.tables.given import FINAL
from language.messages import Refused, message


def check(rubric: Rubric, found: list[tuple[Page, Entry]], column: str, faults: FaultList) -> None:
    """`column` is the one that holds them."""
    marked = [
        (pages.in_use(page).snapshot_id or 0, entry)
        for page, entry in found
        if any(rubric.unit == "sentence" or w.highlights for g in entry.given for w in g.works)
    ]
    for batch in batches(marked, 100):
        saved = Snapshot.objects.filter(pk__in=[snapshot for snapshot, _ in batch])
        texts = dict(saved.values_list("pk", "text"))
        for snapshot, entry in batch:
            text = texts.get(snapshot, entry.text)
            # A third reviewer is asked only about the sentences in dispute.
            later = [given for given in entry.given if given.reviewer != FINAL][2:]
            for given in entry.given:
                if not all(_fits(work, rubric, text, given in later) for work in given.works):
                    astray = message(
                        "Row %(row)s, column “%(column)s”: these passages do not fit the page's "
                        "text and the rubric. They need the text that was reviewed.",
                        row=given.row,
                        column=column,
                    )
                    faults.add(astray)


def _fits(work: Work, rubric: Rubric, text: str, may_be_partial: bool) -> bool:
    if rubric.unit == "sentence":
        keys = {sentences.key_of(*span) for span in sentences.split(text)}
        marks = {mark.key for mark in sentences.marks(rubric)}
        is_covered = set(work.answers) <= keys if may_be_partial else set(work.answers) == keys
        return is_covered and set(work.answers.values()) <= marks
    try:
        review.checked(work, rubric, len(text))
    except Refused:
        return False
    return True
