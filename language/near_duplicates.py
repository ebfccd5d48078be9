"""Finding copied texts: MinHash signatures (Broder, 1997) and their groups."""

import functools
import itertools
import re
import zlib
from collections.abc import Sequence
from typing import Any

from language.normalise import unify

SIMILARITY = 0.6
"""The share of four-word runs that two texts must have in common (Jaccard, estimated)."""

_RUN = 4
_HASHES = 128
# 32 bands of 4 hashes: a pair at SIMILARITY shares a band 99 times in 100.
_BAND = 4
_WORD = re.compile(r"\w+")


def signature(text: str) -> bytes:
    """512 bytes that stand for the text's wording, whatever its diacritics and punctuation.

    Empty for a text with no words.
    """
    plain = text if text.isascii() else unify(text)
    words = " ".join(_WORD.findall(plain.casefold())).encode().split()
    if not words:
        return b""
    runs = map(b" ".join, zip(*(words[at:] for at in range(min(_RUN, len(words)))), strict=False))
    sketch = _blank_sketch().copy()
    # In parts that fit the processor's cache: a batch takes 512 bytes a run.
    while batch := list(itertools.islice(runs, 500)):
        sketch.update_batch(batch)
    return sketch.hashvalues.astype("<u4").tobytes()


def groups(signatures: Sequence[bytes]) -> list[int]:
    """For each signature, the position of the first one in its group. Empty ones stay alone.

    Copies of copies are one group. Time and memory are linear in the number of signatures.
    """
    import numpy as np
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    present = np.flatnonzero([len(one) for one in signatures])
    if not len(present):
        return list(range(len(signatures)))
    table = np.frombuffer(b"".join(signatures), "<u4").reshape(len(present), _HASHES)
    pairs = np.hstack([_alike(table, start) for start in range(0, _HASHES, _BAND)])
    left, right = present[pairs]
    links = coo_array((np.ones(len(left), bool), (left, right)), shape=(len(signatures),) * 2)
    _, labels = connected_components(links, directed=False)
    _, firsts = np.unique(labels, return_index=True)
    return firsts[labels].tolist()


def _alike(table: Any, start: int) -> Any:
    """Pairs of similar rows among those that agree on one band."""
    import numpy as np

    band = table[:, start : start + _BAND]
    order = np.lexsort(band.T)
    opens = np.r_[True, (band[order[1:]] != band[order[:-1]]).any(axis=1)]
    later = np.flatnonzero(~opens)
    heads = np.flatnonzero(opens)[np.cumsum(opens)[later] - 1]
    # Each row meets its bucket's first row and its neighbour: all pairs would be quadratic.
    pairs = order[np.array([np.r_[later, later], np.r_[heads, later - 1]])]
    return pairs[:, (table[pairs[0]] == table[pairs[1]]).mean(axis=1) >= SIMILARITY]


@functools.cache
def _blank_sketch() -> Any:
    from datasketch import MinHash

    # Signatures are stored, so nothing that shapes them is left to the library's defaults.
    return MinHash(num_perm=_HASHES, seed=1, hashfunc=zlib.crc32, scheme="affine32")
