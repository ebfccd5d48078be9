"""Reading the result files that people save: pages, web archives, replies and zips of them."""

from collections.abc import Iterator
from typing import IO

from msgspec import Struct

from crawler.search.terms import ResultPage
from language.messages import Message

MAX_RESULT_FILE = 20_000_000
MAX_RESULT_ZIP = 500_000_000
MAX_RESULT_FILES = 500


class ResultFile(Struct, frozen=True):
    """One file, or one member of a zip: its `page`, or else the `problem` with it."""

    name: str
    page: ResultPage | None = None
    problem: Message | None = None


def read_result_files(name: str, file: IO[bytes]) -> Iterator[ResultFile]:
    """Read a seekable .html, .mhtml, provider .json, or a .zip of those, told apart by content.

    Yields at least one entry and never raises for bad input. A file may have MAX_RESULT_FILE
    bytes; a zip may hold MAX_RESULT_FILES result files, and MAX_RESULT_ZIP bytes of them.
    """
    raise NotImplementedError
