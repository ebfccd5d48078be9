"""Tables with a row for each page, or for each review of a page: texts, answers and labels."""

from collections.abc import Iterable

from msgspec import Struct

from annotator.domain.rubric import Answers, Rubric
from annotator.tables.answers import (
    BLANK,
    NO_VALUE,
    AnswerColumn,
    absent_items,
    answer_columns,
    read_answers,
)
from annotator.tables.cells import answer_key, excerpt, identifier, is_blank, spelling_key, trimmed
from annotator.tables.formats import Row
from annotator.tables.reader import Table
from language.messages import Message, Refused, message


class PageRow(Struct, frozen=True):
    row: int
    id: str  # the address where the table has no ids, and empty where it has neither
    url: str
    title: str
    text: str
    answers: Answers  # to every item, or to none
    label: str
    reviewer: str


class Spellings(dict[str, str]):
    """Gives “Sara”, “sara ” and “SARA” the spelling that came first."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def __missing__(self, cell: str) -> str:
        name = identifier(cell)
        # Letter case matters in an address, and 007 may be another page than 7.
        key = name if "/" in name or name.isdigit() else spelling_key(name)
        self[cell] = self._first.setdefault(key, name)
        return self[cell]


def read_pages(
    table: Table,
    *,
    rubric: Rubric | None = None,
    label_column: str | None = None,
    needs_text: bool = True,
    needs_answers: bool = False,
) -> list[PageRow]:
    """A page may have several rows only if they name different reviewers."""
    at = {what: table.holding(what) for what in ("url", "title", "text", "reviewer")}
    at["id"] = next((p for what in ("id", "page") if (p := table.holding(what)) is not None), None)
    at["label"] = table.find(label_column) if label_column else None
    if label_column and at["label"] is None:
        raise table.lacks(label_column)
    if at["text"] is None and (needs_text or (at["id"] is None and at["url"] is None)):
        raise table.lacks("text" if needs_text else "id")
    items = _item_columns(table, rubric, needs_answers) if rubric else []
    labels, reviewers = Spellings(), Spellings()
    pages = []
    for row in table.rows:
        cell = {what: "" if p is None else row.cells[p] for what, p in at.items()}
        if needs_text:
            require(table, row, at["text"])
        if label_column:
            require(table, row, at["label"])
        is_answered = needs_answers or any(column.answer(row) != BLANK for column in items)
        page = PageRow(
            row=row.number,
            id=identifier(cell["id"]) or trimmed(cell["url"]),
            url=trimmed(cell["url"]),
            title=trimmed(cell["title"]),
            text="" if is_blank(cell["text"]) else cell["text"],
            answers=read_answers(row, items, required=True) if is_answered else {},
            label=labels[cell["label"]],
            reviewer=reviewers[cell["reviewer"]],
        )
        if not (page.id or page.text):
            raise Refused("Row %(row)s has no id, address or text.", row=row.number)
        pages.append(page)
    refuse_repeats((page.row, page.id, page.reviewer) for page in pages if page.id)
    _refuse_conflicts(pages)
    # It may be a class, as “na” is in Miyar's own exports, so it is not refused.
    table.notes.extend(
        message(
            "The label “%(label)s” was taken as a class. If it means that a page has no label, "
            "remove those rows.",
            label=label,
        )
        for label in dict.fromkeys(labels.values())
        if answer_key(label) in NO_VALUE
    )
    note_unread(table, [*at.values(), *(column.position for column in items)])
    return pages


def read_scores(table: Table, rubric: Rubric) -> list[PageRow]:
    """One row for each page, with an id and every answer."""
    pages = read_pages(table, rubric=rubric, needs_text=False, needs_answers=True)
    for page in pages:
        if not page.id:
            raise Refused("Row %(row)s has no id.", row=page.row)
    refuse_repeats((page.row, page.id, "") for page in pages)
    return pages


def _item_columns(table: Table, rubric: Rubric, needed: bool) -> list[AnswerColumn]:
    columns = answer_columns(table, rubric.items)
    if (needed or columns) and (absent := absent_items(rubric.items, columns)):
        raise Refused(
            "The file has no column for these items of the rubric %(rubric)s: %(items)s.",
            rubric=rubric.name,
            items=absent,
        )
    return columns


def require(table: Table, row: Row, position: int | None) -> None:
    if position is not None and is_blank(row.cells[position]):
        raise Refused(
            "Row %(row)s, column “%(column)s” is blank.",
            row=row.number,
            column=table.columns[position],
        )


def refuse_repeats(rows: Iterable[tuple[int, str, str]]) -> None:
    """Takes each row's number, page and reviewer."""
    seen: dict[tuple[str, str], int] = {}
    for number, page, reviewer in rows:
        if (first := seen.setdefault((page, reviewer), number)) != number:
            raise Refused.because(repeated(first, number, page, reviewer))


def repeated(first: int, row: int, page: str, reviewer: str) -> Message:
    if reviewer:
        return message(
            "Rows %(first)s and %(row)s both hold the review of “%(page)s” by %(reviewer)s. "
            "Keep one.",
            first=first,
            row=row,
            page=excerpt(page),
            reviewer=excerpt(reviewer),
        )
    return message(
        "Rows %(first)s and %(row)s have the same id, “%(page)s”. Keep one row for each page.",
        first=first,
        row=row,
        page=excerpt(page),
    )


def _refuse_conflicts(pages: list[PageRow]) -> None:
    seen: dict[tuple[str, str], PageRow] = {}
    for page in pages:
        for what in ("url", "text"):
            if page.id and (value := getattr(page, what)):
                first = seen.setdefault((page.id, what), page)
                if getattr(first, what) != value:
                    raise Refused(
                        "Rows %(first)s and %(row)s have the same id but differ in column "
                        "“%(column)s”.",
                        first=first.row,
                        row=page.row,
                        column=what,
                    )


def note_unread(table: Table, read: Iterable[int | None]) -> None:
    positions = set(read)
    unread = [
        excerpt(name) for at, name in enumerate(table.columns) if name and at not in positions
    ]
    if unread:
        note = message("These columns were not used: %(columns)s.", columns=", ".join(unread))
        if note not in table.notes:
            table.notes.append(note)
