"""Carrying out a run, on a worker."""

import random
import tempfile
from pathlib import Path

from django.utils import timezone
from msgspec.structs import asdict, replace

from annotator.domain.batches import batches
from annotator.models.runs import Comparison, Run, RunPrediction, RunReport
from annotator.services.attempts import Attempt
from annotator.services.learning import analysis, encoders, examples, plans, recipe_files, store
from language.messages import message
from training.contract import (
    MODULE,
    OPTIONS,
    Events,
    Prediction,
    Report,
    Setup,
    TrainJob,
    models_in,
)

MOST_POINTS = 2000
_BATCH = 2000


def train(attempt: Attempt) -> None:
    run = Run.objects.select_related("study", "version__rubric_version").get(job=attempt.job)
    if not run.trained_at:
        store.forget_removed(run.study)
        with tempfile.TemporaryDirectory(dir=store.cache(), prefix="run-") as scratch:
            attempt.progress(message("Reading the pages"))
            job = _job(run, Path(scratch))
            (trained,) = attempt.run(MODULE, job, Events)
            attempt.progress(message("Saving the results"))
            _save(attempt, run, job, trained.report)
    for comparison in analysis.missing_comparisons(run):
        with attempt.writing():
            Comparison.objects.bulk_create([comparison], ignore_conflicts=True)


def _job(run: Run, scratch: Path) -> TrainJob:
    version, output = run.version, scratch / "model"
    output.mkdir()
    for name in [run.setup.encoder, *plans.named_in(dict(run.setup.options), "models")]:
        encoders.require_unseen_pages(version, name)
    corpus = run.study.corpus.order_by("pk").values_list("text", flat=True)
    return TrainJob(
        examples=examples.load(version),
        target=examples.target(version),
        setup=_for_this_machine(run, scratch),
        test_unit="site" if version.unit == version.Unit.SITE else "page",
        dataset=f"version {version.number} ({version.content_hash})",
        corpus=list(corpus) if plans.pretrains_first(run.study, run.setup) else [],
        cache=str(store.cache()),
        output=str(output),
    )


def _for_this_machine(run: Run, scratch: Path) -> Setup:
    setup = plans.with_key(plans.of(run.study), run.setup)
    located = {name: store.locate(run.study, name) for name in plans.model_names(setup)}
    options = tuple((name, _located(run, name, value, scratch)) for name, value in setup.options)
    return replace(setup, encoder=located.get(setup.encoder, ""), options=options)


def _located(run: Run, option: str, value: str, scratch: Path) -> str:
    if OPTIONS[option].kind == "file":
        return str(recipe_files.copy(run.study, value, scratch))
    if OPTIONS[option].kind == "models":
        return ",".join(store.locate(run.study, name) for name in models_in(value))
    return value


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
        card=_as_chosen(card, run, job),
    )
    run.metrics, run.baseline = report.folds.calibrated.metrics, report.folds.baseline.metrics
    # An undefined MCC means one answer for every page, which is worth what chance is.
    run.merit = run.metrics["mcc"].value or 0.0
    run.answers_items = bool(report.folds.items) and report.target.unit == "page"
    run.folds_digest = report.provenance.folds_digest
    with store.saved(run.study, Path(job.output)) as folder, attempt.writing():
        results.save()
        run.folder, run.trained_at = folder, timezone.now()
        run.save()


def _as_chosen(text: str, run: Run, job: TrainJob) -> str:
    """With the study's names for files and encoders in place of this machine's paths."""
    chosen = dict(run.setup.options)
    for name, value in job.setup.options:
        text = text.replace(value, chosen[name])
    located = plans.named_in(dict(job.setup.options), "models")
    for path, name in zip(located, plans.named_in(chosen, "models"), strict=False):
        text = text.replace(path, name)
    return text.replace(job.setup.encoder, run.setup.encoder)


def _for_pages(report: Report, run: Run, job: TrainJob) -> Report:
    """Small enough to load on every view, with no test result and the set-up as it was chosen."""
    loaded = report.provenance.models
    revisions = {_as_chosen(name, run, job): revision for name, revision in loaded.items()}
    passed_over = [
        message("Too few pages hold “%(label)s” to learn it, so it was left out.", label=one.key)
        for one, count in run.version.classes
        if count and one.key not in report.target.classes
    ]
    points = report.embedding
    return replace(
        report,
        folds=replace(report.folds, predictions=[]),
        test=None,
        notes=[*passed_over, *report.notes],
        embedding=random.Random(0).sample(points, min(len(points), MOST_POINTS)),
        provenance=replace(report.provenance, setup=run.setup, models=revisions),
    )


def _row(run: Run, prediction: Prediction) -> RunPrediction:
    fields = asdict(prediction)
    page, start, end = examples.place_of(fields.pop("id"))
    return RunPrediction(run=run, page_id=page, start=start, end=end, **fields)
