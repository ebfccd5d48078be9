"""Judging new pages with a saved model."""

import functools
from pathlib import Path

from language.messages import Refused
from training.jobs import AssessJob
from training.model import MANIFEST, Model
from training.preparation import full_text, prepare
from training.reports import Verdict


def assess(job: AssessJob) -> list[Verdict]:
    if not all(prepare(full_text(page)) for page in job.pages):
        raise Refused("There is no text to assess.")
    if not job.pages:
        return []
    manifest = Path(job.model, MANIFEST)
    model = _warm(
        manifest.parent, job.encoder, manifest.stat().st_mtime_ns if manifest.exists() else 0
    )
    classes = model.workspace.target.classes
    try:
        rows = model.calibration.probabilities(model.scores(job.pages))
    finally:
        # This process lives long, and must not grow with every page that it has seen.
        model.workspace.forget_pages()
    return [
        Verdict(
            page.id,
            classes[row.argmax()],
            float(row.max()),
            dict(zip(classes, row.tolist(), strict=True)),
        )
        for page, row in zip(job.pages, rows, strict=True)
    ]


@functools.lru_cache(maxsize=2)
def _warm(folder: Path, encoder: str, saved_at: int) -> Model:
    return Model.load(folder, encoder)
