"""A trained model: its learners and their calibration, fitted, saved and loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import replace
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from language.messages import Refused
from training.calibration import Calibration
from training.jobs import Page, Setup, Target
from training.learners.base import Learner, Settings, learner_for
from training.splits import Cut
from training.workspace import Stage, Workspace

MANIFEST = "miyar.json"
_FORMAT = 1


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int
    setup: Setup
    target: Target
    revisions: dict[str, str]
    holds_encoder: bool
    learners: int
    settings: Settings
    calibration: Calibration


@dataclass(frozen=True)
class Model:
    workspace: Workspace
    learners: list[Learner]
    settings: Settings
    calibration: Calibration

    def scores(self, pages: Sequence[Page]) -> np.ndarray:
        return _scores(self.learners, pages)

    def save(self, folder: Path, setup: Setup) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for index, learner in enumerate(self.learners):
            arrays = {name: np.ascontiguousarray(one) for name, one in learner.arrays().items()}
            save_file(arrays, _file(folder, index))
        manifest = Manifest(
            format=_FORMAT,
            setup=setup,
            target=self.workspace.target,
            revisions=self.workspace.revisions,
            holds_encoder=self.learners[0].save_encoder(folder),
            learners=len(self.learners),
            settings=self.settings,
            calibration=self.calibration,
        )
        # Written last, so that a folder with a manifest is complete.
        (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)))

    @classmethod
    def load(cls, folder: Path, encoder: str = "") -> Self:
        try:
            manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
            arrays = [load_file(_file(folder, index)) for index in range(manifest.learners)]
        except (OSError, msgspec.DecodeError, SafetensorError) as error:
            raise Refused(
                "The model cannot be read (%(cause)s). Retrain it.", cause=str(error)
            ) from error
        if manifest.format != _FORMAT:
            raise Refused("The model was saved by another version of Miyar. Retrain it.")
        workspace = _workspace_for(manifest, str(folder) if manifest.holds_encoder else encoder)
        learners = [learner_for(workspace) for _ in arrays]
        for learner, learnt in zip(learners, arrays, strict=True):
            learner.restore(learnt)
        return cls(workspace, learners, manifest.settings, manifest.calibration)


def _file(folder: Path, learner: int) -> Path:
    return folder / f"learner-{learner}.safetensors"


def _workspace_for(manifest: Manifest, moved_encoder: str) -> Workspace:
    trained_on = manifest.setup.encoder
    # A model may be served by a machine other than the one that trained it.
    setup = replace(manifest.setup, device="auto", encoder=moved_encoder or trained_on)
    workspace = Workspace(setup, manifest.target)
    workspace.revisions.update(manifest.revisions)
    if trained_on in manifest.revisions and not manifest.holds_encoder:
        workspace.revisions[setup.encoder] = manifest.revisions[trained_on]
    return workspace


def fit(
    learner: Learner, cuts: list[Cut], grid: list[Settings], stage: Stage
) -> tuple[Model, list[float]]:
    """The model for a training part's inner cuts, and each setting's validation loss.

    Settings are compared after calibration, so that none wins or loses on the scale of its scores.
    """
    searches = [_search(learner, cut, grid, stage) for cut in cuts]
    y = np.concatenate([learner.classes_of(cut.held_out) for cut in cuts])
    by_setting = [list(learners) for learners in zip(*searches, strict=True)]
    calibrations = []
    for learners in by_setting:
        scores = [_scores([one], cut.held_out) for one, cut in zip(learners, cuts, strict=True)]
        calibrations.append(Calibration.fit(np.vstack(scores), y))
    losses = [calibration.loss for calibration in calibrations]
    best = losses.index(min(losses))
    return Model(learner.workspace, by_setting[best], grid[best], calibrations[best]), losses


def _search(learner: Learner, cut: Cut, grid: list[Settings], stage: Stage) -> list[Learner]:
    reported = 0.0

    def tick(share: float) -> None:
        nonlocal reported
        reported += share
        stage.advance(share)

    learners = learner.search(cut, grid, tick)
    stage.advance(1 - reported)
    return learners


def _scores(learners: list[Learner], pages: Sequence[Page]) -> np.ndarray:
    # Bare pages: no learner can read the label of a page that it is asked about.
    bare = [Page(id=page.id, text=page.text, title=page.title) for page in pages]
    scores = np.mean([learner.decision_function(bare) for learner in learners], axis=0, dtype=float)
    if not np.isfinite(scores).all():
        raise Refused("Training diverged: the model's scores are not numbers. Try another seed.")
    return scores
