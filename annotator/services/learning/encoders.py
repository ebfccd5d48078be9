"""Continued pretraining on the study's corpus, from which the study's own pages stay out."""

import shutil
from pathlib import Path

from django.db import transaction
from django.db.models import Max
from msgspec import msgpack
from msgspec.structs import replace

from annotator import access
from annotator.models.accounts import User
from annotator.models.datasets import DatasetVersion
from annotator.models.pages import Snapshot
from annotator.models.runs import Encoder
from annotator.models.studies import Study
from annotator.services import history, jobs
from annotator.services.attempts import Attempt
from annotator.services.learning import plans, runs, store
from language import near_duplicates
from language.messages import Refused, message
from training.contract import MODULE, Events, PretrainJob

MOST_EPOCHS = 20
# Kept with the encoder, so that pages collected later can be checked against what it read.
_SIGNATURES = "corpus-signatures.msgpack"


@transaction.atomic
def start_pretraining(*, by: User, study: Study, base: str, epochs: int) -> Encoder:
    access.require_lead(by, study)
    if base != plans.locked(study).common.encoder:
        plans.check_model_name(by, study, base)
    if plans.pretrained(study, base):
        raise Refused("Start from a hub name or a folder, not from an earlier pretraining.")
    last_document = study.corpus.aggregate(last=Max("pk"))["last"]
    if not last_document:
        raise Refused.because(plans.NO_CORPUS)
    encoder = Encoder(
        study=study,
        number=study.encoders.count() + 1,
        base=base,
        epochs=epochs,
        last_document=last_document,
        last_snapshot=Snapshot.objects.aggregate(last=Max("pk"))["last"] or 0,
    )
    title = message("Pretrain %(name)s", name=encoder.name)
    queue = runs.queue_for_heavy_work()
    encoder.job = jobs.enqueue(by=by, study=study, kind="pretrain", title=title, queue=queue)
    encoder.save()
    history.record(study, by, message("Started pretraining %(name)s.", name=encoder.name))
    return encoder


def use(*, by: User, study: Study, name: str) -> None:
    plan = plans.of(study)
    plans.choose(by=by, study=study, pairs=plan.pairs, common=replace(plan.common, encoder=name))


def pretrain(attempt: Attempt) -> None:
    encoder = Encoder.objects.select_related("study").get(job=attempt.job)
    if encoder.folder:
        return
    # The same folder on every attempt: its checkpoint is what lets the job resume.
    output = store.cache() / f"pretraining-{encoder.pk}-{encoder.created_at:%Y%m%d%H%M%S}"
    attempt.progress(message("Reading the corpus"))
    job = _job(encoder, output)
    (done,) = attempt.run(MODULE, job, Events)
    attempt.progress(message("Saving the encoder"))
    (output / _SIGNATURES).write_bytes(msgpack.encode(_signatures_of_what_was_read(job)))
    with store.saved(encoder.study, output) as folder, attempt.writing():
        encoder.folder, encoder.pretraining = folder, replace(done.pretraining, folder="")
        encoder.save()
    shutil.rmtree(output)


def _job(encoder: Encoder, output: Path) -> PretrainJob:
    study = encoder.study
    corpus = study.corpus.filter(pk__lte=encoder.last_document).order_by("pk")
    # Every page is, or may become, a test page of the test share or of some fold.
    unsafe = Snapshot.objects.filter(page__study=study, pk__lte=encoder.last_snapshot)
    return PretrainJob(
        corpus=list(corpus.values_list("text", flat=True)),
        keep_out=list(unsafe.order_by("pk").values_list("text", flat=True)),
        encoder=store.locate(study, encoder.base),
        epochs=encoder.epochs,
        output=str(output),
    )


def _signatures_of_what_was_read(job: PretrainJob) -> list[bytes]:
    signatures = [near_duplicates.signature(text) for text in job.keep_out + job.corpus]
    firsts = near_duplicates.groups(signatures)
    return [s for s, first in zip(signatures, firsts, strict=True) if first >= len(job.keep_out)]


def require_unseen_pages(version: DatasetVersion, name: str) -> None:
    """Pages collected after pretraining could not be kept out of it, so they are checked now."""
    encoder = plans.pretrained(version.study, name)
    if not encoder:
        return
    later = version.pages.filter(snapshot__gt=encoder.last_snapshot)
    texts = later.values_list("snapshot__text", flat=True)
    pages = [near_duplicates.signature(text) for text in texts.iterator()]
    read = msgpack.decode((store.local(encoder.folder) / _SIGNATURES).read_bytes())
    firsts = near_duplicates.groups([*read, *pages])[len(read) :]
    if leaked := sum(first < len(read) for first in firsts):
        raise Refused(
            "The encoder %(name)s was pretrained on text that is now in the dataset (pages: "
            "%(count)s). Pretrain again, which leaves it out, and choose the new encoder.",
            name=name,
            count=leaked,
        )
