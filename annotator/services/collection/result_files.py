"""Taking saved result pages: matching each to its search and its ranks."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import IO

from django.db import transaction
from msgspec.structs import replace

from annotator import access
from annotator.models.accounts import User
from annotator.models.searches import SavedResults, Search
from annotator.models.studies import Study, Term
from annotator.services import history
from annotator.services.collection import fetching, ranks, searches
from crawler.contract import MAX_RESULT_FILES, ResultFile, ResultPage, read_result_files
from language.messages import Message, Refused, message
from language.normalise import fold

RANKS_A_PAGE = 10

Place = tuple[str, str]
"""A language and a country."""


@dataclass(frozen=True)
class Receipt:
    """What became of one file."""

    name: str
    said: Message
    is_problem: bool = False
    search: Search | None = None
    unresolved: int = 0


def places(study: Study) -> list[Place]:
    """Where the study's searches by hand are made, the latest first."""
    planned = study.searches.filter(provider="").order_by("-pk").values_list("language", "country")
    return list(dict.fromkeys(planned)) or [(study.language, "")]


def add_files(
    *,
    by: User,
    study: Study,
    files: Iterable[tuple[str, IO[bytes]]],
    term: Term | None = None,
    place: Place | None = None,
) -> list[Receipt]:
    """Each file stands alone. `term` is for those whose own query is not a term of the study."""
    access.require_lead(by, study)
    each = (read for name, file in files for read in read_result_files(name, file))
    read = list(islice(each, MAX_RESULT_FILES + 1))
    if len(read) > MAX_RESULT_FILES:
        raise Refused("Upload %(files)s result files at most at a time.", files=MAX_RESULT_FILES)
    terms = list(study.terms.all())
    place = place or places(study)[0]
    before = SavedResults.objects.filter(search__study=study).count()
    receipts = []
    for file in sorted(read, key=_order):
        try:
            page = _result_page(file)
            receipts.append(_add(study, file.name, page, _term(page, terms, term), place))
        except Refused as refusal:
            receipts.append(Receipt(file.name, refusal.message, is_problem=True))
    with transaction.atomic():
        if added := SavedResults.objects.filter(search__study=study).count() - before:
            history.record(study, by, message("Result files added: %(files)s.", files=added))
        fetching.fetch_new(by, study)
    return receipts


def _order(file: ResultFile) -> tuple[bool, str]:
    """Files that know their ranks go first. The rest go by name: "a", "a (2)", "a (10)"."""
    stem = file.name.rpartition(".")[0] or file.name
    is_unplaced = not (file.page and file.page.first_rank)
    return is_unplaced, re.sub(r"\d+", lambda digits: digits[0].zfill(6), stem)


def _result_page(file: ResultFile) -> ResultPage:
    if not file.page:
        assert file.problem
        raise Refused.because(file.problem)
    if file.page.status == "captcha":
        raise Refused("This is a captcha, not results. Solve it in the browser and save again.")
    return file.page


def _term(page: ResultPage, terms: list[Term], chosen: Term | None) -> Term:
    exact = [term for term in terms if term.text == page.query]
    alike = exact or [term for term in terms if fold(term.text) == fold(page.query)]
    if len(alike) == 1:
        return alike[0]
    if chosen:
        return chosen
    if not page.query:
        raise Refused("The file does not show its query. Choose its term and upload it again.")
    raise Refused(
        "Its query, “%(query)s”, matches no single term of this study. Choose its term and "
        "upload it again.",
        query=page.query[:200],
    )


@transaction.atomic
def _add(study: Study, name: str, page: ResultPage, term: Term, place: Place) -> Receipt:
    study.lock()
    search, _ = study.searches.get_or_create(
        term=term, engine=page.engine, language=place[0], country=place[1], provider=""
    )
    if _is_repeat(search, page):
        return Receipt(name, message("Already added."), search=search)
    first = _first_rank(search, page)
    last = first + max(len(page.results), RANKS_A_PAGE) - 1
    file = search.files.create(name=name, status=page.status, first_rank=first, last_rank=last)
    shift = first - (page.first_rank or 1)
    hits = searches.add_hits(search, [replace(h, rank=h.rank + shift) for h in page.results], file)
    ranks.note_end(search)
    unresolved = sum(hit.page_id is None for hit in hits)
    return Receipt(name, _said(page, first), search=search, unresolved=unresolved)


def _is_repeat(search: Search, page: ResultPage) -> bool:
    urls = [hit.url for hit in page.results]
    return any(
        page.first_rank in (None, file.first_rank)
        and [hit.url for hit in sorted(file.hits.all(), key=lambda hit: hit.pk)] == urls
        for file in search.files.prefetch_related("hits")
    )


def _first_rank(search: Search, page: ResultPage) -> int:
    first = page.first_rank or next(iter(ranks.missing(search)), search.depth + 1)
    if first > search.depth:
        raise Refused(
            "This search needs the first %(depth)s results only. Plan it deeper to add more.",
            depth=search.depth,
        )
    if other := search.files.filter(first_rank=first).first():
        raise Refused(
            "The results from rank %(rank)s came from “%(file)s”, and differ. To replace them, "
            "remove that file from its search first.",
            rank=first,
            file=other.name,
        )
    return first


def _said(page: ResultPage, first: int) -> Message:
    count = len(page.results)
    if not count:
        return message("The engine shows no results from rank %(rank)s.", rank=first)
    if page.first_rank:
        return message("Results: %(results)s, from rank %(rank)s.", results=count, rank=first)
    return message(
        "Results: %(results)s. The file does not say its ranks, so they count from %(rank)s, the "
        "first that was missing.",
        results=count,
        rank=first,
    )
