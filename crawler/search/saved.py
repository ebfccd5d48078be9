"""Reading the result files that people save: pages, web archives, replies and zips of them."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

from msgspec import Struct

from crawler.markup import decode, tidy, unpack
from crawler.search.replies import read_reply
from crawler.search.result_pages import read_result_page
from crawler.search.terms import ResultPage
from language.messages import Message, Refused, message

MAX_RESULT_FILE = 20_000_000
MAX_RESULT_ZIP = 500_000_000
MAX_RESULT_FILES = 500

_SUFFIXES = (".html", ".htm", ".mhtml", ".mht", ".json", ".zip")
# What browsers call the folder of styles and frames that they save beside a page.
_BESIDE_A_PAGE = ("_files", ".files", "_fichiers", "_ملفات", "__MACOSX")
_DAMAGE = (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError)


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
    is_zip = file.read(2) == b"PK"
    file.seek(0)
    if not is_zip:
        yield _read(name, file)
        return
    try:
        with zipfile.ZipFile(file) as archive:
            for member in _members(archive):
                yield _read_member(f"{name}/{tidy(member.filename)}", archive, member)
    except Refused as refusal:
        yield ResultFile(name, problem=refusal.message)
    except (*_DAMAGE, NotImplementedError):
        yield ResultFile(name, problem=message("This zip file is damaged."))


def _members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    members = [member for member in archive.infolist() if _is_wanted(member.filename)]
    if not members:
        raise Refused("This zip file holds no .html, .mhtml or .json file.")
    if len(members) > MAX_RESULT_FILES or sum(m.file_size for m in members) > MAX_RESULT_ZIP:
        raise Refused(
            "A zip file may hold %(files)s result files and %(size)s MB at most. Split it.",
            files=MAX_RESULT_FILES,
            size=MAX_RESULT_ZIP // 1_000_000,
        )
    return members


def _is_wanted(filename: str) -> bool:
    path = PurePosixPath(filename.replace("\\", "/"))
    beside = any(part.endswith(_BESIDE_A_PAGE) for part in path.parts[:-1])
    return path.suffix.lower() in _SUFFIXES and not beside and not path.name.startswith("._")


def _read_member(name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> ResultFile:
    # Python unpacks the other methods without a bound on what one read may produce.
    usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if member.flag_bits & 1 or not usual:
        problem = message("Zip this file again, with no password and the usual compression.")
        return ResultFile(name, problem=problem)
    try:
        with archive.open(member) as file:
            return _read(name, file)
    except _DAMAGE:
        return ResultFile(name, problem=message("This zip file is damaged."))


def _read(name: str, file: IO[bytes]) -> ResultFile:
    try:
        return ResultFile(name, _page(file.read(MAX_RESULT_FILE + 1)))
    except Refused as refusal:
        return ResultFile(name, problem=refusal.message)


def _page(data: bytes) -> ResultPage:
    if len(data) > MAX_RESULT_FILE:
        raise Refused("A result file may have %(size)s MB at most.", size=MAX_RESULT_FILE // 10**6)
    if not data.strip():
        raise Refused("The file is empty.")
    if data.startswith(b"PK"):
        raise Refused("This is a zip file inside a zip file. Upload it by itself.")
    document, _ = unpack(data)
    text = decode(document).strip()
    if text.startswith(("{", "[")):
        return read_reply(text)
    return read_result_page(text, document.url)
