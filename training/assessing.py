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
    try:
        return model.verdicts(job.pages, model.scores(job.pages), with_evidence=True)
    finally:
        # This process lives long, and must not grow with every page that it has seen.
        model.workspace.forget_pages()


@functools.lru_cache(maxsize=2)
def _warm(folder: Path, encoder: str, saved_at: int) -> Model:
    return Model.load(folder, encoder)
