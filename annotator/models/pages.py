"""Pages, the snapshots that freeze them, and how they were screened."""

from typing import ClassVar

from django.db import models
from django.db.models import Q
from django.utils.encoding import uri_to_iri
from django.utils.translation import gettext_lazy as _

from annotator.models.accounts import User
from annotator.models.fields import Evidence, StructField
from annotator.models.jobs import Job
from annotator.models.studies import Study, Term
from crawler.contract import Block, Exclusion, Outcome, PolicyLink, Reference, Signals
from language.messages import Message

OUTCOMES = {
    Outcome.OK.value: _("Saved"),
    Outcome.NO_TEXT.value: _("No text found"),
    Outcome.NOT_HTML.value: _("Not a web page"),
    Outcome.BAD_ADDRESS.value: _("Not a web address"),
    Outcome.REFUSED_ADDRESS.value: _("Address not allowed"),
    Outcome.ROBOTS.value: _("Forbidden by robots.txt"),
    Outcome.NOT_FOUND.value: _("Not found"),
    Outcome.BLOCKED.value: _("Blocked by the site"),
    Outcome.HTTP_ERROR.value: _("Error at the site"),
    Outcome.UNREACHABLE.value: _("No connection"),
    Outcome.CERTIFICATE.value: _("Bad certificate"),
    Outcome.TIMEOUT.value: _("Timed out"),
    Outcome.TOO_LARGE.value: _("Too large"),
    Outcome.REDIRECTS.value: _("Too many redirects"),
    Outcome.UNREADABLE.value: _("Unreadable"),
}
OFF_TOPIC = "off topic"
NO_HEALTH_WORD = "no health word"
REASONS = {
    Exclusion.LANGUAGE.value: _("Another language"),
    OFF_TOPIC: _("Off topic"),
    Exclusion.VIDEO.value: _("Video or audio"),
    Exclusion.BOOK.value: _("Book or document"),
    Exclusion.SCIENTIFIC.value: _("Scientific article"),
    Exclusion.FORUM.value: _("Forum"),
    Exclusion.SOCIAL.value: _("Social media"),
    Exclusion.NEWS.value: _("News"),
    Exclusion.UNREACHABLE.value: _("Unreachable"),
}
POST_REASONS = {
    OFF_TOPIC: REASONS[OFF_TOPIC],
    NO_HEALTH_WORD: _("No health word"),
    Exclusion.LANGUAGE.value: REASONS[Exclusion.LANGUAGE],
    Exclusion.UNREACHABLE.value: REASONS[Exclusion.UNREACHABLE],
}


class Reason(models.Model):
    """Why a study excludes pages. A built-in reason has a `code`, by which Miyar proposes it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="reasons")
    code = models.CharField(max_length=20, blank=True)
    # Empty until a lead rewords it, so that a built-in reason follows the reader's language.
    wording = models.CharField(max_length=60, blank=True)
    is_active = models.BooleanField(default=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["study", "code"], condition=~Q(code=""), name="a_built_in_reason_once"
            )
        ]

    def __str__(self) -> str:
        return self.wording or self.built_in_wording

    @property
    def built_in_wording(self) -> str:
        return str((REASONS | POST_REASONS).get(self.code, ""))


class PublishedPages(models.Manager["Page"]):
    def get_queryset(self) -> models.QuerySet["Page"]:
        return super().get_queryset().filter(staged_in=None)


class Page(models.Model):
    class Decision(models.TextChoices):
        UNDECIDED = "undecided", _("Not screened")
        INCLUDED = "included", _("Included")
        EXCLUDED = "excluded", _("Excluded")
        DUPLICATE = "duplicate", _("Duplicate")

    class Source(models.TextChoices):
        SEARCH = "search", _("Search results")
        LIST = "list", _("Lists of addresses")
        TABLE = "table", _("Tables")
        CRAWL = "crawl", _("Site crawls")
        FILE = "file", _("Saved pages")
        POST = "post", _("Posts")

    study = models.ForeignKey(Study, models.CASCADE, related_name="pages", db_index=False)
    # A digest of the canonical address and, for an imported text, of its id and the text too.
    key = models.CharField(max_length=64, blank=True)
    # The same for where the address led after redirects, and for the page's own canonical link.
    final_key = models.CharField(max_length=64, blank=True)
    declared_key = models.CharField(max_length=64, blank=True)
    url = models.TextField(blank=True)
    site = models.CharField(max_length=255, blank=True)
    title = models.TextField(blank=True)
    # Its id in the table that it came from.
    given_id = models.TextField(blank=True)
    # Its side of the test share in the dataset that it came from.
    given_side = models.CharField(max_length=10, blank=True, default="")
    search_text = models.TextField(blank=True)
    source = models.CharField(max_length=20, choices=Source, default=Source.LIST)
    # The term that found it first, by which samples are stratified.
    term = models.ForeignKey(Term, models.SET_NULL, null=True, related_name="pages")
    added_at = models.DateTimeField(auto_now_add=True)
    # While set, the page belongs to an import that is not finished, and nobody sees it.
    staged_in = models.UUIDField(null=True)

    snapshot = models.OneToOneField("Snapshot", models.SET_NULL, null=True, related_name="+")
    # Of the last try to fetch it. Empty for an imported text, and until the first try.
    outcome = models.CharField(max_length=20, choices=OUTCOMES, blank=True)
    cause = StructField(Message, null=True)
    # The job that has yet to fetch it.
    waits_for = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="pages")

    proposal = models.CharField(max_length=20, blank=True)
    decision = models.CharField(max_length=20, choices=Decision, default=Decision.UNDECIDED)
    reason = models.ForeignKey(Reason, models.RESTRICT, null=True, related_name="pages")
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="duplicates")
    # Shared by pages with nearly the same text: the id of the first of them.
    copy_group = models.BigIntegerField(null=True)

    objects: ClassVar[PublishedPages] = PublishedPages()
    with_staged: ClassVar[models.Manager["Page"]] = models.Manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "key"],
                condition=Q(staged_in=None) & ~Q(key=""),
                name="an_address_once",
            )
        ]
        indexes = [
            # With `staged_in`, pages are counted without being read.
            models.Index(fields=["study", "staged_in"], name="of_a_study"),
            models.Index(fields=["study", "decision", "id", "staged_in"], name="by_decision"),
            models.Index(fields=["key"], name="by_address"),
            models.Index(fields=["final_key"], name="by_final_address"),
            models.Index(fields=["declared_key"], name="by_declared_address"),
        ]

    def __str__(self) -> str:
        return self.title or self.readable_url or self.given_id or f"#{self.pk}"

    @property
    def readable_url(self) -> str:
        return uri_to_iri(self.url)


class Snapshot(Evidence):
    page = models.ForeignKey(Page, models.CASCADE, related_name="snapshots")
    # After redirects.
    url = models.TextField(blank=True)
    language = models.CharField(max_length=8, blank=True)
    author = models.TextField(blank=True)
    medical_reviewer = models.TextField(blank=True)
    # ISO, as precise as the page is: "2024-03-20", "2024-03" or "2024".
    published = models.CharField(max_length=10, blank=True)
    updated = models.CharField(max_length=10, blank=True)
    original = models.FileField(max_length=200, blank=True)
    content_type = models.TextField(blank=True)
    view = models.FileField(max_length=200, blank=True)
    is_rendered = models.BooleanField(default=False)
    is_uploaded = models.BooleanField(default=False)
    taken_at = models.DateTimeField(auto_now_add=True)
    # None for an imported text, which has no page around it.
    signals = StructField(Signals, null=True)
    # Derived from the text, and for imported texts filled in a moment later.
    signature = models.BinaryField(default=bytes)
    policy_links = StructField(list[PolicyLink], default=list)
    references = StructField(list[Reference], default=list)
    # Empty means one paragraph for each line of the text.
    blocks = StructField(list[Block], default=list)
    text = models.TextField()

    @property
    def has_view(self) -> bool:
        return bool(self.view)


class Screening(models.Model):
    """One decision, on one page or many, with what undoing it takes."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="screenings")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    what = StructField(Message)
    at = models.DateTimeField(auto_now_add=True)
    # For each page: its id, then its decision, reason and merged page before and after.
    changes = models.JSONField()
    # Miyar's proposals, accepted in bulk: nobody read these pages, so no filter learns from them.
    is_proposed = models.BooleanField(default=False)


class Crawl(models.Model):
    """Following one site's links, and how that ended."""

    class Purpose(models.TextChoices):
        PAGES = "pages", _("Pages for the study")
        POLICIES = "policies", _("Policy pages")
        CORPUS = "corpus", _("Texts for the corpus")

    study = models.ForeignKey(Study, models.CASCADE, related_name="crawls")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="crawls")
    url = models.TextField()
    site = models.CharField(max_length=255)
    purpose = models.CharField(max_length=20, choices=Purpose)
    outcome = models.CharField(max_length=20, choices=OUTCOMES, blank=True)
    cause = StructField(Message, null=True)
    pages = models.PositiveIntegerField(default=0)
    reached_limit = models.BooleanField(default=False)
    policies = StructField(list[PolicyLink], default=list)

    class Meta:
        indexes = [models.Index(fields=["study", "site"], name="crawls_of_a_site")]


class CorpusDocument(models.Model):
    """An unlabelled text for continued pretraining. It is not a page of the study."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="corpus")
    digest = models.CharField(max_length=64)
    url = models.TextField(blank=True)
    site = models.CharField(max_length=255, blank=True)
    words = models.PositiveIntegerField()
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="a_text_once")]
