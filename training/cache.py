"""Results that depend on one text alone, kept across folds, rounds and processes."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import msgspec

# Given the texts that are not cached, yields each with its result, in any order.
Compute = Callable[[list[str]], Iterable[tuple[str, bytes]]]


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


class Cache:
    """A SQLite file in `folder` or, with no folder, in memory."""

    def __init__(self, folder: str = "") -> None:
        if folder:
            Path(folder).mkdir(parents=True, exist_ok=True)
        path = Path(folder, "results.sqlite3") if folder else ":memory:"
        self._database = sqlite3.connect(path, timeout=60, isolation_level=None)
        # Losing the last writes in a power cut costs only their recomputing.
        self._database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value BLOB NOT NULL);"
        )

    def fetch(self, scope: Sequence[object], texts: Sequence[str], compute: Compute) -> list[bytes]:
        """Each text's result. `scope` names all else that it depends on, such as the model.

        Results are stored as they come, so a job that is cancelled or fails keeps its work.
        An empty one is not stored, and is computed again next time.
        """
        keys = {text: digest(scope, text) for text in texts}
        found = {}
        for text, key in keys.items():
            query = self._database.execute("SELECT value FROM results WHERE key = ?", [key])
            if row := query.fetchone():
                found[text] = row[0]
        if missing := [text for text in keys if text not in found]:
            for text, value in compute(missing):
                found[text] = value
                if value:
                    self._database.execute(
                        "REPLACE INTO results VALUES (?, ?)", [keys[text], value]
                    )
        return [found[text] for text in texts]

    def close(self) -> None:
        self._database.close()
