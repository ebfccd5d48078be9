"""The forms in which a rubric's items are answered."""

import secrets
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import msgspec
from django import forms
from django.utils.translation import gettext as _

from annotator.domain.review import LONGEST_NOTE, Highlight, Work
from annotator.domain.rubric import NOT_APPLICABLE, Answers, Group, Item, Rubric
from annotator.models.rounds import Assignment
from annotator.services.learning.verdicts import ItemAnswer
from annotator.services.reviews import Tab
from annotator.web.forms import LongTextField
from annotator.web.tags import answer, words

LARGEST_COUNT = 2**31 - 1


@dataclass(frozen=True)
class Choice:
    key: str
    label: str
    example: str
    shortcut: str


@dataclass(frozen=True)
class Question:
    item: Item
    name: str
    choices: list[Choice]
    answer: str
    error: str
    suggestion: ItemAnswer | None

    @property
    def condition(self) -> str:
        return msgspec.json.encode(self.item.shown_if).decode() if self.item.shown_if else ""


class AnswersForm(forms.Form):
    """A choice for each item. `partial` lets some go unanswered."""

    def __init__(
        self, data: Any, rubric: Rubric, answers: Answers, *, partial: bool = False, **options: Any
    ) -> None:
        # Django would copy each field for each form, in case one is changed. None is.
        shared, self.base_fields = self.base_fields, {}  # type: ignore[misc]
        super().__init__(data, **options)
        self.fields |= shared
        self.rubric, self.partial = rubric, partial
        # Shown beside the choices. None is ever chosen for the reviewer.
        self.suggested: dict[str, ItemAnswer] = {}
        for item in rubric.items:
            self.fields[_name(item)] = _choice_field(*item.choices)
            self.initial[_name(item)] = answers.get(item.key, "")

    def answers(self) -> Answers:
        given = {item.key: self.cleaned_data.get(_name(item)) for item in self.rubric.items}
        return {key: chosen for key, chosen in given.items() if chosen}

    def clean(self) -> None:
        for item in [] if self.partial else self.rubric.unanswered(self.answers()):
            self.add_error(_name(item), _("Choose an answer."))

    def question(self, item: Item) -> Question:
        name = _name(item)
        error = str(self.errors[name][0]) if name in self.errors else ""
        given, suggestion = self[name].value() or "", self.suggested.get(item.key)
        return Question(item, name, _choices(item, self.rubric), given, error, suggestion)

    def groups(self) -> list[tuple[Group, list[Question]]]:
        return [
            (group, [self.question(item) for item in self.rubric.items_in(group)])
            for group in self.rubric.groups
        ]


class ReviewForm(AnswersForm):
    note = LongTextField(required=False, max_length=LONGEST_NOTE, rows=2)
    highlights = forms.CharField(required=False)
    tab = forms.SlugField(max_length=40)
    version = forms.IntegerField(min_value=0, max_value=LARGEST_COUNT)
    sequence = forms.IntegerField(min_value=0, max_value=LARGEST_COUNT, required=False)
    seconds = forms.IntegerField(min_value=0, max_value=LARGEST_COUNT, required=False)

    def __init__(
        self,
        data: Any,
        assignment: Assignment,
        *,
        partial: bool = False,
        rubric: Rubric | None = None,
    ) -> None:
        work = assignment.work
        initial = {
            "note": work.note,
            "highlights": msgspec.json.encode(work.highlights).decode(),
            "tab": secrets.token_urlsafe(12),
            "version": assignment.version,
            "sequence": 0,
            "seconds": assignment.seconds,
        }
        rubric = rubric or assignment.round.rubric
        super().__init__(data, rubric, work.answers, partial=partial, initial=initial)

    def clean_highlights(self) -> list[Highlight]:
        try:
            return msgspec.json.decode(
                self.cleaned_data["highlights"] or "[]", type=list[Highlight]
            )
        except msgspec.DecodeError:
            raise forms.ValidationError(_("The marked passages could not be read.")) from None

    def work(self) -> Work:
        return Work(self.answers(), self.cleaned_data["highlights"], self.cleaned_data["note"])

    def sender(self) -> Tab:
        data = self.cleaned_data
        return Tab(data["tab"], data["version"], data["sequence"] or 0, data["seconds"] or 0)


@lru_cache(maxsize=200)
def _choice_field(*keys: str) -> forms.ChoiceField:
    return forms.ChoiceField(choices=[(key, key) for key in keys], required=False)


def _name(item: Item) -> str:
    return f"item-{item.key}"


def _choices(item: Item, rubric: Rubric) -> list[Choice]:
    """An answer's key is its own digit where it is one, so that 3 answers 3, and else its place."""
    has_digits = all(len(o.key) == 1 and o.key in "0123456789" for o in item.options)
    # Unmarked is 0, as it is while marking.
    first = 0 if rubric.unit == "sentence" else 1
    choices = [
        Choice(
            option.key,
            words(option.label),
            words(option.example),
            option.key if has_digits else str(place) if place < 10 else "",
        )
        for place, option in enumerate(item.options, start=first)
    ]
    if item.allows_not_applicable:
        choices.append(Choice(NOT_APPLICABLE, answer(item, NOT_APPLICABLE), "", "N"))
    return choices
