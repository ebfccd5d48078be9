"""What every benchmark reports, and where it finds its data."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Measure:
    ours: float
    baseline: float
    unit: str = "s"
    more_is_better: bool = False

    @property
    def ratio(self) -> float:
        """Above 1 when Miyar is better."""
        return self.ours / self.baseline if self.more_is_better else self.baseline / self.ours


def shared_data() -> Path:
    folder = Path(os.environ.get("MIYAR_SHARED", "../shared")) / "data"
    if not folder.is_dir():
        raise SystemExit(f"Skipped: the shared data is not at {folder}. Set MIYAR_SHARED.")
    return folder
