"""Including, excluding and merging pages, and undoing any of it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from annotator import access
from annotator.domain.batches import batches
from annotator.models.accounts import User
from annotator.models.pages import Page, Reason, Screening
from annotator.models.rounds import Round, RoundPage
from annotator.models.studies import Study
from annotator.services import history
from annotator.services.collection import fetching, reasons
from crawler.contract import Exclusion
from language.messages import Message, Refused, message

Decision = Page.Decision


class Verdict(NamedTuple):
    decision: str
    reason: int | None = None
    merged_into: int | None = None


class Screened(NamedTuple):
    changed: int
    refused: int
    cause: Message | None
    """Why the first of the refused pages stayed as it was."""


def waiting(study: Study) -> QuerySet[Page]:
    """Pages that a person can screen now: undecided, and tried at least once."""
    undecided = study.pages.filter(decision=Decision.UNDECIDED)
    return fetching.idle(undecided).exclude(snapshot=None, outcome="")


def decided_by_hand(study: Study) -> set[int]:
    """Pages whose last decision was a lead's own, and not a proposal accepted with the rest."""
    return _last_decided(study, in_bulk=False)


def decided_by_proposal(study: Study) -> set[int]:
    """Pages whose last decision was Miyar's proposal, accepted with the rest."""
    if not study.screenings.filter(is_proposed=True).exists():
        return set()
    return _last_decided(study, in_bulk=True)


def _last_decided(study: Study, *, in_bulk: bool) -> set[int]:
    decisions = study.screenings.order_by("pk").values_list("is_proposed", "changes")
    last = {
        pk: is_proposed == in_bulk and after[0] != Decision.UNDECIDED
        for is_proposed, changes in decisions.iterator(100)
        for pk, _, after in changes
    }
    return {pk for pk, is_so in last.items() if is_so}


def proposer(study: Study) -> Callable[[str, bool], Reason | None]:
    """Gives the reason proposed for a page, from its `proposal` and whether it is saved."""
    by_code = {reason.code: reason for reason in reasons.offered(study) if reason.code}
    return lambda code, is_saved: (
        by_code.get(code) or (None if is_saved else by_code[Exclusion.UNREACHABLE])
    )


@transaction.atomic
def decide(*, by: User, study: Study, chosen: QuerySet[Page], verdict: Verdict) -> Screened:
    """Refuses only if no page could be changed."""
    access.require_lead(by, study)
    study.lock()
    is_excluded = verdict.decision == Decision.EXCLUDED
    if is_excluded and verdict.reason not in [reason.pk for reason in reasons.offered(study)]:
        raise Refused("Choose a reason for the exclusion.")
    ids = chosen.filter(study=study).values_list("pk", flat=True)
    return _record(by, study, dict.fromkeys(ids, verdict), verdict.decision)


@transaction.atomic
def accept_proposals(*, by: User, study: Study, only: str = "") -> Screened:
    """Exclude every waiting page for which Miyar proposes a reason, and include the others.

    With `only`, a reason's code, the pages for which it is not proposed go on waiting.
    """
    access.require_lead(by, study)
    study.lock()
    propose, wanted = proposer(study), {}
    chosen = waiting(study).filter(proposal=only) if only else waiting(study)
    for pk, code, snapshot in chosen.values_list("pk", "proposal", "snapshot"):
        if not (reason := propose(code, snapshot is not None)) and only:
            raise Refused("That reason is switched off. Switch it on under Reasons.")
        wanted[pk] = Verdict(Decision.EXCLUDED, reason.pk) if reason else Verdict(Decision.INCLUDED)
    return _record(by, study, wanted, "proposals")


@transaction.atomic
def undo(*, by: User, screening: Screening) -> list[int]:
    """The pages that went back. Those that were decided again since then stay as they are."""
    study = screening.study
    access.require_lead(by, study)
    study.lock()
    now = _states([pk for pk, _, _ in screening.changes])
    wanted = {
        pk: Verdict(*before)
        for pk, before, after in screening.changes
        if pk in now and now[pk][0] == Verdict(*after)
    }
    changes, causes = _apply(study, wanted)
    if causes:
        raise Refused.because(causes[0])
    Screening.objects.filter(pk=screening.pk).delete()
    undone = message("Undid a screening decision. Pages: %(pages)s.", pages=len(changes))
    history.record(study, by, undone)
    return [pk for pk, _, _ in changes]


def _record(by: User, study: Study, wanted: Mapping[int, Verdict], kind: str) -> Screened:
    changes, causes = _apply(study, wanted)
    if causes and not changes:
        raise Refused.because(causes[0])
    if changes:
        what = _described(kind, [pk for pk, _, _ in changes])
        study.screenings.create(by=by, what=what, changes=changes, is_proposed=kind == "proposals")
        history.record(study, by, what)
    return Screened(len(changes), len(causes), causes[0] if causes else None)


def _states(ids: list[int]) -> dict[int, tuple[Verdict, bool]]:
    """Each page's verdict, and whether it has a snapshot."""
    columns = "pk", "snapshot", "decision", "reason", "merged_into"
    return {
        pk: (Verdict(*verdict), snapshot is not None)
        for batch in batches(ids)
        for pk, snapshot, *verdict in Page.objects.filter(pk__in=batch).values_list(*columns)
    }


def _apply(
    study: Study, wanted: Mapping[int, Verdict]
) -> tuple[list[tuple[int, Verdict, Verdict]], list[Message]]:
    in_hand = RoundPage.objects.filter(round__study=study, round__closed_at=None)
    in_hand = in_hand.exclude(state=RoundPage.State.LEFT_OUT).exclude(round__kind__in=Round.ASIDE)
    changes, causes = [], []
    alike: dict[Verdict, list[int]] = defaultdict(list)
    for batch in batches(list(wanted)):
        held = set(in_hand.filter(page__in=batch).values_list("page", flat=True))
        for pk, (before, is_saved) in _states(list(batch)).items():
            if (after := wanted[pk]) == before:
                continue
            if cause := _obstacle(study, after, is_saved, pk in held, wanted):
                causes.append(cause)
            else:
                changes.append((pk, before, after))
                alike[after].append(pk)
    for verdict, ids in alike.items():
        for batch in batches(ids):
            Page.objects.filter(pk__in=batch).update(**verdict._asdict())
    return changes, causes


def _obstacle(
    study: Study, verdict: Verdict, is_saved: bool, is_held: bool, wanted: Mapping[int, Verdict]
) -> Message | None:
    if verdict.decision == Decision.INCLUDED:
        if is_saved:
            return None
        return message("A page with no snapshot cannot be included. Fetch it or upload a copy.")
    if is_held:
        return message("An open round has this page in hand. Leave it out from the round first.")
    if verdict.decision == Decision.DUPLICATE:
        # Merging only into a page that stays is what rules out a circle of duplicates.
        target = verdict.merged_into or 0
        kept = study.pages.filter(pk=target).exclude(decision=Decision.DUPLICATE)
        joins = wanted.get(target)
        if (joins and joins.merged_into) or not kept.exists():
            return message("A page can be merged only into another that is not a duplicate.")
    return None


def _described(kind: str, ids: list[int]) -> Message:
    count = len(ids)
    if kind == "proposals":
        return message("Accepted Miyar's proposals. Pages: %(pages)s.", pages=count)
    if count > 1:
        return {
            Decision.INCLUDED: message("Pages included: %(pages)s.", pages=count),
            Decision.EXCLUDED: message("Pages excluded: %(pages)s.", pages=count),
            Decision.DUPLICATE: message("Pages merged: %(pages)s.", pages=count),
            Decision.UNDECIDED: message("Pages sent back to screening: %(pages)s.", pages=count),
        }[Decision(kind)]
    page = str(Page.objects.get(pk=ids[0]))[:120]
    return {
        Decision.INCLUDED: message("Included “%(page)s”.", page=page),
        Decision.EXCLUDED: message("Excluded “%(page)s”.", page=page),
        Decision.DUPLICATE: message("Merged “%(page)s” as a duplicate.", page=page),
        Decision.UNDECIDED: message("Sent “%(page)s” back to screening.", page=page),
    }[Decision(kind)]
