"""Fetching, extracting and storing real pages, against extracting them with bare trafilatura.

Each side runs in a process of its own, on all cores, and pays for its own start. Memory is the
peak of the worker and its children together (proportional set size, so Linux only).
"""

import argparse
import asyncio
import multiprocessing
import os
import re
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from benchmarks.measure import Measure, shared_data

HOST = "127.0.0.1"
# Real pages come from many sites, each allowed two requests at once. Here one host stands for all.
REQUESTS_AT_ONCE = 16
SAMPLE_SECONDS = 0.5

_spawn = multiprocessing.get_context("spawn")


def run(options: list[str]) -> dict[str, Measure]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks collect")
    parser.add_argument("--pages", type=int, default=1200)
    parser.add_argument("--large", type=int, help="for memory; default ten times --pages, 0 skips")
    given = parser.parse_args(options)
    large = 10 * given.pages if given.large is None else given.large
    count = given.pages
    text_only, _ = _measured(_extract, count)
    with_metadata, _ = _measured(_extract, count, True)
    with _server() as port:
        whole, peak = _measured(_collect, count, port)
        without_assets, _ = _measured(_collect, count, port, False)
        large_peak = _measured(_collect, large, port)[1] if large else 0
    seconds = {
        "rate": (whole, text_only),
        # Against trafilatura when it finds the title, author and date too, as Miyar does.
        "rate_with_metadata": (whole, with_metadata),
        # With Miyar asking for no styles or images, which the baseline never does.
        "rate_without_assets": (without_assets, text_only),
    }
    measures = {
        name: Measure(count / ours, count / theirs, "pages/s", more_is_better=True)
        for name, (ours, theirs) in seconds.items()
    }
    if large:
        measures["memory"] = Measure(large_peak, peak, f"MB at {large} and at {count} pages")
    return measures


def _real_pages() -> list[bytes]:
    folder = shared_data()
    with tarfile.open(folder / "reliable-pages.tar.gz") as archive:
        english = [file.read() for member in archive if (file := archive.extractfile(member))]
    return [path.read_bytes() for path in sorted(folder.glob("arabic-pages/*.html"))] + english


def _measured(work: Callable[..., None], *arguments: Any) -> tuple[float, float]:
    """The seconds that the work reports, and its peak memory in MB."""
    ours, theirs = _spawn.Pipe()
    process = _spawn.Process(target=work, args=(theirs, *arguments))
    process.start()
    theirs.close()
    peak = 0.0
    while not ours.poll(SAMPLE_SECONDS):
        peak = max(peak, _megabytes(str(process.pid)))
    seconds = ours.recv()
    process.join()
    return seconds, peak


def _megabytes(pid: str) -> float:
    with suppress(OSError, IndexError):
        own = re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)[0]
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
        return int(own) * 1024 / 10**6 + sum(map(_megabytes, " ".join(lists).split()))
    return 0


def _extract(report: Connection, count: int, metadata: bool = False) -> None:
    """The pages are already in memory, and the texts are thrown away."""
    pages = _real_pages()
    start = time.perf_counter()
    import trafilatura

    # The extensive date search is slow and invents dates, so it would only flatter Miyar.
    quick = {"extensive_search": False}
    extract = partial(trafilatura.extract, with_metadata=metadata, date_extraction_params=quick)
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        each = (pages[n % len(pages)] for n in range(count))
        texts = sum(map(bool, pool.imap_unordered(extract, each, chunksize=8)))
    report.send(time.perf_counter() - start)
    print(f"trafilatura: text from {texts} of {count} pages", file=sys.stderr)


def _collect(report: Connection, count: int, port: int, assets: bool = True) -> None:
    with tempfile.TemporaryDirectory(prefix="miyar-collect-") as home:
        _set_up_django(home)
        from annotator.domain import presets
        from annotator.models.accounts import User
        from annotator.models.studies import Study
        from annotator.services import attempts, studies
        from annotator.services.collection import addresses
        from annotator.services.collection.handlers import HANDLERS

        by = User.objects.create(name="Benchmark", email="benchmark@example.org", is_admin=True)
        rubric = presets.built_in(presets.DEFAULT)
        study = studies.create_study(by=by, study=Study(name="Collect"), terms=[], rubric=rubric)
        listed = "\n".join(f"http://{HOST}:{port}/{n}/page.html" for n in range(count))
        start = time.perf_counter()
        addresses.add_addresses(by=by, study=study, text=listed)
        study.jobs.update(arguments={"per_host": REQUESTS_AT_ONCE, "assets": assets})
        attempts.run(study.jobs.get().pk, HANDLERS)
        seconds = time.perf_counter() - start
        if (job := study.jobs.get()).cause or study.pages.filter(outcome="").exists():
            raise SystemExit(f"The job did not finish: {job.cause}\n{job.log}")
        report.send(seconds)
        saved = study.pages.exclude(snapshot=None).count()
        print(f"Miyar: snapshots of {saved} of {count} pages", file=sys.stderr)


def _set_up_django(home: str) -> None:
    os.environ.update(
        DJANGO_SETTINGS_MODULE="annotator.settings",
        MIYAR_HOME=home,
        DATABASE_URL="",
        CELERY_BROKER_URL="",
        MIYAR_CRAWL_DELAY="0",
        # The pages name styles and images on outside hosts, which must not even be looked up.
        MIYAR_CRAWL_ALLOW=HOST,
        MIYAR_CRAWL_ONLY=HOST,
    )
    import django
    from django.core.management import call_command

    django.setup()
    call_command("migrate", verbosity=0)


@contextmanager
def _server() -> Iterator[int]:
    ours, theirs = _spawn.Pipe()
    process = _spawn.Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        process.kill()


def _serve(report: Connection) -> None:
    """As light as a server can be, since it shares the cores. All but the pages is not found."""
    pages = _real_pages()

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, OSError):
            while True:
                asked = re.match(rb"GET /(\d+)/page\.html ", await reader.readuntil(b"\r\n\r\n"))
                body = pages[int(asked[1]) % len(pages)] if asked else b""
                head = b"HTTP/1.1 %s\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n"
                writer.write(head % (b"200 OK" if asked else b"404 Not Found", len(body)) + body)
        writer.close()

    async def main() -> None:
        server = await asyncio.start_server(answer, HOST, 0)
        report.send(server.sockets[0].getsockname()[1])
        await server.serve_forever()

    asyncio.run(main())
