"""A model's proposed answers and evidence, for pages that have a single reviewer."""

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from annotator import access
from annotator.domain.batches import batches
from annotator.models.accounts import User
from annotator.models.datasets import DatasetPage, DatasetVersion
from annotator.models.jobs import Job, Queue
from annotator.models.pages import Snapshot
from annotator.models.rounds import Assignment, Round, RoundPage, Sighting
from annotator.models.runs import Run
from annotator.models.verdicts import Suggestion
from annotator.services import assignments, history, jobs
from annotator.services.attempts import Attempt
from annotator.services.collection import copies
from annotator.services.learning import examples, serving, store
from language import near_duplicates
from language.messages import Refused, message
from training.contract import MODULE, Events, Page, Verdict

_PAGES_AT_ONCE = 200


def open_to(round_: Round) -> QuerySet[RoundPage]:
    """The round's single-review pages that still wait for their review."""
    is_plain = round_.kind == Round.Kind.REVIEW and round_.rubric.unit == "page"
    if not is_plain or round_.is_second_look or round_.is_closed:
        return RoundPage.objects.none()
    # By page, since a round of another rubric may have it too.
    sampled = RoundPage.objects.filter(page=OuterRef("page"), in_sample=True)
    tested = DatasetPage.objects.filter(page=OuterRef("page"), side=DatasetPage.Side.TEST)
    waiting = [RoundPage.State.HELD, RoundPage.State.IN_REVIEW, RoundPage.State.FLAGGED]
    return round_.pages.filter(~Exists(sampled), ~Exists(tested), state__in=waiting)


@transaction.atomic
def turn_on(*, by: User, round_: Round) -> None:
    access.require_lead(by, round_.study)
    assignments.locked_open(round_).refresh_from_db(fields=["suggesting"])
    if round_.suggesting:
        raise Refused("Suggestions are already on.")
    if not open_to(round_).exists():
        raise Refused("This round has no single-review page that waits for its review.")
    if not (run := serving.for_rubric(round_.rubric_version)):
        raise Refused("Suggestions need a finished run of the recipe “rubric” for this rubric.")
    round_.suggesting = jobs.enqueue(
        by=by,
        study=round_.study,
        kind="suggest",
        title=message("Prepare suggestions for round %(round)s", round=round_.number),
        # A whole round takes long, and must not hold up someone who is assessing a page.
        queue=Queue.TRAIN,
        round_id=round_.pk,
        run_id=run.pk,
    )
    round_.save(update_fields=["suggesting"])
    what = message(
        "Turned on suggestions in round %(round)s, from %(name)s of dataset version %(number)s.",
        round=round_.number,
        name=str(run),
        number=run.version.number,
    )
    history.record(round_.study, by, what)


@transaction.atomic
def turn_off(*, by: User, round_: Round) -> None:
    """Reviews whose reviewer has seen a suggestion stay marked as assisted."""
    access.require_lead(by, round_.study)
    assignments.locked(round_).refresh_from_db(fields=["suggesting"])
    if not round_.suggesting:
        return
    jobs.cancel(by=by, job=round_.suggesting)
    round_.suggesting = None
    round_.save(update_fields=["suggesting"])
    Suggestion.objects.filter(round_page__round=round_).delete()
    what = message("Turned off suggestions in round %(round)s.", round=round_.number)
    history.record(round_.study, by, what)


def show(*, by: User, assignment: Assignment) -> Verdict | None:
    """The suggestion for the user's own assignment. From here on, their review is assisted."""
    round_ = assignment.round
    if not round_.suggesting_id:
        return None
    found = Suggestion.objects.filter(round_page=assignment.round_page_id)
    if not assignment.is_assisted:
        found = found.filter(round_page__in=open_to(round_).filter(pk=assignment.round_page_id))
    suggestion = found.first()
    if suggestion and (assignment.is_assisted or _end_blindness(by, assignment)):
        return suggestion.verdict
    return None


@transaction.atomic
def _end_blindness(user: User, assignment: Assignment) -> bool:
    page = assignment.round_page.page_id
    if access.awaited_from(user).filter(round_page__page=page).exclude(pk=assignment.pk).exists():
        return False
    own = access.own_assignments(user).filter(pk=assignment.pk, review=None)
    if not own.filter(~access.seen_by(user, "round_page__page")).update(is_assisted=True):
        return False
    Sighting.objects.get_or_create(user=user, page_id=page)
    assignment.is_assisted = True
    return True


def suggest(attempt: Attempt, round_id: int, run_id: int) -> None:
    round_ = Round.objects.select_related("study").get(pk=round_id)
    run = Run.objects.select_related("study", "version").get(pk=run_id)
    _require_wanted(round_, attempt.job)
    copies.sign_texts(round_.study, attempt)
    wanted = _unrelated(open_to(round_).filter(suggestion=None), run)
    for number, part in enumerate(batches(wanted, _PAGES_AT_ONCE)):
        attempt.progress(message("Asking the model"), number * _PAGES_AT_ONCE, len(wanted))
        rows = RoundPage.objects.filter(pk__in=part).select_related("page", "snapshot")
        job = store.assess_job(run, [_page(row) for row in rows])
        (assessed,) = attempt.run(MODULE, job, Events)
        made = [Suggestion(round_page_id=int(v.id), run=run, verdict=v) for v in assessed.verdicts]
        with attempt.writing():
            Suggestion.objects.bulk_create(made, ignore_conflicts=True)


def _require_wanted(round_: Round, job: Job) -> None:
    if round_.suggesting_id != job.pk:
        raise Refused("These suggestions were turned off. Turn them on from the round's page.")


def _page(row: RoundPage) -> Page:
    signals = examples.signals(row.snapshot.signals)
    return Page(id=str(row.pk), text=row.snapshot.text, title=row.page.title, signals=signals)


def _unrelated(pages: QuerySet[RoundPage], run: Run) -> list[int]:
    """Those that the run did not learn from, even as a copy, and nothing ties to the test share.

    They come in the order in which reviewers will meet them.
    """
    tested = DatasetPage.objects.filter(version__study=run.study, side=DatasetPage.Side.TEST)
    learnt = examples.developed(run.version)
    pages = pages.exclude(page__in=learnt.values("page"))
    if run.version.unit == DatasetVersion.Unit.SITE:
        pages = pages.exclude(page__site__in=tested.exclude(page__site="").values("page__site"))
    known = [
        bytes(signature)
        for rows in (tested, learnt)
        for signature in Snapshot.objects.filter(pk__in=rows.values("snapshot")).values_list(
            "signature", flat=True
        )
    ]
    # A text with no words has no signature, and nothing to suggest from.
    worded = pages.exclude(snapshot__signature=b"").order_by("assignments__position")
    rows = list(worded.values_list("pk", "snapshot__signature"))
    firsts = near_duplicates.groups([*known, *(bytes(signature) for _, signature in rows)])
    new = zip(rows, firsts[len(known) :], strict=True)
    return [pk for (pk, _), first in new if first >= len(known)]
