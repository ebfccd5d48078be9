"""Which ranks of a search its saved result pages cover."""

from itertools import groupby

from annotator.models.searches import SavedResults, Search
from crawler.contract import SearchEnd
from language.messages import message


def last_rank(search: Search) -> int:
    """The depth, or less where the engine has said that it has no further results."""
    empty = [f for f in search.files.all() if f.status == SavedResults.Status.NO_RESULTS]
    return min([search.depth, *(file.first_rank - 1 for file in empty)])


def missing(search: Search) -> list[int]:
    covered = {r for f in search.files.all() for r in range(f.first_rank, f.last_rank + 1)}
    return [rank for rank in range(1, last_rank(search) + 1) if rank not in covered]


def as_ranges(ranks: list[int]) -> str:
    """Such as "11–30, 91–100"."""
    runs = ([r for _, r in run] for _, run in groupby(enumerate(ranks), lambda at: at[1] - at[0]))
    return ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def note_end(search: Search) -> None:
    if missing(search):
        search.end, search.cause = "", None
    elif last_rank(search) < search.depth:
        search.end, search.cause = SearchEnd.NO_MORE, message("The engine has no more results.")
    else:
        search.end, search.cause = SearchEnd.DEPTH, message("The search went as deep as asked.")
    search.save(update_fields=["end", "cause"])
