"""Rounds, and the assignments, reviews and consensus of their pages."""

from django.db import models
from django.db.models.lookups import Exact
from django.utils.translation import gettext_lazy as _

from annotator.domain.review import Highlight, Work
from annotator.domain.rubric import Answers, Rubric
from annotator.models.accounts import User
from annotator.models.fields import Evidence, StructField
from annotator.models.jobs import Job
from annotator.models.pages import Page, Snapshot
from annotator.models.studies import ConsensusRule, RubricVersion, Study


class Round(models.Model):
    class Kind(models.TextChoices):
        REVIEW = "review", _("Review")
        PRACTICE = "practice", _("Practice")
        IMPORTED = "imported", _("Imported answers")
        VALIDATION = "validation", _("Validation")

    # Every reviewer gets every page, nothing is settled, and no answer enters a dataset.
    ASIDE = (Kind.PRACTICE, Kind.VALIDATION)

    study = models.ForeignKey(Study, models.CASCADE, related_name="rounds")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.REVIEW)
    rubric_version = models.ForeignKey(RubricVersion, models.RESTRICT, related_name="rounds")
    reviewers = models.ManyToManyField(User, related_name="rounds")
    # Of the pages in the sample. Every other page has one reviewer.
    reviewers_a_page = models.PositiveSmallIntegerField(default=1)
    is_stratified = models.BooleanField(default=False)
    seed = models.PositiveIntegerField(default=0)
    consensus_rule = models.CharField(max_length=20, choices=ConsensusRule)
    pass_mark = models.PositiveSmallIntegerField(null=True)
    # Its pages were settled before, and picked by hand. What it settles replaces those answers.
    is_second_look = models.BooleanField(default=False)
    # Set while suggestions are on: the job that computes them.
    suggesting = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="a_round_once")]

    @property
    def rubric(self) -> Rubric:
        return self.rubric_version.rubric

    @property
    def is_closed(self) -> bool:
        return self.closed_at is not None

    @property
    def is_practice(self) -> bool:
        return self.kind == self.Kind.PRACTICE

    @property
    def is_validation(self) -> bool:
        return self.kind == self.Kind.VALIDATION

    @property
    def is_aside(self) -> bool:
        return self.kind in self.ASIDE

    def sample_follows_terms(self) -> bool:
        """Asking for it does nothing where no search term found the pages."""
        termed = self.pages.filter(in_sample=True, page__term__isnull=False)
        return self.is_stratified and termed.exists()


class RoundPage(models.Model):
    """A page as one round reviews it."""

    class State(models.TextChoices):
        HELD = "held", _("Waiting for the sample")
        IN_REVIEW = "in review", _("In review")
        FLAGGED = "flagged", _("Flagged")
        DIFFERS = "differs", _("To settle")
        SETTLED = "settled", _("Settled")
        LEFT_OUT = "left out", _("Left out")

    class LeftOut(models.TextChoices):
        BY_LEAD = "by lead", _("Broken or ineligible")
        NOT_UNANIMOUS = "not unanimous", _("Not unanimous")
        NO_MAJORITY = "no majority", _("No majority")
        RULED_OUT = "ruled out", _("Ruled out by its answer")
        UNFINISHED = "unfinished", _("Unfinished when the round closed")

    # These reasons follow from the answers, so they tell of them, and a correction can undo them.
    LEFT_OUT_BY_ANSWERS = (LeftOut.NOT_UNANIMOUS, LeftOut.NO_MAJORITY, LeftOut.RULED_OUT)

    round = models.ForeignKey(Round, models.CASCADE, related_name="pages")
    page = models.ForeignKey(Page, models.RESTRICT, related_name="in_rounds")
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, related_name="+")
    in_sample = models.BooleanField(default=False)
    state = models.CharField(max_length=20, choices=State)
    left_out = models.CharField(max_length=20, choices=LeftOut, blank=True)
    # In a practice round, the settled answers that each review is marked against.
    consensus = models.ForeignKey("Consensus", models.RESTRICT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "page"], name="once_a_round")]
        indexes = [models.Index(fields=["round", "state", "in_sample"], name="round_progress")]


class Assignment(models.Model):
    """One review that a page needs. With no reviewer, the next who asks takes it."""

    class State(models.TextChoices):
        HELD = "held", _("On hold")
        OPEN = "open", _("To do")
        FLAGGED = "flagged", _("Flagged")
        DONE = "done", _("Submitted")

    class Flag(models.TextChoices):
        BROKEN = "broken", _("The page is broken or incomplete")
        INELIGIBLE = "ineligible", _("The page does not belong in this study")

    # The index "queue" serves for it. Given its own, SQLite reads a whole round for one reviewer.
    round = models.ForeignKey(Round, models.CASCADE, related_name="assignments", db_index=False)
    round_page = models.ForeignKey(RoundPage, models.CASCADE, related_name="assignments")
    reviewer = models.ForeignKey(User, models.PROTECT, null=True, related_name="assignments")
    position = models.BigIntegerField()
    state = models.CharField(max_length=20, choices=State, default=State.OPEN)
    is_skipped = models.BooleanField(default=False)
    flag = models.CharField(max_length=20, choices=Flag, blank=True)
    flag_note = models.TextField(blank=True)
    seconds = models.PositiveIntegerField(default=0)
    # Its reviewer has been shown a model's suggestions.
    is_assisted = models.BooleanField(default=False)
    # In a second look, it holds the answers that were settled before, and is nobody's new work.
    is_carried = models.BooleanField(default=False)

    draft = StructField(Work, null=True)
    # What a stale tab tried to save, kept until the reviewer chooses between the two.
    rival_draft = StructField(Work, null=True)
    rival_tab = models.CharField(max_length=40, blank=True)
    # Raised by every save. With the tab that made it, it tells a stale tab from a slow one.
    version = models.PositiveIntegerField(default=0)
    tab = models.CharField(max_length=40, blank=True)
    tab_sequence = models.PositiveIntegerField(default=0)

    review = models.ForeignKey("Review", models.RESTRICT, null=True, related_name="+")
    # The last revision made while still blind: the only one that agreement may use.
    blind_review = models.ForeignKey("Review", models.RESTRICT, null=True, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["round_page", "reviewer"], name="one_review_each")
        ]
        indexes = [
            models.Index(
                fields=["round", "reviewer", "state", "is_skipped", "position"], name="queue"
            ),
            models.Index(fields=["reviewer", "state"], name="still_to_review"),
        ]

    @property
    def work(self) -> Work:
        """What the reviewer's form shows: the draft, or else what was submitted."""
        return self.draft or (self.review.work if self.review else Work())


UNSENT_CORRECTION = models.Q(state=Assignment.State.DONE, draft__isnull=False)


def happens_to_be_for(reviewer: User) -> Exact:
    """`reviewer=`, in a form that no index serves, for an assignment that is found another way.

    A new round's reviews are nobody's, so PostgreSQL would expect a reviewer to have next to none,
    and read through them all.
    """
    return Exact(models.F("reviewer") + 0, reviewer.pk)


class Review(Evidence):
    """One submitted revision of an assignment."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="revisions")
    revision = models.PositiveIntegerField()
    answers = StructField(Answers)
    highlights = StructField(list[Highlight], default=list)
    note = models.TextField(blank=True)
    is_blind = models.BooleanField()
    submitted_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "revision"], name="a_revision_once")
        ]

    @property
    def work(self) -> Work:
        return Work(self.answers, self.highlights, self.note)


class Consensus(Evidence):
    """A page's final answers at one time. The round page points to the one in force."""

    class How(models.TextChoices):
        LONE = "lone", _("One review")
        AGREED = "agreed", _("The reviewers agreed")
        MAJORITY = "majority", _("By majority")
        LEAD = "lead", _("Settled by the lead")
        IMPORTED = "imported", _("Imported")

    round_page = models.ForeignKey(RoundPage, models.CASCADE, related_name="settlements")
    answers = StructField(Answers)
    how = models.CharField(max_length=20, choices=How)
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(auto_now_add=True)


class Comment(Evidence):
    round_page = models.ForeignKey(RoundPage, models.CASCADE, related_name="comments")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField()
    at = models.DateTimeField(auto_now_add=True)


class Sighting(models.Model):
    """This person has seen answers or a prediction for this page, and is no longer blind to it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="sightings")
    page = models.ForeignKey(Page, models.CASCADE, related_name="sightings")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "page"], name="seen_once")]
