"""What commands on a study share: naming a study and a user, and waiting for a job."""

import threading
import time
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.management.base import CommandParser
from django.db import connection

from annotator import access
from annotator.management import base
from annotator.models.accounts import User
from annotator.models.jobs import Job
from annotator.models.studies import Study
from annotator.services import accounts, attempts, jobs
from annotator.services.archive import schema
from annotator.tasks import HANDLERS
from language.messages import Refused
from language.normalise import fold

POLL_SECONDS = 0.3


class StudyCommand(base.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", help="the study's name, or its number in the address bar")
        parser.add_argument(
            "--as", dest="email", help="act as this lead or admin (default: the first admin)"
        )

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except PermissionDenied as denied:
            raise base.Failure(str(denied)) from denied

    def user_and_study(self, options: dict[str, Any]) -> tuple[User, Study]:
        user = user_named(options["email"])
        study = _study(user, options["study"])
        access.require_lead(user, study)
        return user, study

    def finish(self, job: Job) -> None:
        """Wait for a worker to do the job or, where there is none, do it here."""
        self.note(job.title)
        watcher = threading.Thread(target=self._watch, args=(job.pk,), daemon=True)
        watcher.start()
        while watcher.is_alive():
            if not jobs.has_worker(job.queue):
                jobs.sweep()
                attempts.run(job.pk, HANDLERS)
            watcher.join(POLL_SECONDS)
        job.refresh_from_db()

    def _watch(self, job_id: int) -> None:
        said = None
        while (job := Job.objects.defer("log").get(pk=job_id)).is_active:
            if job.stage and job.stage != said:
                self.note(f"  {job.stage}")
                said = job.stage
            time.sleep(POLL_SECONDS)
        connection.close()


def user_named(email: str | None) -> User:
    schema.require_latest()
    users = accounts.people().order_by("pk")
    if email is None:
        if admin := users.filter(is_admin=True, is_active=True).first():
            return admin
        raise Refused("There is no admin yet. Run `miyar serve` and create one.")
    if not (user := users.filter(email=email.strip().lower()).first()):
        raise Refused("Nobody has the address %(email)s.", email=email)
    if not user.is_active:
        raise Refused("This account is deactivated. An admin can reactivate it under People.")
    return user


def _study(user: User, given: str) -> Study:
    studies, wanted = list(access.studies(user).order_by("pk")), fold(given)
    found = [study for study in studies if str(study.pk) == wanted]
    found = found or [study for study in studies if fold(study.name) == wanted]
    if len(found) != 1:
        known = ", ".join(f"{study.pk} ({study.name})" for study in studies) or "-"
        raise Refused(
            "“%(name)s” does not name one study. Give one of these numbers: %(known)s",
            name=given,
            known=known,
        )
    return found[0]
