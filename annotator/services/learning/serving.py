"""The model in service. It is chosen on the folds; the test share has no say."""

from django.db import transaction
from django.db.models import Q, QuerySet, Subquery

from annotator import access
from annotator.models.accounts import User
from annotator.models.jobs import Job
from annotator.models.runs import Plan, Run
from annotator.models.studies import RubricVersion, Study
from annotator.services import history
from annotator.services.learning import results, store
from language.messages import Refused, message

# Of two that are equally good, the quicker.
BEST_FIRST = ["-merit", "expected_seconds", "-pk"]
# A plan holds a pin that was made before each rubric had its own.
_IS_PINNED = Q(is_pinned=True) | Q(pk__in=Plan.objects.exclude(pinned=None).values("pinned"))


def in_service(study: Study, rubric: str = "") -> Run | None:
    """A rubric's pinned run, or else the best on its latest dataset version that has a model."""
    runs = _best_first(study, rubric)
    return runs.filter(_IS_PINNED).first() or _best(runs)


def for_rubric(rubric_version: RubricVersion) -> Run | None:
    """The run to ask about this rubric's items: the pinned one if it can answer them."""
    study = rubric_version.study
    able = _best_first(study, rubric_version.name).filter(
        answers_items=True, version__rubric_version__in=rubric_version.wordings()
    )
    return able.filter(_IS_PINNED).first() or _best(able)


def is_coming(study: Study, rubric: str = "") -> bool:
    return _runs_of(study, rubric).filter(job__state__in=Job.ACTIVE).exists()


def pinned(study: Study, rubric: str = "") -> Run | None:
    return _best_first(study, rubric).filter(_IS_PINNED).first()


def before(run: Run) -> Run | None:
    """The best model of the dataset version before this run's."""
    runs = _best_first(run.study, run.version.rubric_version.name)
    return _best(runs.filter(version__number__lt=run.version.number))


@transaction.atomic
def pin(*, by: User, run: Run) -> None:
    access.require_admin(by)
    if not run.trained_at:
        raise Refused("Only a finished run can be put in service.")
    _clear_pin(run.study, run.version.rubric_version.name)
    if not Run.objects.filter(pk=run.pk).exclude(folder="").update(is_pinned=True):
        raise Refused.because(store.REMOVED)
    what = message(
        "Pinned %(name)s of dataset version %(number)s as the model in service.",
        name=str(run),
        number=run.version.number,
    )
    history.record(run.study, by, what)


@transaction.atomic
def unpin(*, by: User, study: Study, rubric: str = "") -> None:
    access.require_admin(by)
    _clear_pin(study, rubric)
    history.record(study, by, message("Unpinned the model in service."))


def _clear_pin(study: Study, rubric: str) -> None:
    study.lock()
    own = _runs_of(study, rubric)
    own.update(is_pinned=False)
    Plan.objects.filter(pinned__in=own).update(pinned=None)


def _best(runs: QuerySet[Run]) -> Run | None:
    """The best MCC on the latest folds, unless one that answers the items is not clearly worse."""
    # Figures from other folds cannot be compared, and may owe their lead to an easier split.
    newest = runs.order_by("-version__number", "-pk")
    alike = runs.filter(
        version=Subquery(newest.values("version")[:1]),
        folds_digest=Subquery(newest.values("folds_digest")[:1]),
    )
    best = next(iter(alike), None)
    if not best or best.answers_items:
        return best
    fuller = next((run for run in alike if run.answers_items), None)
    if fuller and results.beats_guessing(best) and not results.beats_guessing(fuller):
        return best
    paired = fuller and results.differences_from(best).get(fuller.pk)
    # An undefined MCC has no interval, and is no ground for preferring either.
    high = paired["mcc"].high if paired else None
    return fuller if high is not None and high >= 0 else best


def _runs_of(study: Study, rubric: str) -> QuerySet[Run]:
    return study.runs.filter(version__rubric_version__name=study.rubric_name(rubric))


def _best_first(study: Study, rubric: str) -> QuerySet[Run]:
    own = _runs_of(study, rubric)
    trained = own.exclude(folder="").select_related("version__rubric_version")
    return trained.order_by("-version__number", *BEST_FIRST)
