"""Pages, and the snapshots that freeze them."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from annotator.models.fields import Evidence
from annotator.models.studies import Study, Term


class Page(models.Model):
    class Decision(models.TextChoices):
        UNDECIDED = "undecided", _("Not screened")
        INCLUDED = "included", _("Included")
        EXCLUDED = "excluded", _("Excluded")

    study = models.ForeignKey(Study, models.CASCADE, related_name="pages")
    url = models.TextField(blank=True)
    site = models.CharField(max_length=255, blank=True)
    title = models.TextField(blank=True)
    # The term that found it first, by which samples are stratified.
    term = models.ForeignKey(Term, models.SET_NULL, null=True, related_name="pages")
    snapshot = models.OneToOneField("Snapshot", models.SET_NULL, null=True, related_name="+")
    decision = models.CharField(max_length=20, choices=Decision, default=Decision.UNDECIDED)

    def __str__(self) -> str:
        return self.title or self.url or f"#{self.pk}"


class Snapshot(Evidence):
    page = models.ForeignKey(Page, models.CASCADE, related_name="snapshots")
    text = models.TextField()
    language = models.CharField(max_length=8, blank=True)
    signature = models.BinaryField(default=bytes)
    taken_at = models.DateTimeField(auto_now_add=True)
