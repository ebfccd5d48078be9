"""Snapshots of pages that people saved. Nothing is fetched."""

import asyncio
from pathlib import Path

from msgspec.structs import replace

from child.events import Emit
from crawler.contract import Fetched, Options, Outcome, SavedFile, SavedJob
from crawler.embedding import Embedder, Source
from crawler.lanes import Reporter, in_lanes
from crawler.markup import Document, unpack
from crawler.outcomes import Failure, too_large
from crawler.page.outline import resolve
from crawler.page.reading import Wanted, read_page
from crawler.snapshots import completed, failed, start_workers, succeeded
from crawler.workers import Workers
from language.messages import message

# A web archive holds the page's images too, in base64.
ARCHIVE_ALLOWANCE = 4


def run(job: SavedJob, emit: Emit) -> None:
    reporter = Reporter(emit, message("Reading pages"), len(job.files))
    with start_workers(job.options, len(job.files)) as workers:

        async def work(file: SavedFile) -> None:
            try:
                event = await _snapshot(file, job.options, workers)
            except Failure as failure:
                event = failed(file.key, file.url, failure)
            await reporter.send(event)

        asyncio.run(in_lanes(work, job.files, 2 * workers.count))


async def _snapshot(file: SavedFile, options: Options, workers: Workers) -> Fetched:
    data = _read(file.path, options.max_bytes * ARCHIVE_ALLOWANCE)
    document, saved_with = await workers.run(unpack, data)
    if len(document.body) > options.max_bytes:
        raise too_large(options.max_bytes)
    # An archive's parts are named relative to the address that the browser was at.
    url = resolve("", document.url) or resolve("", file.url)
    reading = await workers.run(read_page, document._replace(url=url), Wanted(options.language))
    parts = {resolve("", address) or address: part for address, part in saved_with.items()}

    async def part(address: str) -> Document | None:
        return parts.get(address)

    source = Source(parts.__contains__, part)
    embedder = Embedder(source, workers, options.timeout) if parts and options.assets else None
    snapshot = await completed(reading, Document(data), embedder)
    if parts:
        snapshot = replace(snapshot, content_type="multipart/related")
    return succeeded(file.key, file.url, file.url or url, snapshot, reading, None)


def _read(path: str, limit: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        cause = message("The file could not be opened: %(cause)s.", cause=error.strerror or "")
        raise Failure(Outcome.UNREADABLE, cause) from error
    if len(data) > limit:
        raise too_large(limit)
    if not data.strip():
        raise Failure(Outcome.UNREADABLE, message("The file is empty."))
    return data
