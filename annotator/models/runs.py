"""What a study trains, and the runs with their results."""

from pathlib import PurePath

from django.db import models
from msgspec import Struct

from annotator.models.accounts import User
from annotator.models.datasets import DatasetVersion
from annotator.models.fields import Evidence, StructField
from annotator.models.jobs import Job
from annotator.models.pages import Page
from annotator.models.studies import Study
from training.contract import Estimate, Pretraining, Report, Results, Setup

# The recipe that is trained once for each of the encoders that a study compares.
FOR_EACH_ENCODER = "transformer"
# By a key of the contract's METRICS.
Metrics = dict[str, Estimate]


class Subset(Struct, frozen=True):
    """The results on the pages of one term or one site."""

    name: str
    pages: int
    metrics: Metrics


class CurvePoint(Struct, frozen=True):
    """A dataset version's run, scored under a later version's cut-off."""

    version: int
    round: int
    pages: int
    relabelled: int
    metrics: Metrics


class Doubted(Struct, frozen=True):
    """What a model that never saw the page said, where that contradicts its reviews."""

    page: int
    label: str
    # Pairs of an item's key and the model's answer, the most doubted item first.
    answers: list[tuple[str, str]]


class Analysis(Struct, frozen=True, kw_only=True):
    """What the worker works out from a run's predictions, so that no page has to."""

    by_term: list[Subset]
    by_site: list[Subset]
    # Counts in equal bins: of the positive class's probability, by true class,
    # and of the confidence, by "right" and "wrong".
    probabilities: dict[str, list[int]]
    confidences: dict[str, list[int]]
    curve: list[CurvePoint]
    # This run minus the curve's previous one, on the pages that both predicted.
    gain: Metrics | None
    # The most contradicted first.
    doubts: list[Doubted]


class Plan(models.Model):
    """What a study trains when a round closes."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="plan")
    # Pairs of a recipe and an augmentation. All share the other choices in `common`.
    pairs = StructField(list[tuple[str, str]])
    common = StructField(Setup)
    # By the name of a recipe's option. Each recipe takes those that it knows.
    options = models.JSONField(default=dict)
    # Apart from `common`, which is copied into runs and shown.
    translator_key = models.TextField(blank=True)
    # A pin made before each rubric had its own, which is `Run.is_pinned`.
    pinned = models.ForeignKey("Run", models.SET_NULL, null=True, related_name="+")


class RecipeFile(Evidence):
    """An uploaded file that a recipe's option names. The name begins with its content's digest."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="recipe_files")
    name = models.CharField(max_length=100)
    file = models.FileField(max_length=255)


class Run(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="runs")
    version = models.ForeignKey(DatasetVersion, models.CASCADE, related_name="runs")
    job = models.OneToOneField(Job, models.CASCADE, related_name="run")
    setup = StructField(Setup)
    expected_seconds = models.FloatField()
    created_at = models.DateTimeField(auto_now_add=True)
    is_pinned = models.BooleanField(default=False)
    # The rest is set at once, when the results are complete. All of it comes from the folds.
    trained_at = models.DateTimeField(null=True)
    metrics = StructField(Metrics, null=True)
    baseline = StructField(Metrics, null=True)
    merit = models.FloatField(null=True)
    answers_items = models.BooleanField(default=False)
    folds_digest = models.CharField(max_length=128, blank=True)
    # The model's folder in the file store, until a lead removes old models.
    folder = models.CharField(max_length=255, blank=True)

    def __str__(self) -> str:
        recipe, augmentation = self.setup.recipe, self.setup.augmentation
        if recipe == FOR_EACH_ENCODER:
            recipe += f" ({PurePath(self.setup.encoder).name})"
        return recipe if augmentation == "none" else f"{recipe} + {augmentation}"


class RunReport(Evidence):
    """A run's results. Predictions are rows of their own, and `report` has no test results."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="results")
    report = StructField(Report)
    analysis = StructField(Analysis)
    test = StructField(Results, null=True)
    card = models.TextField()


class RunPrediction(Evidence):
    """What a run's model said of a page in a fold, without having seen it."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="predictions")
    page = models.ForeignKey(Page, models.RESTRICT, related_name="+")
    # Where the example is one sentence of the page: its place, in code points.
    start = models.PositiveIntegerField(null=True)
    end = models.PositiveIntegerField(null=True)
    group = models.TextField()
    repeat = models.PositiveSmallIntegerField()
    fold = models.PositiveSmallIntegerField()
    label = models.CharField(max_length=50)
    predicted = models.CharField(max_length=50)
    confidence = models.FloatField()
    probabilities = models.JSONField()
    uncalibrated = models.JSONField()
    items = models.JSONField(default=dict)
    score = StructField(Estimate, null=True)
    sure = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["run", "-confidence"], name="surest_first")]


class Comparison(Evidence):
    """A run's metrics minus an earlier run's, paired on the same folds."""

    first = models.ForeignKey(Run, models.CASCADE, related_name="+")
    second = models.ForeignKey(Run, models.CASCADE, related_name="+")
    differences = StructField(Metrics)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["first", "second"], name="a_pair_once")]


class Look(Evidence):
    """A lead revealed a run's results on the test share."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="look")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)


class Encoder(models.Model):
    """An encoder whose pretraining was continued on the study's corpus."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="encoders")
    number = models.PositiveIntegerField()
    job = models.OneToOneField(Job, models.CASCADE, related_name="encoder")
    base = models.TextField()
    epochs = models.PositiveSmallIntegerField()
    # The newest corpus text and snapshot when it was asked for, so that resuming reads the same.
    last_document = models.BigIntegerField()
    last_snapshot = models.BigIntegerField()
    pretraining = StructField(Pretraining, null=True)
    folder = models.CharField(max_length=255, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="an_encoder_once")]

    @property
    def name(self) -> str:
        """What a set-up calls it. No hub name has a colon."""
        return f"pretrained:{self.number}"
