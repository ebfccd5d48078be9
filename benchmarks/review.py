"""Miyar against Label Studio Community: the same rubric, pages and database. See docs/speed.md."""

import argparse
import csv
import io
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from benchmarks import pages, review_browser, review_team, servers
from benchmarks.measure import Measure
from benchmarks.review_label_studio import LabelStudio
from benchmarks.review_miyar import Miyar
from benchmarks.review_product import Product, require

MEASURES = ["open", "next", "team", "import", "export", "start"]
REVIEWERS = 8
SETTLING_SECONDS = 5
# A shared machine's speed drifts by a fifth within minutes, so the products take turns.
TURNS = {"open": 3, "team": 3, "import": 3}


def run(options: list[str]) -> dict[str, Measure]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks review")
    parser.add_argument("--measures", nargs="+", choices=MEASURES, default=MEASURES)
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--repeats", type=int, default=5, help="in each turn of open and next")
    parser.add_argument("--seconds", type=float, default=15, help="for which the team works")
    servers.add_database_option(parser)
    given = parser.parse_args(options)
    with ExitStack() as stack:
        sides = [_start(stack, kind, given.postgresql) for kind in (Miyar, LabelStudio)]
        return dict(_compare(sides, given))


class Side(NamedTuple):
    product: Product
    database: str
    started_in: float


def _start(stack: ExitStack, kind: Callable[[Path, str], Product], server: str) -> Side:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    database = stack.enter_context(servers.new_database(server))
    product = kind(folder, database)
    side = Side(product, database, stack.enter_context(product.serving()))
    # Its workers may still be starting.
    time.sleep(SETTLING_SECONDS)
    return side


def _compare(sides: list[Side], given: argparse.Namespace) -> Iterator[tuple[str, Measure]]:
    texts, teams = list(pages.invent(given.pages)), {}
    if {"open", "next", "team"} & set(given.measures):
        for product, database, _ in sides:
            teams[product] = product.reviewers(texts, REVIEWERS)
            servers.analyse(database)
    ways: dict[str, Callable[[Product], float]] = {
        "open": lambda p: review_browser.opening(p, teams[p][0], texts, given.repeats),
        "next": lambda p: review_browser.turning(p, teams[p][0], texts, given.repeats),
        "team": lambda p: review_team.rate(p, teams[p], given.seconds / TURNS["team"]),
        "export": lambda p: _exporting(p, texts),
        "import": lambda p: _importing(p, texts),
        "start": {side.product: side.started_in for side in sides}.__getitem__,
    }
    for name in (name for name in ways if name in given.measures):
        turns = [[ways[name](side.product) for side in sides] for _ in range(TURNS.get(name, 1))]
        servers.note(f"{name}: " + "; ".join(f"{a:.3f}, {b:.3f}" for a, b in turns))
        ours, theirs = map(statistics.median, zip(*turns, strict=True))
        yield name, Measure(ours, theirs, *(("reviews/s", True) if name == "team" else ()))


def _importing(product: Product, texts: list[pages.Page]) -> float:
    upload, stored_texts = product.importer(texts)
    began = time.perf_counter()
    upload()
    seconds = time.perf_counter() - began
    require(sorted(stored_texts()) == sorted(page.text for page in texts), product, "import")
    return seconds


def _exporting(product: Product, texts: list[pages.Page]) -> float:
    download = product.exporter(texts)
    began = time.perf_counter()
    table = download()
    seconds = time.perf_counter() - began
    rows = list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"), newline="")))
    found = {row["text"]: {item.key: row[item.key] for item in pages.RUBRIC.items} for row in rows}
    wanted = {page.text: page.answers for page in texts}
    require(len(rows) == len(texts) and found == wanted, product, "export")
    return seconds
