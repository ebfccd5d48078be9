"""A dataset version in the training contract's terms."""

from collections import defaultdict

from django.db.models import Avg, QuerySet
from django.db.models.functions import Length
from msgspec.structs import asdict, astuple

from annotator.models.datasets import DatasetPage, DatasetVersion
from annotator.models.pages import Snapshot
from annotator.models.rounds import Assignment
from annotator.targets import rubric_target
from crawler.contract import Signals
from language.messages import Message
from training.contract import Example, Highlight, Target, what_is_needed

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
        "side", "round_page", "snapshot__signals",
    )  # fmt: skip
    highlights = _highlights(version)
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
            signals=signals(row["snapshot__signals"]),
            highlights=sorted(highlights[row["round_page"]], key=astuple),
            side="test" if row["side"] == DatasetPage.Side.TEST else "develop",
        )
        for row in rows.iterator()
    ]


def signals(shown: Signals | None) -> dict[str, float]:
    """A text that came without its page has none, which is not the same as all being absent."""
    return {name: float(value) for name, value in asdict(shown).items()} if shown else {}


def _highlights(version: DatasetVersion) -> defaultdict[int, set[Highlight]]:
    """Of each reviewer's last revision, by round page."""
    reviewed = Assignment.objects.filter(
        round_page__in=labelled(version).values("round_page"), review__isnull=False
    )
    found: defaultdict[int, set[Highlight]] = defaultdict(set)
    for page, marked in reviewed.values_list("round_page", "review__highlights").iterator():
        found[page].update(Highlight(**asdict(highlight)) for highlight in marked)
    return found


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
