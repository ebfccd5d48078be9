"""What fetched and saved pages share: from a document to an event."""

from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from crawler.contract import Exclusion, Fetched, Options, Outcome, Snapshot
from crawler.embedding import Embedder, filled
from crawler.markup import Document
from crawler.outcomes import Failure
from crawler.page.exclusions import by_address
from crawler.page.reading import Reading
from crawler.workers import Workers, cores
from language.identify import language_of
from language.messages import message
from language.near_duplicates import signature


def start_workers(options: Options, pages: int) -> Workers:
    # Each of these loads something slow. Done here, it is done once for all workers.
    with ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(language_of, "The model is unpacked on first use.")
        signature("So is the library.")
    return Workers(max(min(options.workers or cores(), pages), 1))


async def completed(reading: Reading, document: Document, embedder: Embedder | None) -> Snapshot:
    if reading.failure:
        raise reading.failure
    assert reading.snapshot and reading.view
    view = await embedder.fill(reading.view) if embedder else filled(reading.view, {})
    return replace(reading.snapshot, original=document.body, view=view.replace("\0", ""))


def succeeded(
    key: int, url: str, final_url: str, snapshot: Snapshot, reading: Reading, status: int | None
) -> Fetched:
    return Fetched(
        key=key,
        url=url,
        final_url=final_url,
        outcome=Outcome.OK,
        cause=message("The page is stored."),
        status=status,
        snapshot=snapshot,
        exclusion=by_address(final_url) or reading.exclusion,
    )


def failed(key: int, url: str, failure: Failure) -> Fetched:
    final_url = failure.url or url
    return Fetched(
        key=key,
        url=url,
        final_url=final_url,
        outcome=failure.outcome,
        cause=failure.cause,
        status=failure.status,
        exclusion=by_address(final_url) or failure.exclusion or Exclusion.UNREACHABLE,
    )
