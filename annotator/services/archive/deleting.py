"""Deleting a study: hidden at once, then erased in transactions that stay short."""

import contextlib
import logging
import shutil
from collections.abc import Iterator
from datetime import timedelta
from itertools import chain
from pathlib import Path

from django.apps import apps
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction
from django.db.models import ProtectedError, QuerySet
from django.utils import timezone

from annotator import access
from annotator.models.accounts import MADE_UP, User
from annotator.models.jobs import Job
from annotator.models.rounds import Round
from annotator.models.studies import Study
from annotator.services import jobs, stored_files
from annotator.services.archive import contents, schema
from annotator.services.learning import plans, store
from language.messages import Refused
from language.normalise import fold

ROWS_AT_ONCE = 500
ABANDONED_AFTER = timedelta(hours=12)


def delete_study(*, by: User, study: Study, name: str) -> None:
    """`name` is the study's name as the user typed it."""
    access.require_lead(by, study)
    if not name.strip() or fold(name) != fold(study.name):
        raise Refused("That is not the study's name, so nothing was deleted.")
    with transaction.atomic():
        for job in study.jobs.filter(state__in=Job.ACTIVE):
            jobs.cancel(by=by, job=job)
        Round.reviewers.through.objects.filter(round__study=study).delete()
        study.invitations.all().delete()
        study.members.filter(user__is_active=True).delete()
        # Dated back, so that the next sweep finishes the work if this process dies.
        Study.objects.filter(pk=study.pk).update(hidden_at=timezone.now() - ABANDONED_AFTER)
    erase(study.pk)


def sweep() -> None:
    """Erase what is left of an import or a deletion whose process died."""
    abandoned = Study.objects.filter(hidden_at__lt=timezone.now() - ABANDONED_AFTER)
    for study_id in list(abandoned.values_list("pk", flat=True)):
        try:
            erase(study_id)
        except Exception:
            # It stays hidden for the next sweep, and must not keep the server from starting.
            logging.getLogger(__name__).exception("Hidden study %s cannot be erased", study_id)


def erase(study_id: int) -> None:
    """The study's own row goes last, so this can be repeated until it has all gone."""
    _erase_files(study_id)
    stand_ins = contents.people(study_id).filter(is_active=False, email__endswith=MADE_UP)
    people = list(stand_ins.values_list("pk", flat=True))
    tables = schema.tables(schema.latest())
    own = [table for table in tables.values() if schema.path_to_study(table)]
    for table in own:
        for key in schema.forward_keys(table, list(tables)):
            linked = schema.rows_of_study(table, study_id).filter(**{f"{key.name}__isnull": False})
            for some in _in_batches(linked):
                some.update(**{key.name: None})
    for table in reversed(own):
        today = apps.get_model(schema.APP, schema.name_of(table))
        for some in _in_batches(schema.rows_of_study(today, study_id)):
            some.delete()
    for person in User.objects.filter(pk__in=people, sightings=None, rounds=None):
        # Whom another study names, stays.
        with contextlib.suppress(ProtectedError):
            person.delete()


def models_named_by(study: Study) -> set[str]:
    """And the files that its recipes' options name. Any of them may be a path on the server."""
    plan = plans.of(study)
    setups = [plan.common, *study.runs.values_list("setup", flat=True)]
    named = {name for setup in setups for name in plans.model_names(setup)}
    for name, value in chain(plan.options.items(), *(setup.options for setup in setups)):
        # As a run would read it.
        option = {name: value.strip()}
        named.update(plans.named_in(option, "file"), plans.named_in(option, "models"))
    return named | set(study.encoders.values_list("base", flat=True))


def _in_batches(rows: QuerySet) -> Iterator[QuerySet]:
    ids = list(rows.values_list("pk", flat=True))
    for start in range(0, len(ids), ROWS_AT_ONCE):
        yield rows.model._base_manager.filter(pk__in=ids[start : start + ROWS_AT_ONCE])


def _erase_files(study_id: int) -> None:
    folders = [f"{root}/{study_id}" for root in contents.ROOTS]
    names = {name for folder in folders for name in stored_files.under(folder)}
    names.update(contents.files_of(study_id))
    if names:
        names.difference_update(_used_by_others(study_id))
    for name in names:
        default_storage.delete(name)
    for folder in folders:
        shutil.rmtree(store.cache() / folder, ignore_errors=True)
        if isinstance(default_storage, FileSystemStorage) and not any(stored_files.under(folder)):
            shutil.rmtree(default_storage.path(folder), ignore_errors=True)


def _used_by_others(study_id: int) -> Iterator[str]:
    for other in Study.objects.exclude(pk=study_id).filter(hidden_at=None):
        yield from contents.files_of(other.pk)
        if isinstance(default_storage, FileSystemStorage):
            # An admin may have chosen this study's encoder for another, by its full path.
            root = Path(default_storage.location)
            for path in map(Path, models_named_by(other)):
                if root in path.parents and ".." not in path.parts:
                    name = path.relative_to(root).as_posix()
                    yield from [name, *stored_files.under(name)]
