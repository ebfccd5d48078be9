"""Continuing an encoder's pretraining on a corpus, resumably."""

import contextlib
import time
from pathlib import Path

import msgspec
import torch
from filelock import FileLock
from transformers import AutoModelForMaskedLM, AutoTokenizer

from child.events import Emit
from language import near_duplicates
from language.messages import Refused, message
from training.cache import digest
from training.jobs import PretrainJob, Setup, Target, TrainJob
from training.neural import checkpoint
from training.neural.hardware import Budget, must_fit
from training.neural.loop import Loop, Schedule, encoder_rate, training_budget
from training.neural.pairs import PAIR_TOKENS, Pair, make_pairs
from training.neural.pretrainer import Pretrainer
from training.neural.windows import window_size
from training.preparation import prepare
from training.reports import Pretraining
from training.workspace import Workspace

FEWEST_DOCUMENTS = 10
SECONDS_BETWEEN_CHECKPOINTS = 300.0
_RECORD = "pretraining.json"
_CHECKPOINT = "checkpoint.safetensors"
_MOST_HELD_OUT = 200
# Pretraining moves an encoder further than fine-tuning does: 5e-5 for BERT-base.
_FASTER = 2.5


class _Record(msgspec.Struct):
    work: str
    pretraining: Pretraining


def pretrain(job: PretrainJob, emit: Emit | None = None) -> Pretraining:
    workspace = Workspace(Setup(encoder=job.encoder, seed=job.seed), Target(), emit=emit)
    with contextlib.closing(workspace.cache):
        return _pretrain(job, *_usable(job), workspace)


def pretrain_for(job: TrainJob, workspace: Workspace, cache: Path) -> Pretraining:
    """Give the workspace a pretrained encoder, which a round with the same corpus will reuse."""
    setup = job.setup
    if not job.corpus:
        if record := _record_in(Path(setup.encoder)):
            return record.pretraining
        raise Refused("This recipe needs a corpus to pretrain on, or an encoder pretrained on one.")
    # Every labelled page is some fold's test page.
    keep_out = [example.text for example in job.examples]
    work = PretrainJob(
        corpus=job.corpus, output="", keep_out=keep_out, encoder=setup.encoder, seed=setup.seed
    )
    texts, dropped = _usable(work)
    folder = cache / "pretrained" / _digest_of(work, texts, workspace)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        work = msgspec.structs.replace(work, output=str(folder))
        pretraining = _pretrain(work, texts, dropped, workspace)
    workspace.setup = msgspec.structs.replace(setup, encoder=str(folder))
    return pretraining


def _usable(job: PretrainJob) -> tuple[list[str], int]:
    """The texts in a seeded order, without repeats or what must be kept out, and how many went."""
    texts = sorted(job.corpus, key=lambda text: digest(job.seed, text))
    groups = near_duplicates.groups([near_duplicates.signature(t) for t in job.keep_out + texts])
    start = len(job.keep_out)
    kept = [t for i, t in enumerate(texts, start) if groups[i] == i and prepare(t)]
    if len(kept) < FEWEST_DOCUMENTS:
        raise Refused(
            "Pretraining needs at least %(needed)s different texts that are not test pages, "
            "and the corpus has %(found)s.",
            needed=FEWEST_DOCUMENTS,
            found=len(kept),
        )
    return kept, len(texts) - len(kept)


def _digest_of(job: PretrainJob, texts: list[str], workspace: Workspace) -> str:
    revision, precision = workspace.source(job.encoder).revision, workspace.hardware.precision
    return digest(texts, revision, precision, job.epochs, job.seed)[:32]


def _record_in(folder: Path) -> _Record | None:
    path = folder / _RECORD
    return msgspec.json.decode(path.read_bytes(), type=_Record) if path.is_file() else None


@must_fit()
def _pretrain(
    job: PretrainJob, texts: list[str], dropped: int, workspace: Workspace
) -> Pretraining:
    if job.epochs < 1:
        raise Refused("Pretraining needs at least one epoch.")
    folder, work = Path(job.output), _digest_of(job, texts, workspace)
    if (record := _record_in(folder)) and record.work == work:
        return msgspec.structs.replace(record.pretraining, folder=job.output, dropped=dropped)
    folder.mkdir(parents=True, exist_ok=True)
    workspace.progress(message("Loading the encoder"))
    source = workspace.source(job.encoder)
    torch.manual_seed(job.seed)
    tokenizer, model = (
        source.load(AutoTokenizer),
        source.load(AutoModelForMaskedLM, dtype="float32"),
    )
    held, size = (
        min(_MOST_HELD_OUT, max(2, len(texts) // 20)),
        window_size(tokenizer, model.config, PAIR_TOKENS),
    )
    held_out, pairs = (
        make_pairs(t, tokenizer, size, job.seed) for t in (texts[:held], texts[held:])
    )
    pretrainer = Pretrainer(model, tokenizer, workspace.hardware)
    losses = _train(job, work, pretrainer, pairs, held_out, workspace)
    pretraining = Pretraining(
        folder=job.output,
        encoder=job.encoder,
        revision=source.revision,
        documents=len(texts) - held,
        held_out=held,
        dropped=dropped,
        losses=losses,
    )
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    checkpoint.discard(folder / _CHECKPOINT)
    (folder / _RECORD).write_bytes(msgspec.json.encode(_Record(work, pretraining)))
    return pretraining


def _train(
    job: PretrainJob,
    work: str,
    pretrainer: Pretrainer,
    pairs: list[Pair],
    held_out: list[Pair],
    workspace: Workspace,
) -> list[float]:
    hardware, path = workspace.hardware, Path(job.output, _CHECKPOINT)
    schedule = Schedule(
        items=len(pairs),
        epochs=job.epochs,
        batch_size=16,
        weight_decay=0.01,
        seed=job.seed,
        is_gentle=True,
    )
    rate = _FASTER * encoder_rate(pretrainer.model.config.hidden_size)
    loop = Loop([(pretrainer, rate)], schedule, hardware)
    budget = Budget(training_budget(hardware), workspace)
    loop.within(budget, [(1, len(p.ids)) for p in pairs])

    def held_out_loss() -> float:
        return pretrainer.held_out_loss(held_out, min(8, max(1, budget.tokens // PAIR_TOKENS)))

    at = checkpoint.resume(path, work, pretrainer, loop.optimizer)
    at.losses = at.losses or [budget.attempt(held_out_loss)]
    stage = workspace.progress(message("Pretraining"), schedule.steps, done=at.step)
    saved = time.monotonic()
    pretrainer.train()
    # Masks and dropout follow from the step, so a resumed run ends where an unbroken one would.
    torch.manual_seed(job.seed + at.step)
    for step in loop.run(lambda batch: pretrainer.loss([pairs[i] for i in batch]), at.step):
        at.step = step
        if step % schedule.steps_in_epoch == 0:
            at.losses.append(budget.attempt(held_out_loss))
        if time.monotonic() - saved >= SECONDS_BETWEEN_CHECKPOINTS:
            checkpoint.save(path, at, pretrainer, loop.optimizer)
            saved = time.monotonic()
        stage.advance()
        torch.manual_seed(job.seed + step)
    return at.losses
