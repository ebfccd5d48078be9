"""A run's model as one file, which loads with no server."""

import tempfile
import zipfile
from typing import IO

from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

from annotator import access
from annotator.models.accounts import User
from annotator.models.runs import Run
from annotator.services.learning import plans, results, store
from language.messages import Refused


def name_of(run: Run) -> str:
    return f"miyar-{run.setup.recipe}-{run.pk}"


def zipped(*, by: User, run: Run) -> IO[bytes]:
    """An open temporary file. An encoder that the study pretrained goes along, in `encoder/`."""
    access.require_lead(by, run.study)
    if not run.trained_at:
        raise Refused("Only a finished run has a model to download.")
    if not results.reveal(by, run.version):
        raise PermissionDenied(
            _("This model learnt from pages in your own review queue. Submit those reviews first.")
        )
    folders = {name_of(run): store.local(run.folder)}
    if encoder := plans.pretrained(run.study, run.setup.encoder):
        folders[f"{name_of(run)}/encoder"] = store.local(encoder.folder)
    file = tempfile.TemporaryFile(dir=store.cache())  # noqa: SIM115
    # Weights hardly shrink, so nothing is compressed.
    with zipfile.ZipFile(file, "w") as archive:
        for name, folder in folders.items():
            for path in sorted(filter(lambda path: path.is_file(), folder.rglob("*"))):
                archive.write(path, f"{name}/{path.relative_to(folder).as_posix()}")
    file.seek(0)
    return file
