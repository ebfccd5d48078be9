"""What `miyar doctor` examines. Each check says what it found and, if need be, what to do."""

import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import Error, connection
from django.template.defaultfilters import filesizeformat

from annotator.models.studies import Study
from annotator.services import disks, operations
from annotator.services.archive import schema
from annotator.services.learning import plans, serving
from language.messages import Refused
from training.contract import DEFAULT_ENCODER, RECIPES

Status = Literal["ok", "warning", "failed"]


class Finding(NamedTuple):
    """A warning limits what Miyar can do for now; a failure stops it from working."""

    status: Status
    found: str
    fix: str = ""


class Check(NamedTuple):
    name: str
    examine: Callable[[], Iterator[Finding]]
    fix: str
    """What to do if examining raises an error."""

    def findings(self) -> Iterator[Finding]:
        try:
            yield from self.examine()
        except Refused as refusal:
            # It says what to do.
            yield Finding("failed", str(refusal))
        except Exception as error:
            yield Finding("failed", _in_short(error), self.fix)


def _database() -> Iterator[Finding]:
    if schema.applied() != schema.latest():
        yield Finding("warning", "Its tables are missing or out of date.", "Run `miyar serve`.")
        return
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            (verdict,) = cursor.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            yield Finding("failed", f"It is damaged: {verdict}", _REPLACE_SQLITE)
            return
    yield Finding("ok", f"{connection.display_name}, {_size(disks.database_bytes())}")


def _broker() -> Iterator[Finding]:
    from annotator.queues import app

    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        if broker.transport.driver_type == "sql":
            # This transport opens its file only when first used.
            broker.default_channel.session.close()
        yield Finding("ok", broker.as_uri())


def _workers() -> Iterator[Finding]:
    if not _has_tables():
        return
    queues = operations.queue_states()
    if lacking := [queue.name for queue in queues if queue.lacks_worker]:
        fix = "Run `miyar serve`, or `miyar worker --queues NAME` for each."
        yield Finding("warning", f"No worker for: {', '.join(lacking)}.", fix)
    else:
        yield Finding("ok", ", ".join(f"{queue.name}: {queue.workers}" for queue in queues))


def _files() -> Iterator[Finding]:
    written = uuid.uuid4().hex.encode()
    name = default_storage.save(f"doctor-{written.decode()}", ContentFile(written))
    try:
        with default_storage.open(name) as stored:
            if stored.read() != written:
                raise OSError("A file came back changed.")
    finally:
        default_storage.delete(name)
    bucket = getattr(default_storage, "bucket_name", "")
    yield Finding("ok", f"The S3 bucket {bucket}" if bucket else str(settings.MEDIA_ROOT))


def _disk() -> Iterator[Finding]:
    free = disks.free_bytes()
    found = f"{_size(free)} free in {settings.MIYAR_HOME}"
    if free >= disks.LITTLE_ROOM:
        yield Finding("ok", found)
    else:
        fix = "Free some space. The folder cache/ there can go while no job is running."
        yield Finding("warning" if free > disks.NO_ROOM else "failed", found, fix)


def _training() -> Iterator[Finding]:
    probe = (
        "import sklearn, torch, transformers\n"
        "print(torch.__version__, 'on',"
        " torch.cuda.get_device_name() if torch.cuda.is_available() else 'the CPU')"
    )
    yield Finding("ok", f"torch {_output(sys.executable, '-P', '-c', probe)}")


def _models() -> Iterator[Finding]:
    studies = list(Study.objects.filter(hidden_at=None).order_by("pk")) if _has_tables() else []
    names = set() if studies else {DEFAULT_ENCODER}
    for study in studies:
        names.update(_chosen_models(study))
        run = serving.in_service(study)
        if run and not default_storage.exists(f"{run.folder}/README.md"):
            found = f"The model in service in “{study.name}” is missing from the file store."
            yield Finding("failed", found, "Restore the file store, or retrain.")
    yield from map(_model, sorted(names))
    if not names:
        yield Finding("ok", "No study needs a downloaded model.")


def _chosen_models(study: Study) -> Iterator[str]:
    for setup in plans.setups(plans.of(study)):
        names = plans.model_names(setup) + plans.named_in(dict(setup.options), "models")
        if setup.augmentation == "back-translation" and setup.translator.kind == "local":
            names += setup.translator.models(study.language)
        for name in names:
            is_used = name != setup.encoder or RECIPES[setup.recipe].needs_encoder
            if is_used and not plans.pretrained(study, name):
                yield name


def _model(name: str) -> Finding:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

    if plans.is_folder(name):
        if Path(name, "config.json").is_file():
            return Finding("ok", name)
        return Finding("failed", f"{name} holds no model.", "Copy it to this path on every worker.")
    if isinstance(config := try_to_load_from_cache(name, "config.json"), str) and any(
        path.suffix in (".safetensors", ".bin") for path in Path(config).parent.iterdir()
    ):
        return Finding("ok", f"{name} is downloaded.")
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=10)
    except Exception as error:
        fix = (
            f"Let this machine reach the model hub. Or run `hf download {name} --local-dir FOLDER` "
            "elsewhere, copy the folder here, and give its path in the training settings."
        )
        return Finding("warning", f"{name} cannot be downloaded: {_in_short(error)}", fix)
    return Finding("ok", f"{name} will be downloaded when it is first needed.")


def _chromium() -> Iterator[Finding]:
    from crawler.spiders.rendering import BROWSERS

    if path := next(filter(None, map(shutil.which, BROWSERS)), None):
        yield Finding("ok", _output(path, "--version"))
    else:
        found = "Not on the PATH. Pages that need scripts to show their text cannot be fetched."
        yield Finding("warning", found, _INSTALL_CHROMIUM)


def _has_tables() -> bool:
    """The database's own check tells of its trouble, which the others need not repeat."""
    try:
        return schema.applied() == schema.latest()
    except (Error, Refused):
        return False


def _output(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    if done.returncode:
        raise OSError(done.stderr.strip().rpartition("\n")[2] or f"Exit status {done.returncode}.")
    return done.stdout.strip()


def _in_short(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]


def _size(count: int) -> str:
    return filesizeformat(count).replace("\xa0", " ")


_INSTALL_CHROMIUM = "Install it where the crawl worker runs. On Debian: `apt-get install chromium`."
_REPLACE_SQLITE = "Stop Miyar, move miyar.sqlite3* elsewhere, and run `miyar restore` on a backup."
CHECKS = [
    Check(
        "database",
        _database,
        "Start PostgreSQL and check DATABASE_URL. For SQLite, check that MIYAR_HOME is writable "
        f"and has room. If the file is damaged: {_REPLACE_SQLITE}",
    ),
    Check(
        "broker",
        _broker,
        "Start Redis and check CELERY_BROKER_URL. For the default broker, stop Miyar and delete "
        "broker.sqlite3 in MIYAR_HOME: no job is lost.",
    ),
    Check("workers", _workers, "Mend the database first."),
    Check(
        "files",
        _files,
        "Check that MIYAR_HOME/files is writable and has room. For S3, create the bucket and check "
        "the MIYAR_S3_ variables: the key must be allowed to list, read, write and delete.",
    ),
    Check("disk", _disk, "Check MIYAR_HOME."),
    Check("training", _training, "Install Miyar again, with its dependencies."),
    Check("models", _models, "Mend the database and the file store first."),
    Check("chromium", _chromium, _INSTALL_CHROMIUM),
]
