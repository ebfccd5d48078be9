"""A study with its members, search terms, rubrics and history."""

from datetime import datetime
from functools import lru_cache
from typing import Any

import msgspec
from django.db import models
from django.utils.translation import gettext_lazy as _

from annotator.domain import protocols
from annotator.domain.rubric import Rubric
from annotator.models.accounts import User
from annotator.models.fields import Evidence, StructField
from language.messages import Message, Refused


class ConsensusRule(models.TextChoices):
    DISCUSSION = "discussion", _("Discussion: the lead records what the reviewers agree")
    THIRD_REVIEWER = "third reviewer", _("A third reviewer, blind, then the majority")
    MAJORITY = "majority", _("Majority: the lead settles only ties")
    MAJORITY_ONLY = "majority only", _("Majority only: pages with no majority are left out")
    UNANIMOUS = "unanimous", _("Unanimous only: pages with any difference are left out")


class Study(models.Model):
    class Language(models.TextChoices):
        ARABIC = "ar", _("Arabic")
        ENGLISH = "en", _("English")

    name = models.CharField(_("Name"), max_length=200)
    language = models.CharField(
        _("Language of the pages"), max_length=8, choices=Language, default=Language.ARABIC
    )
    protocol = models.CharField(max_length=50, default=protocols.DEFAULT)
    # Of the rubrics in use, the main one first. Left empty, it is the one saved last.
    rubric_names = models.JSONField(default=list)
    # The agreement sample of a new round: a number of pages or, if `sample_is_share`, a percentage.
    double_coded = models.PositiveIntegerField(default=100)
    sample_is_share = models.BooleanField(default=False)
    reviewers_a_page = models.PositiveSmallIntegerField(default=2)
    consensus_rule = models.CharField(
        _("How differences are settled"),
        max_length=20,
        choices=ConsensusRule,
        default=ConsensusRule.DISCUSSION,
    )
    is_sample = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # While set, it is being imported or deleted, and nobody sees it.
    hidden_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    def lock(self) -> None:
        """Until the transaction ends, nobody else changes its pages, rounds, rubric or plan."""
        Study.objects.select_for_update(no_key=True).get(pk=self.pk)

    def reviewers_and_leads(self) -> models.QuerySet[User]:
        return User.objects.filter(memberships__study=self).order_by("name", "pk")

    def current_rubric(self, name: str = "") -> "RubricVersion":
        """The version that new rounds and imports start from: of this rubric, or the main one."""
        name = name or next(iter(self._rubric_names()), "")
        return (self.rubric_versions.filter(name=name) if name else self.rubric_versions).latest(
            "pk"
        )

    def rated_rubric(self, name: str = "") -> "RubricVersion":
        """`current_rubric`, or an earlier version while no round has yet used its scales."""
        current = self.current_rubric(name and self.rubric_name(name))
        rounds = self.rounds.exclude(kind__in=self.rounds.model.ASIDE)
        used = rounds.filter(rubric_version__name=current.name).values("rubric_version__number")
        rated = self.rubric_versions.filter(name=current.name, number__in=used)
        return rated.order_by("pk").last() or current

    def rubric_name(self, asked: str = "") -> str:
        """The main rubric's, unless one that the study has, or once had, is asked for."""
        if not asked:
            return self.current_rubric().name
        names = sorted(set(self.rubric_versions.values_list("name", flat=True)))
        if asked not in names:
            raise Refused(
                "This study has no rubric “%(name)s”. Choose from: %(names)s.",
                name=asked[:60],
                names=", ".join(names),
            )
        return asked

    def current_rubrics(self) -> list["RubricVersion"]:
        """Of every rubric in use, the main one first."""
        return [self.current_rubric(name) for name in self._rubric_names() or [""]]

    def _rubric_names(self) -> list[str]:
        # Read afresh, as the versions are: a study may be held while its rubrics change.
        return Study.objects.values_list("rubric_names", flat=True).get(pk=self.pk)


class Member(models.Model):
    class Role(models.TextChoices):
        REVIEWER = "reviewer", _("Reviewer")
        LEAD = "lead", _("Lead")

    study = models.ForeignKey(Study, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_role_a_study")]


class Term(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="terms")
    text = models.CharField(max_length=200)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "text"], name="a_term_once")]

    def __str__(self) -> str:
        return self.text


class RubricField(StructField):
    """Every review reads its rubric, which is long, so rows with the same one share it."""

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Rubric | None:
        return None if value is None else _decoded(value)


@lru_cache(maxsize=32)
def _decoded(stored: str) -> Rubric:
    return msgspec.json.decode(stored, type=Rubric)


class RubricVersion(Evidence):
    """Rewording adds a `wording` of the same `number`, which shares its answers."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="rubric_versions")
    name = models.CharField(max_length=100)
    number = models.PositiveIntegerField(default=1)
    wording = models.PositiveIntegerField(default=1)
    rubric: Rubric = RubricField(Rubric)  # type: ignore[assignment]
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "name", "number", "wording"], name="a_rubric_version_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.name} v{self.number}.{self.wording}"

    def recall_rubric(self) -> None:
        """Fill in a deferred `rubric`, which is long and never changes, from the last reading."""
        self.rubric = _rubric_of(self.pk, self.created_at)

    def wordings(self) -> models.QuerySet["RubricVersion"]:
        """Every version whose answers mean the same as this one's, itself included."""
        return RubricVersion.objects.filter(study=self.study_id, name=self.name, number=self.number)


@lru_cache(maxsize=32)
def _rubric_of(version_id: int, created_at: datetime) -> Rubric:
    """An id alone will not do, as a restored database may use it for another rubric."""
    return RubricVersion.objects.get(pk=version_id, created_at=created_at).rubric


class Change(Evidence):
    """A line of the study's history. It never holds an answer, so any lead may read it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="changes")
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    what = StructField(Message)
    at = models.DateTimeField(auto_now_add=True)
