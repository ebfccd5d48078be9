"""Tables and constraints, a module for each stage of a study."""

from annotator.models import (
    accounts,
    datasets,
    jobs,
    pages,
    rounds,
    rubric_drafts,
    runs,
    searches,
    studies,
    verdicts,
)

__all__ = [
    "accounts",
    "datasets",
    "jobs",
    "pages",
    "rounds",
    "rubric_drafts",
    "runs",
    "searches",
    "studies",
    "verdicts",
]
