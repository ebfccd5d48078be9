"""Dataset versions: every settled page of a rubric, frozen when a round closes."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from annotator.domain.scoring import Cutoff
from annotator.models.fields import Evidence, StructField
from annotator.models.pages import Page, Snapshot
from annotator.models.rounds import Round, RoundPage
from annotator.models.studies import RubricVersion, Study


class DatasetVersion(Evidence):
    class Unit(models.TextChoices):
        SITE = "site", _("By site")
        PAGE = "page", _("By page")

    study = models.ForeignKey(Study, models.CASCADE, related_name="dataset_versions")
    number = models.PositiveIntegerField()
    round = models.ForeignKey(Round, models.CASCADE, related_name="dataset_versions")
    rubric_version = models.ForeignKey(RubricVersion, models.RESTRICT, related_name="+")
    cutoff = StructField(Cutoff)
    # What the test share keeps together. The study's first version fixes it.
    unit = models.CharField(max_length=8, choices=Unit)
    content_hash = models.CharField(max_length=64)
    size = models.PositiveIntegerField()
    high = models.PositiveIntegerField()
    low = models.PositiveIntegerField()
    test_size = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="a_version_once")]


class DatasetPage(Evidence):
    class Side(models.TextChoices):
        DEVELOP = "develop", _("Training and folds")
        TEST = "test", _("Test share")
        LEFT_OUT = "left out", _("Left out of training")

    class Label(models.TextChoices):
        HIGH = "high", _("High quality")
        LOW = "low", _("Low quality")

    version = models.ForeignKey(DatasetVersion, models.CASCADE, related_name="pages")
    page = models.ForeignKey(Page, models.RESTRICT, related_name="in_datasets")
    round_page = models.ForeignKey(RoundPage, models.RESTRICT, related_name="+")
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, related_name="+")
    answers = models.JSONField()
    raw = models.FloatField(null=True)
    normalized = models.FloatField(null=True)
    label = models.CharField(max_length=40, choices=Label, blank=True)
    # Near-duplicates share this number.
    group = models.PositiveIntegerField()
    side = models.CharField(max_length=10, choices=Side)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "page"], name="once_a_version")]
