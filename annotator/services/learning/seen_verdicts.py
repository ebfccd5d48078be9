"""A verdict on one of the study's own pages is a prediction for it, and ends blindness."""

from collections import defaultdict

from django.db.models import Exists, OuterRef, QuerySet

from annotator import access
from annotator.models.accounts import User
from annotator.models.pages import Snapshot
from annotator.models.rounds import Sighting
from annotator.models.studies import Study
from annotator.models.verdicts import Assessment
from annotator.services.attempts import Attempt
from annotator.services.collection import copies, pages
from language import near_duplicates

Match, Reader = Assessment.pages.through, Assessment.readers.through


def is_awaited_from(user: User) -> Exists:
    """Whether the outer query's assessment is of a page that the user has yet to review."""
    awaited = access.awaited_from(user).values("round_page__page")
    return Exists(Match.objects.filter(assessment=OuterRef("pk"), page__in=awaited))


def reveal(user: User, rows: QuerySet[Assessment]) -> set[int]:
    """The ids of those whose verdict the user may see, and from now on counts as having seen."""
    allowed = rows.filter(~is_awaited_from(user), verdict__isnull=False)
    shown = set(allowed.values_list("pk", flat=True))
    access.reveal(user, Match.objects.filter(assessment__in=shown))
    unread = rows.filter(pk__in=shown).exclude(readers=user).values_list("pk", flat=True)
    read = [Reader(assessment_id=pk, user_id=user.pk) for pk in unread]
    Reader.objects.bulk_create(read, ignore_conflicts=True)
    return shown


def catch_up(study: Study) -> None:
    """Before pages are dealt: one may have joined the study after someone read its verdict."""
    match(study, Assessment.objects.filter(batch__study=study))
    read = Match.objects.filter(page__study=study, assessment__readers__isnull=False)
    pairs = set(read.values_list("assessment__readers", "page"))
    sightings = [Sighting(user_id=user, page_id=page) for user, page in pairs]
    Sighting.objects.bulk_create(sightings, ignore_conflicts=True, batch_size=2000)


def match(study: Study, rows: QuerySet[Assessment], attempt: Attempt | None = None) -> None:
    """Tie each to the study's pages at one of its addresses, or with nearly its text."""
    assessed = list(rows.values_list("pk", "keys", "signature"))
    if not assessed:
        return
    copies.sign_texts(study, attempt)
    signed = list(Snapshot.objects.filter(page__study=study).values_list("page", "signature"))
    firsts = near_duplicates.groups([bytes(row[-1]) for row in [*signed, *assessed]])
    alike = defaultdict(set)
    for (page, _), first in zip(signed, firsts, strict=False):
        alike[first].add(page)
    at_address = pages.known(study, {key for _, keys, _ in assessed for key in keys})
    matches = [
        Match(assessment_id=pk, page_id=page)
        for (pk, keys, _), first in zip(assessed, firsts[len(signed) :], strict=True)
        for page in alike[first] | {pages.in_use(at_address[k]).pk for k in keys if k in at_address}
    ]
    Match.objects.bulk_create(matches, ignore_conflicts=True, batch_size=2000)
