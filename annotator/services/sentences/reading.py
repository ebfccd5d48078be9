"""Having the model in service read every sentence of a study's pages."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotator import access
from annotator.domain import sentences
from annotator.domain.batches import batches
from annotator.domain.sentences import Marked
from annotator.models.accounts import User
from annotator.models.jobs import Job, Queue
from annotator.models.pages import Page
from annotator.models.runs import Run
from annotator.models.sentences import Finding, Reading, ReadPage
from annotator.models.studies import RubricVersion, Study
from annotator.services import history, jobs
from annotator.services.attempts import Attempt
from annotator.services.collection import copies
from annotator.services.learning import serving, store
from annotator.services.learning.warm import WarmChild
from annotator.services.sentences import dataset
from language.messages import Refused, message

_PAGES_AT_ONCE = 50
# A page's id and its snapshot's.
Source = tuple[int, int]


def rubric_of(study: Study) -> RubricVersion | None:
    return next((one for one in study.current_rubrics() if one.rubric.unit == "sentence"), None)


def model_of(study: Study) -> Run | None:
    version = rubric_of(study)
    return serving.in_service(study, version.name) if version else None


def latest(study: Study) -> Reading | None:
    """That of the model in service or, until it has read, the last before it."""
    readings = Reading.objects.filter(run__study=study).order_by("pk")
    readings = readings.select_related("job", "run__version__rubric_version")
    return readings.filter(run=model_of(study)).first() or readings.last()


def included(study: Study) -> QuerySet[Page]:
    return study.pages.filter(decision=Page.Decision.INCLUDED, snapshot__isnull=False)


def current(reading: Reading) -> QuerySet[ReadPage]:
    """Less the pages that have since been excluded, or fetched again."""
    is_current = Q(is_settled=True) | Q(snapshot=F("page__snapshot"))
    return reading.pages.filter(is_current, page__decision=Page.Decision.INCLUDED)


def unread(reading: Reading) -> QuerySet[Page]:
    is_read = Exists(current(reading).filter(page=OuterRef("pk")))
    return included(reading.run.study).filter(~is_read)


@transaction.atomic
def start(*, by: User, study: Study) -> Reading:
    access.require_lead(by, study)
    study.lock()
    if not (run := model_of(study)):
        raise Refused("This study has no model yet. Close a round to train one.")
    classes = run.results.report.target.classes
    reading, _ = Reading.objects.get_or_create(run=run, defaults={"classes": classes})
    if reading.job and reading.job.state in Job.ACTIVE:
        return reading
    title = message("Read the pages sentence by sentence")
    # A whole study takes long, and must not hold up someone who is assessing a page.
    reading.job = jobs.enqueue(
        by=by, study=study, kind="read sentences", title=title, queue=Queue.TRAIN, run_id=run.pk
    )
    reading.save(update_fields=["job"])
    history.record(study, by, message("Asked %(name)s to read the pages.", name=str(run)))
    return reading


def read(attempt: Attempt, run_id: int) -> None:
    """Run again, it reads only what is new."""
    reading = Reading.objects.get(run=run_id)
    copies.sign_texts(reading.run.study, attempt)
    settled = reading.run.version.pages.filter(page__in=unread(reading))
    for part in batches(list(settled.values_list("pk", flat=True)), _PAGES_AT_ONCE):
        rows = reading.run.version.pages.filter(pk__in=part)
        marks = {
            (page, snapshot): [(one, 1.0) for one in sentences.marked(answers)]
            for page, snapshot, answers in rows.values_list("page", "snapshot", "answers")
        }
        _keep(attempt, reading, marks, is_settled=True)
    wanted = list(unread(reading).order_by("pk").values_list("pk", flat=True))
    with closing(WarmChild()) as child:
        for number, part in enumerate(batches(wanted, _PAGES_AT_ONCE)):
            attempt.progress(message("Asking the model"), number * _PAGES_AT_ONCE, len(wanted))
            _keep(attempt, reading, _predict(attempt, child, reading.run, part), is_settled=False)


def _predict(
    attempt: Attempt, child: WarmChild, run: Run, page_ids: Sequence[int]
) -> dict[Source, list[tuple[Marked, float]]]:
    rows = Page.objects.filter(pk__in=page_ids).values_list("pk", "snapshot", "snapshot__text")
    asked = [one for page, _, text in rows for one in dataset.to_assess(page, text)]
    (assessed,) = child.run(attempt, store.assess_job(run, asked))
    found = defaultdict(list)
    for verdict in assessed.verdicts:
        page, mark = dataset.predicted(run.version.rubric_version.rubric, verdict)
        found[int(page)].append((mark, verdict.probability))
    return {(page, snapshot): found[page] for page, snapshot, _ in rows}


def _keep(
    attempt: Attempt,
    reading: Reading,
    marks: Mapping[Source, list[tuple[Marked, float]]],
    *,
    is_settled: bool,
) -> None:
    blank = sentences.unmarked(reading.run.version.rubric_version.rubric)
    with attempt.writing():
        pages = ReadPage.objects.bulk_create(
            ReadPage(reading=reading, page_id=page, snapshot_id=snapshot, is_settled=is_settled)
            for page, snapshot in marks
        )
        findings = [
            Finding(read_page=page, probability=probability, **mark._asdict())
            for page, own in zip(pages, marks.values(), strict=True)
            for mark, probability in own
            if mark.principle != blank
        ]
        Finding.objects.bulk_create(findings, batch_size=2000)
