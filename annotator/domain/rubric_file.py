"""A rubric as a file to keep or share: JSON, or TOML like the built-in ones."""

from typing import IO

import msgspec

from annotator.domain.rubric import Rubric
from annotator.domain.rubric_rules import check
from language.messages import Refused

MAX_BYTES = 2_000_000


def read_rubric(file: IO[bytes], name: str) -> Rubric:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Refused("A rubric file may be at most %(limit)s MB.", limit=MAX_BYTES // 1_000_000)
    decode = msgspec.toml.decode if name.lower().endswith(".toml") else msgspec.json.decode
    try:
        rubric = decode(data.decode("utf-8-sig"), type=Rubric)
    except UnicodeDecodeError as error:
        raise Refused("A rubric file must be saved as UTF-8 text.") from error
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise Refused("This is not a rubric file: %(cause)s.", cause=str(error)[:200]) from error
    check(rubric)
    return rubric


def write_rubric(rubric: Rubric) -> bytes:
    return msgspec.json.format(msgspec.json.encode(rubric)) + b"\n"
