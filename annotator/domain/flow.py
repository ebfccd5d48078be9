"""The counts of a study's flow figure. Totals are derived, so they cannot fail to add up."""

from dataclasses import dataclass

Counts = list[tuple[str, int]]


@dataclass(frozen=True)
class Flow:
    sources: Counts
    """Records by where they came from: each hit, and each page that arrived another way."""
    unresolved: int
    """Hits whose link hides its address."""
    exclusions: Counts
    undecided: int
    included: int

    @property
    def identified(self) -> int:
        return sum(count for _, count in self.sources)

    @property
    def excluded(self) -> int:
        return sum(count for _, count in self.exclusions)

    @property
    def distinct(self) -> int:
        return self.excluded + self.undecided + self.included

    @property
    def duplicates(self) -> int:
        return self.identified - self.unresolved - self.distinct
