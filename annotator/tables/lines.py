"""A text file's lines, read a piece at a time in one encoding."""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

import charset_normalizer
from charset_normalizer.utils import identify_sig_or_bom

from annotator.tables import limits, packed
from language.messages import Refused

CODE_PAGES = ["cp1256", "cp1252"]
SAMPLE_BYTES = 65_536
# Any bytes can be read in a code page, so other kinds of file are told by how they start.
_NOT_TEXT = (
    b"\xd0\xcf\x11\xe0", b"%PDF", b"PAR1", b"$FL2", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b",
    b"PK\x03\x04",
)  # fmt: skip
# Two Arabic letters in UTF-8, or the start of a UTF-16 file. No text in a code page has either.
_UNICODE = re.compile(rb"(?:[\xd8-\xdb][\x80-\xbf]){2}|^\xff\xfe")


class _Borrowed(io.TextIOWrapper):
    # Otherwise every line asks the file, through each of an upload's wrappers.
    closed = False

    def __init__(self, file: IO[bytes], encoding: str) -> None:
        super().__init__(file, encoding, newline="")
        self._CHUNK_SIZE = 2**17

    def close(self) -> None:
        """The file is read more than once, and is its owner's to close."""


def encoding_of(file: IO[bytes]) -> str | None:
    """Told from the first lines that are not plain ASCII. None if the file is no text."""
    if packed.starts_with(file, *_NOT_TEXT):
        return None
    marked, _ = identify_sig_or_bom(file.read(4))
    if marked in ("utf_16", "utf_32"):
        return marked
    file.seek(0)
    sample = b""
    while len(sample) < SAMPLE_BYTES and (block := file.read(SAMPLE_BYTES)):
        if not block.isascii():
            block += file.readline(4 * limits.MAX_LINE_CHARACTERS)
            sample += b"".join(line for line in block.splitlines(True) if not line.isascii())
    # Bytes are never valid UTF-8 by accident, however odd their text looks as prose.
    if _is_utf_8(sample):
        return "utf_8_sig"
    match = charset_normalizer.from_bytes(
        sample, cp_isolation=CODE_PAGES, threshold=1, preemptive_behaviour=False
    ).best()
    return None if match is None else match.encoding


def lines(file: IO[bytes], encoding: str) -> Iterator[str]:
    """From the start of the file, with their line ends."""
    is_code_page, longest = encoding in CODE_PAGES, limits.MAX_LINE_CHARACTERS
    file.seek(0)
    try:
        for line in iter(partial(_Borrowed(file, encoding).readline, longest + 1), ""):
            if len(line) > longest:
                raise Refused(
                    "The file has a line of more than %(limit)s characters.", limit=f"{longest:,}"
                )
            if is_code_page and not line.isascii() and _has_unicode(line.encode(encoding)):
                raise _mixed(file, encoding)
            # NUL carries no text and PostgreSQL cannot store it. Ctrl-Z ends old Windows files.
            yield "" if line == "\x1a" else line.replace("\0", "")
    except UnicodeDecodeError:
        raise _mixed(file, encoding) from None


def _is_utf_8(line: bytes) -> bool:
    return len(line.decode(errors="ignore").encode()) == len(line)


def _has_unicode(line: bytes) -> bool:
    return _is_utf_8(line) or bool(_UNICODE.search(line))


def _mixed(file: IO[bytes], encoding: str) -> Refused:
    """Names a line of each kind, as either may be the stray one."""
    unicode = other = 0
    for number, text in enumerate(() if encoding in ("utf_16", "utf_32") else _bytewise(file), 1):
        if not text.isascii():
            unicode = unicode or number * _has_unicode(text)
            other = other or number * (not _is_utf_8(text))
        if unicode and other:
            return Refused(
                "The file mixes two encodings: line %(unicode)s has text in Unicode, and line "
                "%(other)s has text in another encoding. Save each part as “CSV UTF-8”, then "
                "join them again.",
                unicode=unicode,
                other=other,
            )
    return Refused(
        "Part of the file is damaged or in another encoding. Save it again as “CSV UTF-8”."
    )


def _bytewise(file: IO[bytes]) -> Iterator[bytes]:
    return (line.encode("latin_1") for line in lines(file, "latin_1"))
