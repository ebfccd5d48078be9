"""Carrying out a run, on a worker."""

import random
import tempfile
from pathlib import Path

from django.utils import timezone
from msgspec.structs import asdict, replace

from annotator.models.runs import Comparison, Run, RunPrediction, RunReport
from annotator.services.attempts import Attempt
from annotator.services.collection.pages import batches
from annotator.services.learning import analysis, encoders, examples, plans, store
from language.messages import message
from training.contract import MODULE, Events, Prediction, Report, Setup, TrainJob

MOST_POINTS = 2000
_BATCH = 2000


def train(attempt: Attempt) -> None:
    run = Run.objects.select_related("study", "version__rubric_version").get(job=attempt.job)
    if not run.trained_at:
        with tempfile.TemporaryDirectory(dir=store.cache(), prefix="run-") as output:
            attempt.progress(message("Reading the pages"))
            job = _job(run, output)
            (trained,) = attempt.run(MODULE, job, Events)
            attempt.progress(message("Saving the results"))
            _save(attempt, run, job, trained.report)
    for comparison in analysis.missing_comparisons(run):
        with attempt.writing():
            Comparison.objects.bulk_create([comparison], ignore_conflicts=True)


def _job(run: Run, output: str) -> TrainJob:
    version = run.version
    encoders.require_unseen_pages(version, run.setup.encoder)
    corpus = run.study.corpus.order_by("pk").values_list("text", flat=True)
    return TrainJob(
        examples=examples.load(version),
        target=examples.target(version),
        setup=_for_this_machine(run),
        test_unit="site" if version.unit == version.Unit.SITE else "page",
        dataset=f"version {version.number} ({version.content_hash})",
        corpus=list(corpus) if plans.pretrains_first(run.study, run.setup) else [],
        cache=str(store.cache()),
        output=output,
    )


def _for_this_machine(run: Run) -> Setup:
    setup = plans.with_key(plans.of(run.study), run.setup)
    located = {name: store.locate(run.study, name) for name in plans.model_names(setup)}
    return replace(setup, encoder=located.get(setup.encoder, ""))


def _save(attempt: Attempt, run: Run, job: TrainJob, report: Report) -> None:
    """Predictions go in batches, and count for nothing until one last write publishes the run."""
    predictions = report.folds.predictions
    with attempt.writing():
        run.predictions.all().delete()
    for batch in batches(predictions, _BATCH):
        rows = [_row(run, prediction) for prediction in batch]
        with attempt.writing():
            RunPrediction.objects.bulk_create(rows)
    card = (Path(job.output) / "README.md").read_text(encoding="utf-8")
    results = RunReport(
        run=run,
        report=_for_pages(report, run, job),
        analysis=analysis.analyse(run, predictions, report.target),
        test=report.test,
        card=card.replace(job.setup.encoder, run.setup.encoder),
    )
    run.metrics, run.baseline = report.folds.calibrated.metrics, report.folds.baseline.metrics
    # An undefined MCC means one answer for every page, which is worth what chance is.
    run.merit = run.metrics["mcc"].value or 0.0
    run.answers_items = bool(report.folds.items)
    run.folds_digest = report.provenance.folds_digest
    with store.saved(run.study, Path(job.output)) as folder, attempt.writing():
        results.save()
        run.folder, run.trained_at = folder, timezone.now()
        run.save()


def _for_pages(report: Report, run: Run, job: TrainJob) -> Report:
    """Small enough to load on every view, with no test result and the set-up as it was chosen."""
    revisions = {
        run.setup.encoder if name == job.setup.encoder else name: revision
        for name, revision in report.provenance.models.items()
    }
    points = report.embedding
    return replace(
        report,
        folds=replace(report.folds, predictions=[]),
        test=None,
        embedding=random.Random(0).sample(points, min(len(points), MOST_POINTS)),
        provenance=replace(report.provenance, setup=run.setup, models=revisions),
    )


def _row(run: Run, prediction: Prediction) -> RunPrediction:
    fields = asdict(prediction)
    return RunPrediction(run=run, page_id=int(fields.pop("id")), **fields)
