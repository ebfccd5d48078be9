"""Searches and their hits."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotator.models.fields import StructField
from annotator.models.jobs import Job
from annotator.models.pages import Page
from annotator.models.studies import Study, Term
from language.messages import Message

ENGINES = {"google": "Google", "bing": "Bing"}
PROVIDERS = {"serpapi": "SerpApi", "dataforseo": "DataForSEO"}


class SearchAccount(models.Model):
    """The installation's account with a provider. Nothing may show or export its secret."""

    provider = models.CharField(max_length=20, choices=PROVIDERS, unique=True)
    login = models.CharField(max_length=200, blank=True)
    secret = models.CharField(max_length=200)
    base_url = models.CharField(max_length=200, blank=True)
    saved_at = models.DateTimeField(auto_now=True)


class Search(models.Model):
    """One term on one engine. With no provider, its results come from pages saved by hand."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="searches")
    term = models.ForeignKey(Term, models.RESTRICT, related_name="searches")
    engine = models.CharField(max_length=20, choices=ENGINES)
    language = models.CharField(max_length=8)
    country = models.CharField(max_length=2, blank=True)
    depth = models.PositiveSmallIntegerField(default=100)
    provider = models.CharField(max_length=20, choices=PROVIDERS, blank=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="searches")
    pages_done = models.PositiveIntegerField(default=0)
    paid = models.PositiveIntegerField(default=0)
    # Why it stopped: a `SearchEnd` of the crawler's contract.
    end = models.CharField(max_length=20, blank=True)
    cause = StructField(Message, null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["term", "engine", "language", "country", "provider"], name="a_search_once"
            )
        ]


class SavedResults(models.Model):
    """One uploaded result page of a search."""

    class Status(models.TextChoices):
        OK = "ok", _("Read")
        NO_RESULTS = "no results", _("No results")

    search = models.ForeignKey(Search, models.CASCADE, related_name="files")
    name = models.TextField()
    status = models.CharField(max_length=20, choices=Status)
    # The ranks that the engine shows it for. Adverts and boxes leave some of them without a hit.
    first_rank = models.PositiveIntegerField()
    last_rank = models.PositiveIntegerField()
    added_at = models.DateTimeField(auto_now_add=True)


class Hit(models.Model):
    """One result. It has no page where the engine's link could not be resolved."""

    search = models.ForeignKey(Search, models.CASCADE, related_name="hits")
    file = models.ForeignKey(SavedResults, models.CASCADE, null=True, related_name="hits")
    page = models.ForeignKey(Page, models.CASCADE, null=True, related_name="hits")
    rank = models.PositiveIntegerField()
    url = models.TextField()
    title = models.TextField(blank=True)
    found_at = models.DateTimeField(default=timezone.now)
