"""Sentences in the training contract's terms. A sentence's id is "page:start:end"."""

from collections import Counter
from collections.abc import Iterable

from annotator.domain import sentences
from annotator.domain.rubric import Answers, Rubric
from annotator.domain.sentences import Marked
from annotator.models.datasets import DatasetPage, DatasetVersion
from training.contract import STANCE, Example, ItemScale, Page, Target, Verdict


def counts(rubric: Rubric, pages: Iterable[Answers]) -> dict[str, int]:
    """Sentences by class."""
    found = Counter(sentences.parts_of(mark)[0] for marks in pages for mark in marks.values())
    return {key: found[key] for key in rubric.items[0].choices}


def target(rubric: Rubric) -> Target:
    classes, stance = rubric.items[0].choices, sentences.stance_item(rubric)
    items = [ItemScale(STANCE, "nominal", dict.fromkeys(stance.choices, 0))] if stance else []
    return Target(unit="sentence", classes=classes, positive=classes[-1], items=items)


def examples(version: DatasetVersion) -> list[Example]:
    """Every sentence of the settled pages. Each has its page's group, so no fold parts them."""
    rows = version.pages.exclude(side=DatasetPage.Side.LEFT_OUT).order_by("page")
    columns = rows.values_list("page", "page__site", "snapshot__text", "answers", "group", "side")
    return [
        Example(
            id=f"{page}:{one.start}:{one.end}",
            text=text[one.start : one.end],
            label=one.principle,
            answers={STANCE: one.stance} if one.stance else {},
            site=site,
            group=str(group),
            side="test" if side == DatasetPage.Side.TEST else "develop",
        )
        for page, site, text, answers, group, side in columns.iterator()
        for one in sentences.marked(answers)
    ]


def to_assess(page: int | str, text: str) -> list[Page]:
    """A page's sentences as a model learnt them: each by itself, with no title."""
    return [
        Page(id=f"{page}:{start}:{end}", text=text[start:end])
        for start, end in sentences.split(text)
    ]


def predicted(rubric: Rubric, verdict: Verdict) -> tuple[str, Marked]:
    """The page that a sentence's verdict belongs to, and its mark. The stance may be unknown."""
    page, start, end = verdict.id.rsplit(":", 2)
    stances = {option.key for option in sentences.stances_for(rubric, verdict.label)}
    stance = next((item.answer for item in verdict.items if item.answer in stances), "")
    return page, Marked(int(start), int(end), verdict.label, stance)
