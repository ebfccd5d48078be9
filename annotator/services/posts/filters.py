"""The trained filter: it learns from the lead's screening, and proposes the rest."""

import tempfile
from collections import Counter

from django.db import transaction
from django.db.models import Q, QuerySet

from annotator import access
from annotator.domain.batches import batches
from annotator.models.accounts import User
from annotator.models.jobs import Job, Queue
from annotator.models.pages import NO_HEALTH_WORD, OFF_TOPIC, Page
from annotator.models.studies import Study
from annotator.services import history, jobs
from annotator.services.attempts import Attempt
from annotator.services.collection import copies, reasons, screening
from child.process import Child
from language.messages import Refused, message
from training import contract

KIND = "train post filter"
HEALTH, OTHER = "health", "other"
FEWEST_OF_EACH = 20
ASSESSED_AT_ONCE = 2000
SETUP = contract.Setup(recipe="tfidf-svm", split="page")


def decisions(study: Study) -> dict[int, str]:
    """HEALTH or OTHER, for each post that a lead included, or excluded for its topic."""
    read = screening.decided_by_hand(study)
    on_topic = Q(decision=Page.Decision.INCLUDED) | Q(reason__code__in=[OFF_TOPIC, NO_HEALTH_WORD])
    decided = study.pages.filter(on_topic, snapshot__isnull=False).values_list("pk", "decision")
    return {
        pk: HEALTH if decision == Page.Decision.INCLUDED else OTHER
        for pk, decision in decided
        if pk in read
    }


def to_judge(study: Study) -> QuerySet[Page]:
    """Unscreened posts that the lexicon let through."""
    waiting = study.pages.filter(decision=Page.Decision.UNDECIDED, source=Page.Source.POST)
    return waiting.exclude(proposal=NO_HEALTH_WORD)


@transaction.atomic
def start(*, by: User, study: Study) -> Job:
    access.require_lead(by, study)
    study.lock()
    _require_enough(decisions(study))
    if OFF_TOPIC not in [reason.code for reason in reasons.offered(study)]:
        raise Refused("The filter proposes “Off topic”. Switch that reason on under Reasons.")
    if study.jobs.filter(kind=KIND, state__in=Job.ACTIVE).exists():
        raise Refused("The filter is already being trained.")
    title = message("Train the filter for health posts")
    return jobs.enqueue(by=by, study=study, kind=KIND, title=title, queue=Queue.TRAIN)


def train(attempt: Attempt) -> None:
    """The model is not kept: training it again takes seconds, and learns the latest decisions."""
    study = attempt.job.study
    _require_enough(labels := decisions(study))
    copies.group(attempt)
    with (
        tempfile.TemporaryDirectory() as folder,
        Child(contract.MODULE, contract.Events, log=attempt.log) as child,
    ):
        target = contract.Target(classes=[OTHER, HEALTH], positive=HEALTH)
        job = contract.TrainJob(
            examples=_examples(labels), target=target, setup=SETUP, output=folder
        )
        (trained,) = attempt.follow(child, job)
        judged = _judge(attempt, child, folder)
    counts = Counter(labels.values())
    with attempt.writing():
        for label, proposal in [(HEALTH, ""), (OTHER, OFF_TOPIC)]:
            for batch in batches([pk for pk, verdict in judged.items() if verdict == label]):
                to_judge(study).filter(pk__in=batch).update(proposal=proposal)
        study.post_filters.create(
            health=counts[HEALTH],
            other=counts[OTHER],
            metrics=trained.report.folds.calibrated.metrics,
            judged=len(judged),
            kept=Counter(judged.values())[HEALTH],
        )
        said = message("Trained the filter. Decisions learnt from: %(posts)s.", posts=len(labels))
        history.record(study, attempt.job.created_by, said)


def _examples(labels: dict[int, str]) -> list[contract.Example]:
    return [
        contract.Example(id=str(pk), text=text, label=labels[pk], group=str(group or ""))
        for batch in batches(sorted(labels))
        for pk, text, group in Page.objects.filter(pk__in=batch)
        .order_by("pk")
        .values_list("pk", "snapshot__text", "copy_group")
    ]


def _judge(attempt: Attempt, child: Child, folder: str) -> dict[int, str]:
    ids, judged = list(to_judge(attempt.job.study).values_list("pk", flat=True)), dict[int, str]()
    for batch in batches(ids, ASSESSED_AT_ONCE):
        attempt.progress(message("Reading the posts"), len(judged), len(ids))
        texts = Page.objects.filter(pk__in=batch).values_list("pk", "snapshot__text")
        posts = [contract.Page(id=str(pk), text=text) for pk, text in texts]
        (assessed,) = attempt.follow(child, contract.AssessJob(model=folder, pages=posts))
        judged |= {int(verdict.id): verdict.label for verdict in assessed.verdicts}
    return judged


def _require_enough(labels: dict[int, str]) -> None:
    counts = Counter(labels.values())
    if min(counts[HEALTH], counts[OTHER]) < FEWEST_OF_EACH:
        raise Refused(
            "The filter needs %(fewest)s posts that you included and as many that you excluded as "
            "off topic. So far: %(health)s and %(other)s.",
            fewest=FEWEST_OF_EACH,
            health=counts[HEALTH],
            other=counts[OTHER],
        )
