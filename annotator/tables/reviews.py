"""Tables with a row for each review, in which a reviewer may have left items blank."""

from collections import defaultdict
from collections.abc import Sequence

from annotator.domain.rubric import Item, Option, Review, Rubric
from annotator.tables import limits
from annotator.tables.answers import BLANK, AnswerColumn, absent_items, answer_columns, read_answers
from annotator.tables.cells import KNOWN_HEADINGS, answer_key, name_key, trimmed
from annotator.tables.formats import Row, too_many_cells
from annotator.tables.given import is_unblinded, without_blind_answers
from annotator.tables.mapping import ROLES
from annotator.tables.pages import Spellings, note_unread, refuse_repeats, repeated, require
from annotator.tables.reader import Table
from language.messages import Refused, message

MAX_SCALE = 101


def by_review(table: Table) -> Table:
    """A table with a row for each answer, as one with a row for each review. Others stay the same.

    A row keeps the number of its review's first. Agreement takes the answers made before comparing.
    """
    item_at, answer_at = table.find(*ROLES["item"]), table.find("blind answer", *ROLES["answer"])
    if item_at is None or answer_at is None or (reviewer_at := table.holding("reviewer")) is None:
        return table
    kept, items, names = [_page_column(table), reviewer_at], Spellings(), Spellings()
    reviews: dict[tuple[str, ...], dict[str, Row]] = defaultdict(dict)
    for row in table.rows:
        require(table, row, item_at)
        page, reviewer = (names[row.cells[at]] for at in kept)
        first = reviews[page, reviewer].setdefault(items[row.cells[item_at]], row)
        if first is not row:
            raise Refused.because(repeated(first.number, row.number, page, reviewer))
    headings = list(dict.fromkeys(items.values()))
    if len(headings) > limits.MAX_COLUMNS or len(headings) * len(reviews) > limits.MAX_CELLS:
        raise too_many_cells()
    rows = [
        Row(
            next(iter(own.values())).number,
            [*key, *(own[item].cells[answer_at] if item in own else "" for item in headings)],
        )
        for key, own in reviews.items()
    ]
    note_unread(table, [*kept, item_at, answer_at])
    return Table(table.name, ["page", "reviewer", *headings], rows, table.notes)


def rubric_columns(table: Table, rubric: Rubric) -> list[AnswerColumn]:
    columns = answer_columns(table, rubric.items)
    if not columns:
        raise Refused(
            "No column is named for an item of the rubric %(rubric)s. Choose another with "
            "--rubric, or give the answers' scale, as in --scale 1,2,3,4,5.",
            rubric=rubric.name,
        )
    if absent := absent_items(rubric.items, columns):
        table.notes.append(
            message(
                "There is no total score, as these items have no column: %(items)s.", items=absent
            )
        )
    return columns


def scale_columns(
    table: Table, scale: Sequence[str], *, nominal: bool = False, ignore: Sequence[str] = ()
) -> list[AnswerColumn]:
    """Every column that holds an answer on this scale is an item."""
    keys = {answer_key(answer) for answer in scale}
    if "" in keys or len(keys) != len(scale) or not 2 <= len(scale) <= MAX_SCALE:
        raise Refused(
            "A scale lists 2 to %(limit)s different answers in order, such as 1,2,3,4,5.",
            limit=MAX_SCALE,
        )
    for name in ignore:
        if table.find(name) is None:
            raise table.lacks(name)
    options = [Option(trimmed(a), {"en": trimmed(a)}, points) for points, a in enumerate(scale)]
    skipped = {"", *KNOWN_HEADINGS, *map(name_key, ignore)}
    candidates = [
        AnswerColumn(
            Item(name, "", "nominal" if nominal else "ordinal", {"en": name}, options), table, at
        )
        for at, name in enumerate(table.columns)
        if name_key(name) not in skipped
    ]
    columns = [column for column in candidates if any(map(column.answer, table.rows))]
    if not columns:
        raise Refused("No column holds answers on the scale %(scale)s.", scale=", ".join(scale))
    return columns


def read_reviews(table: Table, columns: list[AnswerColumn]) -> list[Review]:
    page_at, reviewer_at = _page_column(table), table.holding("reviewer")
    if reviewer_at is None:
        raise table.lacks("reviewer")
    pages, reviewers = Spellings(), Spellings()
    reviews = []
    for row in table.rows:
        require(table, row, page_at)
        require(table, row, reviewer_at)
        answers = read_answers(row, columns, required=False)
        reviews.append(
            Review(pages[row.cells[page_at]], reviewers[row.cells[reviewer_at]], answers)
        )
    refuse_repeats(
        (row.number, review.page, review.reviewer)
        for row, review in zip(table.rows, reviews, strict=True)
    )
    note_unread(table, [page_at, reviewer_at, *(column.position for column in columns)])
    _note_blanks(table, columns)
    _note_corrections(table, columns)
    return reviews


def _page_column(table: Table) -> int:
    """The first of page, url and id that every row fills: imported texts have no address."""
    found = [at for what in ("page", "url", "id") if (at := table.holding(what)) is not None]
    if not found:
        raise table.lacks("page")
    return next((at for at in found if all(trimmed(r.cells[at]) for r in table.rows)), found[0])


def _note_corrections(table: Table, columns: list[AnswerColumn]) -> None:
    at = table.find("miyar blind", *ROLES["blind"])
    if at is None or any(column.position == at for column in columns):
        return
    if count := sum(is_unblinded(row.cells[at]) for row in table.rows):
        table.notes.append(without_blind_answers(count))


def _note_blanks(table: Table, columns: list[AnswerColumn]) -> None:
    counts = {
        column.name: sum(column.answer(row) == BLANK for row in table.rows)
        for column in columns
        if not column.item.shown_if
    }
    if listed := ", ".join(f"{name} {count}" for name, count in counts.items() if count):
        table.notes.append(
            message("Cells with no answer were left out: %(counts)s.", counts=listed)
        )
