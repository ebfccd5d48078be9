"""Structs that hold arrays, as the plain named arrays that a model's file is made of."""

from typing import Any, TypeVar

import msgspec
import numpy as np

T = TypeVar("T")


def to_arrays(learnt: msgspec.Struct) -> dict[str, np.ndarray]:
    """Each array under a number, and the rest as JSON that names those numbers."""
    arrays: dict[str, np.ndarray] = {}

    def set_aside(array: np.ndarray) -> str:
        arrays[name := str(len(arrays))] = array
        return name

    outline = msgspec.json.encode(learnt, enc_hook=set_aside)
    return arrays | {"outline": np.frombuffer(outline, dtype=np.uint8)}


def from_arrays(arrays: dict[str, np.ndarray], kind: type[T]) -> T:
    def fetch(_: type, name: Any) -> np.ndarray:
        return arrays[name]

    return msgspec.json.decode(arrays["outline"].tobytes(), type=kind, dec_hook=fetch)
