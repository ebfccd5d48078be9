"""The one evaluator: every recipe is trained, calibrated and tested here."""

import contextlib
import sys
import tempfile
import time
from collections import Counter, defaultdict
from importlib import metadata
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from scipy.special import softmax
from sklearn.decomposition import PCA

from child.events import Emit
from language.messages import Refused, message
from training import item_metrics, metrics
from training.augment.copies import Copier
from training.card import model_card
from training.catalogue import RECIPES
from training.jobs import Example, Target, TrainJob
from training.learners.base import Learner, Settings, bare, learner_for
from training.model import Model, fit, without_secrets
from training.partition import Fold, Partition
from training.planning import what_is_wrong
from training.reports import Feature, GridCell, Point, Prediction, Provenance, Report, Results
from training.splits import Groups
from training.workspace import Workspace

# Distributions by the module that shows that they were used.
_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "torch": "torch",
    "transformers": "transformers",
    "umap": "umap-learn",
    "nlpaug": "nlpaug",
    "deep_translator": "deep-translator",
    "optuna": "optuna",
    "imblearn": "imbalanced-learn",
}
_MOST_FEATURES = 20


def train(job: TrainJob, emit: Emit | None = None) -> Report:
    if wrong := what_is_wrong(job.setup):
        raise Refused.because(wrong)
    started = time.monotonic()
    workspace = Workspace(job.setup, job.target, cache=job.cache, emit=emit)
    with contextlib.closing(workspace.cache), tempfile.TemporaryDirectory() as scratch:
        workspace.progress(message("Cutting the folds"))
        partition = Partition(job.examples, workspace, job.test_unit)
        pretraining = None
        if RECIPES[job.setup.recipe].needs_corpus:
            from training.neural.pretraining import pretrain_for

            pretraining = pretrain_for(job, workspace, Path(job.cache or scratch))
        report, model = _evaluate(job, workspace, partition)
        provenance = replace(report.provenance, seconds=time.monotonic() - started)
        report = replace(report, provenance=provenance, pretraining=pretraining)
        if job.output and model:
            model.save(Path(job.output), job.setup)
            Path(job.output, "README.md").write_text(model_card(report), encoding="utf-8")
    return report


def _evaluate(
    job: TrainJob, workspace: Workspace, partition: Partition
) -> tuple[Report, Model | None]:
    learner, copier = learner_for(workspace), Copier(workspace)
    # First, so that a missing encoder is reported before hours of translating.
    learner.prepare(bare([*partition.develop, *partition.test]))
    folds = partition.folds(learner, copier)
    final = partition.final(learner, copier) if job.output or partition.test else None
    cuts = [cut for fold in filter(None, [*folds, final]) for cut in fold.inner]
    if copier.copies:
        learner.prepare(bare(copier.copies))
    grid = learner.grid(min(len({page.id for page in cut.train}) for cut in cuts))
    stage = workspace.progress(message("Training and testing"), len(cuts))
    predictions, losses, weights, tuned = [], [], [], []
    for fold in folds:
        trained, fold_losses = fit(learner, fold.inner, grid, stage.advance)
        predictions += predict(trained, fold, partition.groups)
        losses.append(fold_losses)
        weights += [one.telling_features() for one in trained.learners]
        tuned += [found for one in trained.learners if (found := one.tuned())]
        del trained  # A fine-tuned encoder makes way for the next.
    model = fit(learner, final.inner, grid, stage.advance)[0] if final else None
    tested = predict(model, final, partition.groups) if model and final and final.test else []
    workspace.progress(message("Working out the intervals"))
    report = Report(
        target=job.target,
        folds=_results(predictions, partition, job.target),
        test=_results(tested, partition, job.target) if tested else None,
        embedding=_scatter(learner, partition.develop),
        grid=_cells(grid, np.array(losses)),
        augmented=copier.summary(),
        notes=workspace.notes,
        provenance=_provenance(job, workspace, partition),
        promise=model.promise if model else None,
        tuned=tuned,
        features=_most_telling(weights),
    )
    return report, model


def predict(model: Model, fold: Fold, groups: Groups) -> list[Prediction]:
    scores, predictions = model.scores(fold.test), []
    verdicts = model.verdicts(fold.test, scores, with_evidence=False)
    for page, row, verdict in zip(fold.test, scores, verdicts, strict=True):
        prediction = Prediction(
            id=page.id,
            group=groups[page.id],
            repeat=fold.repeat,
            fold=fold.number,
            label=page.label,
            predicted=verdict.label,
            confidence=verdict.probability,
            probabilities=list(verdict.probabilities.values()),
            uncalibrated=softmax(row).tolist(),
            items={item.key: item.probabilities for item in verdict.items},
            score=verdict.score,
            sure=not verdict.needs_human,
        )
        predictions.append(prediction)
    return predictions


def _results(predictions: list[Prediction], partition: Partition, target: Target) -> Results:
    def saying(prediction: Prediction, probabilities: list[float]) -> Prediction:
        predicted = target.classes[probabilities.index(max(probabilities))]
        return replace(prediction, predicted=predicted, probabilities=probabilities)

    develop = partition.develop
    pages = {page.id: page for page in [*develop, *partition.test]}
    counts = Counter(page.label for page in develop)
    shares = [counts[label] / len(develop) for label in target.classes]
    return Results(
        calibrated=metrics.score(predictions, target),
        uncalibrated=metrics.score([saying(p, p.uncalibrated) for p in predictions], target),
        baseline=metrics.score([saying(p, shares) for p in predictions], target),
        predictions=predictions,
        items=item_metrics.of_items(predictions, pages, target),
        score=item_metrics.of_score(predictions, pages),
        coverage=item_metrics.coverage(predictions),
        sure=item_metrics.when_sure(predictions),
    )


def _scatter(learner: Learner, pages: list[Example]) -> list[Point]:
    features = learner.features(bare(pages))
    # ARPACK fails on pages that are all alike.
    if features.shape[1] <= 2 or not abs(features[1:] - features[:-1]).sum():
        return []
    axes = PCA(2, svd_solver="arpack", random_state=0).fit_transform(features).tolist()
    return [Point(page.id, page.label, *xy) for page, xy in zip(pages, axes, strict=True)]


def _cells(grid: list[Settings], losses: np.ndarray) -> list[GridCell]:
    if len(grid) == 1:
        return []
    wins = Counter(losses.argmin(axis=1).tolist())
    return [
        GridCell(settings, float(losses[:, index].mean()), wins[index])
        for index, settings in enumerate(grid)
    ]


def _most_telling(each: list[dict[str, list[Feature]]]) -> dict[str, list[Feature]]:
    """A feature that a model did not use counts as zero, so that the steady ones come first."""
    means: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for by_item in each:
        for key, features in by_item.items():
            for feature in features:
                means[key][feature.name] += float(feature.weight) / len(each)
    heaviest = {
        key: sorted(weights.items(), key=lambda pair: -abs(pair[1]))[:_MOST_FEATURES]
        for key, weights in means.items()
    }
    return {key: [Feature(*pair) for pair in pairs] for key, pairs in heaviest.items()}


def _provenance(job: TrainJob, workspace: Workspace, partition: Partition) -> Provenance:
    used = [name for module, name in _LIBRARIES.items() if module in sys.modules]
    return Provenance(
        dataset=job.dataset,
        setup=without_secrets(job.setup),
        split=partition.split,
        folds_digest=partition.digest,
        models=workspace.revisions,
        libraries={name: metadata.version(name) for name in used},
        device=workspace.device,
        precision=workspace.precision,
        seconds=0,
    )
