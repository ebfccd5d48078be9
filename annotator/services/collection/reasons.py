"""A study's reasons for excluding pages."""

from collections.abc import Collection, Mapping

from django.db import transaction

from annotator import access
from annotator.domain import posts
from annotator.models.accounts import User
from annotator.models.pages import POST_REASONS, REASONS, Reason
from annotator.models.studies import Study
from annotator.services import history
from crawler.contract import Exclusion
from language.messages import Refused, message
from language.normalise import fold

MAX_REASONS = 30


def add_built_in(study: Study) -> None:
    codes = POST_REASONS if study.protocol == posts.PROTOCOL else REASONS
    built_in = [Reason(study=study, code=code) for code in codes]
    Reason.objects.bulk_create(built_in, ignore_conflicts=True)


def of(study: Study) -> list[Reason]:
    """All of them. A study from an earlier release may have none yet."""
    if not (found := list(study.reasons.all())):
        add_built_in(study)
        return list(study.reasons.all())
    return found


def offered(study: Study) -> list[Reason]:
    return [reason for reason in of(study) if reason.is_active]


@transaction.atomic
def edit(
    *, by: User, study: Study, wordings: Mapping[int, str], active: Collection[int], new: str = ""
) -> None:
    """A reason that is switched off stays on the pages that have it, and is no longer proposed."""
    access.require_lead(by, study)
    reasons = of(study)
    for reason in reasons:
        if reason.pk in wordings:
            typed = wordings[reason.pk]
            reason.wording = "" if typed == reason.built_in_wording else typed
            # A page with no snapshot needs a reason to go by.
            reason.is_active = reason.pk in active or reason.code == Exclusion.UNREACHABLE
    reasons += [Reason(study=study, wording=new)] if new else []
    if len(reasons) > MAX_REASONS:
        raise Refused("A study may have %(most)s reasons at most.", most=MAX_REASONS)
    seen = set()
    for reason in reasons:
        if fold(str(reason)) in seen:
            raise Refused("Two reasons are both called “%(reason)s”.", reason=str(reason))
        seen.add(fold(str(reason)))
        reason.save()
    history.record(study, by, message("Changed the reasons for exclusion."))
