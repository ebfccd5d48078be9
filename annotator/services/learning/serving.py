"""The model in service. It is chosen on the folds; the test share has no say."""

from django.db import transaction
from django.db.models import QuerySet, Subquery

from annotator import access
from annotator.models.accounts import User
from annotator.models.runs import Run
from annotator.models.studies import RubricVersion, Study
from annotator.services import history
from annotator.services.learning import plans, results
from language.messages import Refused, message

# Of two that are equally good, the quicker.
BEST_FIRST = ["-merit", "expected_seconds", "-pk"]


def in_service(study: Study) -> Run | None:
    """The pinned run, or else the best on the latest dataset version that has a model."""
    return pinned(study) or _best(_best_first(study))


def for_rubric(rubric_version: RubricVersion) -> Run | None:
    """The run to ask about this rubric's items: the pinned one if it can answer them."""
    study = rubric_version.study
    able = _best_first(study).filter(
        answers_items=True, version__rubric_version__in=rubric_version.wordings()
    )
    return able.filter(pk=plans.of(study).pinned_id or 0).first() or _best(able)


def pinned(study: Study) -> Run | None:
    return _best_first(study).filter(pk=plans.of(study).pinned_id or 0).first()


def before(run: Run) -> Run | None:
    """The best model of the dataset version before this run's."""
    return _best(_best_first(run.study).filter(version__number__lt=run.version.number))


@transaction.atomic
def pin(*, by: User, run: Run) -> None:
    access.require_admin(by)
    if not run.trained_at:
        raise Refused("Only a finished run can be put in service.")
    _set_pin(run.study, run)
    what = message(
        "Pinned %(name)s of dataset version %(number)s as the model in service.",
        name=str(run),
        number=run.version.number,
    )
    history.record(run.study, by, what)


@transaction.atomic
def unpin(*, by: User, study: Study) -> None:
    access.require_admin(by)
    _set_pin(study, None)
    history.record(study, by, message("Unpinned the model in service."))


def _set_pin(study: Study, run: Run | None) -> None:
    plan = plans.locked(study)
    plan.pinned = run
    plan.save()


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
    paired = fuller and results.differences_from(best).get(fuller.pk)
    # An undefined MCC has no interval, and is no ground for preferring either.
    high = paired["mcc"].high if paired else None
    return fuller if high is not None and high >= 0 else best


def _best_first(study: Study) -> QuerySet[Run]:
    trained = study.runs.exclude(trained_at=None).select_related("version")
    return trained.order_by("-version__number", *BEST_FIRST)
