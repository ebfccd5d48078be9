"""Answers to a rubric's items, from cells that give them by key or by label in either language."""

from annotator.domain.rubric import NOT_APPLICABLE, NOT_APPLICABLE_LABEL, Answers, Item, in_language
from annotator.tables.cells import answer_key, excerpt
from annotator.tables.formats import Row
from annotator.tables.reader import Table
from language.messages import Refused
from language.script import is_mostly_arabic

_NOT_APPLICABLE = [NOT_APPLICABLE, "n/a", "n.a.", "غير منطبق", *NOT_APPLICABLE_LABEL.values()]
_ZERO_AND_ONE = {"0": ["no", "n", "false", "لا"], "1": ["yes", "y", "true", "نعم"]}
# How R, pandas, Excel, SPSS and people write an empty cell.
NO_VALUE = {answer_key(word) for word in ["na", "n/a", "nan", "null", "#n/a", ".", "-", "–", "—"]}
BLANK = ""


def spellings(item: Item) -> dict[str, str]:
    """The answer that each accepted spelling stands for. An option's own words win."""
    words = [(word, BLANK) for word in [*NO_VALUE, BLANK]]
    if item.allows_not_applicable:
        words += [(word, NOT_APPLICABLE) for word in _NOT_APPLICABLE]
    if {option.key for option in item.options} == set(_ZERO_AND_ONE):
        words += [(word, key) for key, others in _ZERO_AND_ONE.items() for word in others]
    words += [(word, o.key) for o in item.options for word in o.label.values() if word]
    words += [(option.key, option.key) for option in item.options]
    return {answer_key(word): answer for word, answer in words}


class AnswerColumn:
    def __init__(self, item: Item, table: Table, position: int) -> None:
        self.item = item
        self.position = position
        self.name = table.columns[position]
        self._spellings = spellings(item)
        self._seen: dict[str, str | None] = {}

    def answer(self, row: Row) -> str | None:
        """One of the item's choices, BLANK, or None when the cell holds something else."""
        cell = row.cells[self.position]
        if cell not in self._seen:
            self._seen[cell] = self._spellings.get(answer_key(cell))
        return self._seen[cell]

    def read(self, row: Row, earlier: Answers, *, required: bool) -> str:
        if self.item.shown_if and not self.item.applies(earlier):
            return self._hidden(row, earlier)
        answer = self.answer(row)
        if answer is None or (required and answer == BLANK):
            raise self._refusal(row)
        return answer

    def _hidden(self, row: Row, earlier: Answers) -> str:
        assert self.item.shown_if
        # With its parent blank, whether the item applies is unknown and its own cell decides.
        if self.item.shown_if.item not in earlier and (answer := self.answer(row)) is not None:
            return answer
        cell = answer_key(row.cells[self.position])
        if self.answer(row) == BLANK or cell in map(answer_key, _NOT_APPLICABLE):
            return NOT_APPLICABLE
        raise Refused(
            "Row %(row)s, column “%(column)s”: this item does not apply, given the answer to "
            "“%(parent)s”. Empty the cell or change that answer.",
            row=row.number,
            column=self.name,
            parent=self.item.shown_if.item,
        )

    def _refusal(self, row: Row) -> Refused:
        cell = excerpt(row.cells[self.position])
        language = "ar" if is_mostly_arabic(cell) or is_mostly_arabic(self.name) else "en"
        choices = ", ".join(self._described(choice, language) for choice in self.item.choices)
        if cell:
            return Refused(
                "Row %(row)s, column “%(column)s”: “%(cell)s” is not an answer. Use one of: "
                "%(choices)s.",
                row=row.number,
                column=self.name,
                cell=cell,
                choices=choices,
            )
        return Refused(
            "Row %(row)s, column “%(column)s” is blank. Use one of: %(choices)s.",
            row=row.number,
            column=self.name,
            choices=choices,
        )

    def _described(self, choice: str, language: str) -> str:
        label = in_language(self.item.label_for(choice), language)
        return choice if label == choice else f"{choice} ({label})"


def answer_columns(table: Table, items: list[Item]) -> list[AnswerColumn]:
    """The columns named for these items, by key or by label. Some items may have none."""
    by_key = {item.key: table.find(item.key) for item in items}
    taken = set(by_key.values())
    columns = []
    for item in items:
        position = by_key[item.key]
        if position is None and (by_label := table.find(*item.label.values())) not in taken:
            position = by_label
        if position is not None:
            taken.add(position)
            columns.append(AnswerColumn(item, table, position))
    return columns


def absent_items(items: list[Item], columns: list[AnswerColumn]) -> str:
    present = {column.item.key for column in columns}
    return ", ".join(item.key for item in items if item.key not in present)


def read_answers(row: Row, columns: list[AnswerColumn], *, required: bool) -> Answers:
    answers: Answers = {}
    for column in columns:
        if answer := column.read(row, answers, required=required):
            answers[column.item.key] = answer
    return answers
