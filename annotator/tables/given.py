"""The reviews and final answers that a page's rows give, in a column or a row for each item."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct

from annotator.domain.review import LONGEST_NOTE, Highlight, Work
from annotator.domain.rubric import NOT_APPLICABLE, Answers, Rubric
from annotator.tables import mapping
from annotator.tables.answers import BLANK, AnswerColumn
from annotator.tables.cells import answer_key, excerpt, is_blank, name_key
from annotator.tables.faults import FaultList
from annotator.tables.formats import Row
from annotator.tables.pages import Spellings, repeated
from annotator.tables.reader import Table
from language.messages import Message, Refused, message
from language.normalise import western_digits

FINAL = ""
LONGEST_NAME = 100
_FINAL_NAMES = {name_key(name) for name in ("consensus", "final", "التوافق", "توافق", "النهائي")}
_NO = {answer_key(word) for word in ("0", "no", "false", "لا")}
_SPAN = re.compile(r"\s*(\d{1,9})\s*[-–]\s*(\d{1,9})\s*")


def is_unblinded(cell: str) -> bool:
    """Of a cell of the column `blind`."""
    return answer_key(cell) in _NO


def without_blind_answers(reviews: int) -> Message:
    return message(
        "Reviews whose blind answers are not in this file, as they were corrected later: %(n)s. "
        "Agreement may come out too high. An export with a row for each answer has them.",
        n=reviews,
    )


class Given(Struct, frozen=True):
    """One reviewer's revisions in order or, where `reviewer` is FINAL, the page's final answers.

    `independent` is the place of the revision that agreement uses, if it may use any.
    """

    row: int
    reviewer: str
    works: list[Work]
    independent: int | None = 0

    @property
    def answers(self) -> Answers:
        return self.works[-1].answers


class GivenReader:
    def __init__(
        self, table: Table, rubric: Rubric, roles: mapping.Roles, faults: FaultList, reviewer: str
    ) -> None:
        self.table, self.rubric, self.faults, self.reviewer = table, rubric, faults, reviewer
        self.at = {role.kind: at for at, role in roles.items() if not role.item}
        if reviewer and "reviewer" in self.at:
            raise Refused("The file has a column for reviewers, so name no reviewer beside it.")
        self.wide = {
            name: [AnswerColumn(item, table, positions[item.key]) for item in rubric.items]
            for name, positions in mapping.item_positions(roles).items()
        }
        self.long = {
            kind: [AnswerColumn(item, table, self.at[kind]) for item in rubric.items]
            for kind in ("answer", "blind_answer")
            if kind in self.at
        }
        self._items = {name_key(n): item.key for item in rubric.items for n in item.label.values()}
        self._items |= {name_key(item.key): item.key for item in rubric.items}
        self._items |= {item.key: item.key for item in rubric.items}
        self._names = Spellings()
        self._left: Counter[str] = Counter()

    def of(self, rows: list[Row], page: str) -> list[Given]:
        if not (self.wide or self.long or "marks" in self.at):
            # With no answers to choose between, a repeated row is the same page again.
            self._left["repeats"] += len(rows) - 1
            self._pass_over("", rows)
            return []
        by_reviewer: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            by_reviewer[self._names[self._cell(row, "reviewer") or self.reviewer]].append(row)
        read = self._by_item if "item" in self.at else self._by_revision
        found = [read(name, own, page) for name, own in by_reviewer.items()]
        found += [
            Given(row.number, name, [Work(answers)])
            for name, columns in self.wide.items()
            for row in rows
            if name and (answers := self._answers([(column, row) for column in columns]))
        ]
        return [self._credited(given) for given in found if given]

    def notes(self) -> Iterator[Message]:
        if count := self._left["repeats"]:
            yield message("Rows that repeat an earlier row's page added nothing: %(n)s.", n=count)
        if count := self._left["reviews"]:
            yield message("Reviews with no answer at all were passed over: %(n)s.", n=count)
        if count := self._left["unblinded"]:
            yield without_blind_answers(count)
        if count := self._left["notes"]:
            yield message(
                "Notes and evidence that belong to no review were not kept: %(n)s.", n=count
            )

    def _credited(self, given: Given) -> Given:
        if not given.reviewer and "reviewer" in self.at:
            place = self._place(Row(given.row, []), "reviewer")
            self.faults.add(message("Row %(row)s, column “%(column)s” is blank.", **place))
        if len(given.reviewer) > LONGEST_NAME:
            long = message("Row %(row)s: a reviewer's name is too long.", row=given.row)
            self.faults.add(long)
        if given.reviewer and name_key(given.reviewer) not in _FINAL_NAMES:
            return given
        self._left["notes"] += any(work.note or work.highlights for work in given.works)
        return Given(given.row, FINAL, [Work(given.answers)])

    def _by_revision(self, name: str, rows: list[Row], page: str) -> Given | None:
        """A row for each review, or for each of its numbered revisions."""
        numbered: dict[int, Row] = {}
        for row in rows:
            if (first := numbered.setdefault(self._revision(row), row)) is not row:
                self.faults.add(repeated(first.number, row.number, page, name))
        works, independent = list[Work](), None
        for _, row in sorted(numbered.items()):
            columns = [(column, row) for column in self.wide.get("", [])]
            if answers := self._answers(columns) or self._marks(row):
                is_late = "blind" in self.at and is_unblinded(self._cell(row, "blind"))
                independent = independent if is_late else len(works)
                works.append(Work(answers, self._evidence(row), self._note([row])))
            else:
                self._pass_over(name, [row])
        self._left["unblinded"] += bool(works) and independent is None
        return Given(rows[0].number, name, works, independent) if works else None

    def _by_item(self, name: str, rows: list[Row], page: str) -> Given | None:
        """A row for each item of a review."""
        by_key: dict[str, Row] = {}
        for row in rows:
            if (key := self._item(row)) and (first := by_key.setdefault(key, row)) is not row:
                twice = message(
                    "Rows %(first)s and %(row)s both answer “%(item)s” for one page and reviewer. "
                    "Keep one.",
                    first=first.number,
                    row=row.number,
                    item=key,
                )
                self.faults.add(twice)
        read = {
            kind: self._answers([(c, by_key.get(c.item.key)) for c in columns], rows[0])
            for kind, columns in self.long.items()
        }
        if not read["answer"]:
            self._pass_over(name, rows)
            return None
        marked = sorted({h for key, row in by_key.items() for h in self._evidence(row, key)})
        work = Work(read["answer"], marked, self._note(rows))
        blind = read.get("blind_answer", work.answers)
        works = [Work(blind), work] if blind and blind != work.answers else [work]
        return Given(rows[0].number, name, works, 0 if blind else None)

    def _answers(
        self, cells: Sequence[tuple[AnswerColumn, Row | None]], first: Row | None = None
    ) -> Answers:
        """To every item, or to none."""
        if all(row is None or column.answer(row) == BLANK for column, row in cells):
            return {}
        answers: Answers = {}
        absent = []
        for column, row in cells:
            try:
                if row:
                    answers[column.item.key] = self._answer(column, row, answers)
                elif column.item.applies(answers):
                    absent.append(column.item.key)
                else:
                    answers[column.item.key] = NOT_APPLICABLE
            except Refused as refusal:
                self.faults.add(refusal.message)
        if absent and first:
            lacking = message(
                "Row %(row)s, column “%(column)s”: this review has no row for %(items)s.",
                items=", ".join(absent),
                **self._place(first, "item"),
            )
            self.faults.add(lacking)
        return answers

    def _answer(self, column: AnswerColumn, row: Row, earlier: Answers) -> str:
        if answer := column.read(row, earlier, required=False):
            return answer
        raise Refused(
            "Row %(row)s, column “%(column)s” is blank, but a score needs every item. Fill it in, "
            "or empty this review's other answers to leave the review out.",
            row=row.number,
            column=column.name,
        )

    def _item(self, row: Row) -> str | None:
        cell = self._cell(row, "item")
        key = self._items.get(cell) or self._items.get(name_key(cell))
        if not key and not (is_blank(cell) and self.long["answer"][0].answer(row) == BLANK):
            unknown = message(
                "Row %(row)s, column “%(column)s”: “%(cell)s” is not an item of the rubric "
                "%(rubric)s.",
                cell=excerpt(cell),
                rubric=self.rubric.name,
                **self._place(row, "item"),
            )
            self.faults.add(unknown)
        return key

    def _revision(self, row: Row) -> int:
        number = (cell := self._cell(row, "revision")) and answer_key(cell)
        if number.isdecimal() and len(number) < 10:
            return int(number)
        if number:
            self._unreadable(row, "revision", "2")
        return 0

    def _marks(self, row: Row) -> Answers:
        try:
            return msgspec.json.decode(self._cell(row, "marks").strip() or "{}", type=Answers)
        except msgspec.DecodeError:
            self._unreadable(row, "marks", '{"0-41": "none"}')
            return {}

    def _evidence(self, row: Row, item: str = "") -> list[Highlight]:
        """Spans, where the row is for one item, or else a JSON list that names the items."""
        if is_blank(cell := self._cell(row, "evidence")):
            return []
        spans = [_SPAN.fullmatch(part) for part in re.split("[;؛]", western_digits(cell))]
        if item and all(spans):
            return [Highlight(int(span[1]), int(span[2]), item) for span in spans if span]
        try:
            return sorted(set(msgspec.json.decode(cell, type=list[Highlight])))
        except (msgspec.DecodeError, RecursionError):
            example = "12-40;80-95" if item else '[{"item": "…", "start": 12, "end": 40}]'
            self._unreadable(row, "evidence", example)
            return []

    def _note(self, rows: list[Row]) -> str:
        cells = dict.fromkeys(self._cell(row, "note") for row in rows)
        note = "\n".join(cell for cell in cells if cell)
        if len(note) > LONGEST_NOTE:
            long = message(
                "Row %(row)s, column “%(column)s”: a note may have %(most)s characters at most.",
                most=LONGEST_NOTE,
                **self._place(rows[0], "note"),
            )
            self.faults.add(long)
        return note

    def _pass_over(self, name: str, rows: list[Row]) -> None:
        self._left["reviews"] += bool(name)
        cells = (self._cell(row, kind) for row in rows for kind in ("note", "evidence"))
        self._left["notes"] += not all(map(is_blank, cells))

    def _unreadable(self, row: Row, kind: str, example: str) -> None:
        unreadable = message(
            "Row %(row)s, column “%(column)s”: “%(cell)s” cannot be read. Write it like "
            "%(example)s, or leave this column unused.",
            cell=excerpt(self._cell(row, kind)),
            example=example,
            **self._place(row, kind),
        )
        self.faults.add(unreadable)

    def _cell(self, row: Row, kind: str) -> str:
        return row.cells[self.at[kind]] if kind in self.at else ""

    def _place(self, row: Row, kind: str) -> dict[str, int | str]:
        return {"row": row.number, "column": self.table.columns[self.at[kind]]}
