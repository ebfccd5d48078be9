"""A study with its members, search terms, rubrics and history."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from annotator.domain.rubric import Rubric
from annotator.models.accounts import User
from annotator.models.fields import Evidence, StructField
from language.messages import Message


class ConsensusRule(models.TextChoices):
    DISCUSSION = "discussion", _("Discussion: the lead records what the reviewers agree")
    THIRD_REVIEWER = "third reviewer", _("A third reviewer, blind, then the majority")
    MAJORITY = "majority", _("Majority: the lead settles only ties")
    UNANIMOUS = "unanimous", _("Unanimous only: pages with any difference are left out")


class Study(models.Model):
    class Language(models.TextChoices):
        ARABIC = "ar", _("Arabic")
        ENGLISH = "en", _("English")

    name = models.CharField(_("Name"), max_length=200)
    language = models.CharField(
        _("Language of the pages"), max_length=8, choices=Language, default=Language.ARABIC
    )
    double_coded = models.PositiveIntegerField(_("Pages that two reviewers score"), default=100)
    consensus_rule = models.CharField(
        _("How differences are settled"),
        max_length=20,
        choices=ConsensusRule,
        default=ConsensusRule.DISCUSSION,
    )
    is_sample = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def lock(self) -> None:
        """Until the transaction ends, nobody else changes its pages, rounds, rubric or plan."""
        Study.objects.select_for_update(no_key=True).get(pk=self.pk)

    def reviewers_and_leads(self) -> models.QuerySet[User]:
        return User.objects.filter(memberships__study=self).order_by("name", "pk")

    def current_rubric(self) -> "RubricVersion":
        """The rubric that was saved last, which new rounds and imports start from."""
        return self.rubric_versions.latest("pk")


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


class RubricVersion(Evidence):
    """Rewording adds a `wording` of the same `number`, which shares its answers."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="rubric_versions")
    name = models.CharField(max_length=100)
    number = models.PositiveIntegerField(default=1)
    wording = models.PositiveIntegerField(default=1)
    rubric: Rubric = StructField(Rubric)  # type: ignore[assignment]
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

    def wordings(self) -> models.QuerySet["RubricVersion"]:
        """Every version whose answers mean the same as this one's, itself included."""
        return RubricVersion.objects.filter(study=self.study_id, name=self.name, number=self.number)


class Change(Evidence):
    """A line of the study's history. It never holds an answer, so any lead may read it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="changes")
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    what = StructField(Message)
    at = models.DateTimeField(auto_now_add=True)
