"""A dataset version in the training contract's terms."""

from django.db.models import Avg, QuerySet
from django.db.models.functions import Length

from annotator.models.datasets import DatasetPage, DatasetVersion
from annotator.models.pages import Snapshot
from annotator.targets import rubric_target
from language.messages import Message
from training.contract import Example, Target, what_is_needed

_LETTERS_IN_A_WORD = 6
_PAGES_MEASURED = 200


def target(version: DatasetVersion) -> Target:
    return rubric_target(version.rubric_version.rubric, version.cutoff.raw)


def labelled(version: DatasetVersion) -> QuerySet[DatasetPage]:
    return version.pages.exclude(label="").exclude(side=DatasetPage.Side.LEFT_OUT).order_by("page")


def developed(version: DatasetVersion) -> QuerySet[DatasetPage]:
    return labelled(version).filter(side=DatasetPage.Side.DEVELOP)


def load(version: DatasetVersion) -> list[Example]:
    rows = labelled(version).values(
        "page", "page__title", "page__site", "snapshot__text", "label", "group", "raw", "answers",
        "side",
    )  # fmt: skip
    return [
        Example(
            id=str(row["page"]),
            title=row["page__title"],
            site=row["page__site"],
            text=row["snapshot__text"],
            label=row["label"],
            group=str(row["group"]),
            score=row["raw"],
            answers=row["answers"],
            side="test" if row["side"] == DatasetPage.Side.TEST else "develop",
        )
        for row in rows.iterator()
    ]


def what_is_lacking(version: DatasetVersion, folds: int) -> Message | None:
    rows = developed(version).values_list("page", "label", "group")
    bare = [
        Example(id=str(pk), text="", label=label, group=str(group)) for pk, label, group in rows
    ]
    return version.cutoff.reason or what_is_needed(bare, Target(), folds)


def words(version: DatasetVersion) -> int:
    """Roughly how many words its pages hold, from the first few."""
    some = list(version.pages.values_list("snapshot", flat=True)[:_PAGES_MEASURED])
    letters = Snapshot.objects.filter(pk__in=some).aggregate(mean=Avg(Length("text")))["mean"]
    return round(version.size * (letters or 0) / _LETTERS_IN_A_WORD)
