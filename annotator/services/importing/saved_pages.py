"""Pages from a zip of saved HTML. They are added at once, and a job reads them."""

import tempfile
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage

from annotator.domain.batches import batches
from annotator.models.accounts import User
from annotator.models.jobs import Queue
from annotator.models.pages import Page
from annotator.models.studies import Study
from annotator.services import jobs
from annotator.services.attempts import Attempt
from annotator.services.collection import copies, fetching, pages, snapshots, texts
from annotator.services.collection.snapshots import Arrival
from annotator.tables import packed
from annotator.tables.saved_pages import SavedPage, members
from crawler.contract import EVENTS, MODULE, Fetched, SavedFile, SavedJob, clean_address, site_of
from language.messages import Refused, message

KIND = "read saved pages"


def unknown(study: Study, saved: Sequence[SavedPage]) -> list[Page]:
    """An unsaved page for each file that the study lacks. Its id is the file's path in the zip."""
    wanted = [
        pages.new_page(study, "", key=pages.digest("file", one.digest), given_id=one.name)
        for one in saved
    ]
    found = pages.known(study, {page.key for page in wanted})
    return [page for page in wanted if found.setdefault(page.key, page) is page]


def add(*, by: User, study: Study, new: Sequence[Page], file: IO[bytes]) -> None:
    if not new:
        return
    file.seek(0)
    stored = default_storage.save(f"uploads/{study.pk}/{uuid.uuid4().hex}", File(file))
    try:
        with texts.adding(by=by, study=study, new=[(p, "") for p in new], source=Page.Source.FILE):
            title = message("Read saved pages")
            job = jobs.enqueue(
                by=by, study=study, kind=KIND, title=title, queue=Queue.CRAWL, file=stored
            )
            for batch in batches([page.pk for page in new]):
                Page.objects.filter(pk__in=batch).update(waits_for=job)
    except BaseException:
        default_storage.delete(stored)
        raise


def read(attempt: Attempt, file: str) -> None:
    """A page stops waiting as its result is stored, so a second attempt reads only the rest."""

    def find_pages(arrivals: Sequence[Arrival]) -> Iterator[tuple[Page, Arrival]]:
        found = attempt.job.pages.in_bulk([one.event.key for one in arrivals])
        for arrival in arrivals:
            if page := found.get(arrival.event.key):
                page.url = _address(arrival.event)
                page.site = site_of(page.url)
                if arrival.snapshot:
                    arrival.snapshot.is_uploaded = True
                yield page, arrival

    if waiting := dict(attempt.job.pages.values_list("given_id", "pk")):
        with tempfile.TemporaryDirectory() as folder:
            files = list(_unpacked(file, waiting, Path(folder)))
            job = SavedJob(files, fetching.options(attempt.job.study))
            snapshots.store(attempt, attempt.run(MODULE, job, EVENTS), find_pages)
    default_storage.delete(file)
    copies.group(attempt)


def _unpacked(file: str, waiting: dict[str, int], folder: Path) -> Iterator[SavedFile]:
    with default_storage.open(file) as stored:
        archive = packed.opened_zip(stored)
        for name, member in members(archive):
            if pk := waiting.get(name):
                with (folder / str(pk)).open("wb") as copy:
                    copy.writelines(packed.unzipped(archive, member))
                yield SavedFile(pk, copy.name)


def _address(event: Fetched) -> str:
    """Where the browser says that it saved the page from, or else the page's canonical link."""
    try:
        return clean_address(
            event.final_url or (event.snapshot and event.snapshot.canonical_url) or ""
        )
    except Refused:
        return ""
