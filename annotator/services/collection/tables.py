"""Importing a table of texts or addresses, with or without answers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from annotator import access
from annotator.domain.rubric import Answers
from annotator.models.accounts import User
from annotator.models.pages import Page
from annotator.models.rounds import Round
from annotator.models.studies import RubricVersion, Study
from annotator.services import rounds
from annotator.services.attempts import Attempt
from annotator.services.collection import fetching, pages, texts
from annotator.tables.cells import excerpt
from annotator.tables.pages import PageRow, read_pages
from annotator.tables.reader import Table
from language.messages import Refused

Answered = list[tuple[Page, Answers]]


@dataclass(frozen=True)
class Imported:
    added: int
    known: int
    round: Round | None
    answers_waiting: int
    """Pages whose answers are imported once they have been fetched."""


def import_table(*, by: User, rubric_version: RubricVersion, table: Table) -> Imported:
    """All or nothing. Texts are included at once; addresses are fetched and then screened."""
    study = rubric_version.study
    access.require_lead(by, study)
    rows = _one_for_each_page(read_pages(table, rubric=rubric_version.rubric, needs_text=False))
    urls = {row.row: pages.address_in(table, row) for row in rows}
    by_id = _named_by_id(study, rows, urls)
    others = [row for row in rows if row.row not in by_id]
    wanted = [texts.Text(row.text, row.title, urls[row.row], row.id) for row in others]
    with texts.adding(by=by, study=study, texts=wanted) as (found, new):
        page_of = by_id | {row.row: page for row, page in zip(others, found, strict=True)}
        answered = _distinct([(page_of[row.row], row.answers) for row in rows if row.answers])
        _require_not_excluded(answered)
        round_ = _import_saved(by, rubric_version, answered)
        waiting = [(page.pk, answers) for page, answers in answered if not page.snapshot_id]
        if waiting:
            untried = fetching.unsaved(study).filter(outcome="")
            given = {"rubric_version": rubric_version.pk, "answers": waiting}
            fetching.enqueue(by, study, untried, "fetch and import", **given)
        fetching.fetch_new(by, study)
    return Imported(len(new), len(rows) - len(new), round_, len(waiting))


def fetch_and_import(
    attempt: Attempt, rubric_version: int, answers: list[tuple[int, Answers]]
) -> None:
    fetching.fetch(attempt)
    job = attempt.job
    assert job.created_by
    with attempt.writing():
        job.study.lock()
        found = job.study.pages.in_bulk([pk for pk, _ in answers])
        answered = _distinct([(found[pk], given) for pk, given in answers if pk in found])
        _import_saved(job.created_by, job.study.rubric_versions.get(pk=rubric_version), answered)
    unsaved = [p for p, _ in answered if not p.snapshot_id and p.decision != Page.Decision.EXCLUDED]
    if unsaved:
        raise Refused(
            "Pages that could not be saved, whose answers still wait: %(pages)s. Upload a copy of "
            "each or exclude it, then try again.",
            pages=len(unsaved),
        )


def _one_for_each_page(rows: Sequence[PageRow]) -> list[PageRow]:
    """Several reviewers' rows for one page stand for it only if they agree."""
    groups: dict[str | int, list[PageRow]] = defaultdict(list)
    for row in rows:
        groups[row.id or row.row].append(row)
    return [group[0] if len(group) == 1 else _joined(group) for group in groups.values()]


def _joined(rows: list[PageRow]) -> PageRow:
    answered = [row for row in rows if row.answers]
    if other := next((row for row in answered if row.answers != answered[0].answers), None):
        raise Refused(
            "Rows %(first)s and %(row)s give different answers for one page. Keep one row with "
            "its final answers.",
            first=answered[0].row,
            row=other.row,
        )
    url, title, text = (max(getattr(row, n) for row in rows) for n in ("url", "title", "text"))
    answers = answered[0].answers if answered else {}
    return PageRow(rows[0].row, rows[0].id, url, title, text, answers, "", "")


def _named_by_id(study: Study, rows: Sequence[PageRow], urls: dict[int, str]) -> dict[int, Page]:
    """Rows with no text that name a page of an earlier table, by their row number."""
    bare = [row for row in rows if not row.text]
    earlier: dict[str, list[Page]] = defaultdict(list)
    for batch in pages.batches([row.id for row in bare]):
        for page in study.pages.filter(given_id__in=batch):
            earlier[page.given_id].append(page)
    named = {}
    for row in bare:
        fits = [page for page in earlier[row.id] if urls[row.row] in ("", page.url)]
        if len(fits) == 1:
            named[row.row] = fits[0]
        elif not urls[row.row]:
            raise Refused(
                "Row %(row)s has no text or address, and its id “%(page)s” does not name exactly "
                "one page of this study.",
                row=row.row,
                page=excerpt(row.id),
            )
    return named


def _distinct(answered: Answered) -> Answered:
    once: dict[int, tuple[Page, Answers]] = {}
    for named, answers in answered:
        page = pages.in_use(named)
        if once.setdefault(page.pk, (page, answers))[1] != answers:
            raise Refused(
                "Two rows lead to the page “%(page)s” but give different answers. Keep one.",
                page=str(page),
            )
    return list(once.values())


def _require_not_excluded(answered: Answered) -> None:
    for page, _ in answered:
        if page.decision == Page.Decision.EXCLUDED:
            raise Refused(
                "“%(page)s” is excluded, so its answers would never reach a dataset. Include the "
                "page, or remove its row.",
                page=str(page),
            )


def _import_saved(by: User, rubric_version: RubricVersion, answered: Answered) -> Round | None:
    """A page that somebody has scored needs no screening."""
    saved = [(page, answers) for page, answers in answered if page.snapshot_id]
    undecided = [page.pk for page, _ in saved if page.decision == Page.Decision.UNDECIDED]
    for batch in pages.batches(undecided):
        Page.objects.filter(pk__in=batch).update(decision=Page.Decision.INCLUDED)
    if not saved:
        return None
    return rounds.import_answers(by=by, rubric_version=rubric_version, answers=saved)
