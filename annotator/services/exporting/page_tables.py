"""Every page of a study with its state, and every search result."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Q, QuerySet

from annotator import access
from annotator.domain.batches import batches
from annotator.domain.scoring import Scorer
from annotator.exports.sheets import Column, Row, Sheet
from annotator.models.accounts import User
from annotator.models.pages import Page
from annotator.models.rounds import Round, RoundPage
from annotator.models.searches import Hit
from annotator.models.studies import RubricVersion, Study
from annotator.services.exporting import columns
from annotator.services.exporting.columns import Options, PageIds

State = RoundPage.State
STATES = {
    "not screened": "Neither included nor excluded yet",
    "excluded": "Excluded in screening",
    "duplicate": "The same page as another",
    "not saved": "Included, with no text saved yet",
    "ready": "Included, and in no round yet",
    "waiting": "In a round, where nobody has begun it",
    "in progress": "Begun or partly reviewed",
    "flagged": "A reviewer flagged it for the lead",
    "to settle": "Its reviews differ",
    "settled": "It has final answers",
    "unfinished": "Not settled when its round closed",
    "left out": "Left out by the lead or by the round's rule",
    "withheld": "Reviewed, and hidden until your own review of it is in",
}
ABOUT = [
    *(columns.ID, columns.URL, columns.SITE, columns.TITLE, columns.TERM),
    Column("source", "code", "How it came into the study."),
    Column("fetched", "code", "How the last try to fetch it ended."),
    Column("state", "code", "How far it has come under this rubric.", STATES),
    Column("reason", "text", "Why it was excluded or left out."),
    Column("duplicate_of", "text", "The id of the page that it repeats."),
    Column("round", "integer", "The last round that took it."),
    Column("reviews", "integer", "The reviews submitted in that round."),
]
OF_A_RESULT = [
    Column("term", "text", "The search term."),
    Column("engine", "code", "The search engine."),
    Column("language", "text", "The language that the search asked for."),
    Column("country", "text", "The country that it asked for."),
    Column("rank", "integer", "The result's place among the organic results."),
    Column("found_on", "code", "The day on which it was collected, in UTC."),
    Column("url", "text", "Its address, as the engine gave it."),
    Column("id", "text", "The page that it leads to. Empty if its link could not be resolved."),
]


def pages(by: User, rubric_version: RubricVersion, options: Options) -> Sheet:
    access.require_lead(by, rubric_version.study)
    rubric = rubric_version.rubric
    taken = RoundPage.objects.filter(round__rubric_version__in=rubric_version.wordings())
    taken = taken.exclude(round__kind__in=Round.ASIDE)
    # Even that reviews differ, or agree, tells of them. Pages with none leave `by` blind.
    telling = Q(state__in=[State.DIFFERS, State.SETTLED])
    telling |= Q(left_out__in=RoundPage.LEFT_OUT_BY_ANSWERS)
    seen = access.reveal(by, taken.filter(telling))
    named = [*ABOUT, *columns.answer_columns(rubric), *columns.score_columns(rubric), columns.TEXT]
    return columns.sheet("pages", named, _pages(rubric_version, taken, seen, options), options)


def _pages(
    rubric_version: RubricVersion,
    taken: QuerySet[RoundPage],
    seen: QuerySet[RoundPage],
    options: Options,
) -> Iterator[Row]:
    study, rubric = rubric_version.study, rubric_version.rubric
    ids, reasons = PageIds(study), {reason.pk: str(reason) for reason in study.reasons.all()}
    scorer = Scorer(rubric) if columns.is_scored(rubric) else None
    names = ["pk", "given_id", "url", "site", "title", "source", "decision", "reason", "snapshot"]
    fields = {name: name for name in names} | {
        "term": "term__text",
        "fetched": "outcome",
        "twin": "merged_into",
        "twin_id": "merged_into__given_id",
        "text": columns.text_field(options, "snapshot__text"),
    }
    found = study.pages.order_by("pk").values_list(*fields.values())
    for batch in batches(found.iterator(columns.BATCH), columns.BATCH):
        in_rounds = _in_rounds(taken, seen, [values[0] for values in batch])
        for values in batch:
            page = dict(zip(fields, values, strict=True))
            row: dict[str, Any] = page | in_rounds.get(page["pk"], {})
            if page["decision"] != Page.Decision.INCLUDED or "state" not in row:
                row |= {"state": _screened(page), "reason": reasons.get(page["reason"])}
            if answers := row.get("answers"):
                row |= columns.answer_cells(rubric, answers)
                row |= columns.score_cells(rubric, scorer and scorer(answers))
            twin = page["twin"] and ids(page["twin"], page["twin_id"])
            yield row | {"id": ids(page["pk"], page["given_id"]), "duplicate_of": twin}


def _screened(page: Row) -> str:
    if page["decision"] == Page.Decision.INCLUDED:
        return "ready" if page["snapshot"] else "not saved"
    return "not screened" if page["decision"] == Page.Decision.UNDECIDED else page["decision"]


def _in_rounds(
    taken: QuerySet[RoundPage], seen: QuerySet[RoundPage], pages: list[int]
) -> dict[int, dict[str, Any]]:
    """By page. Earlier answers stand while a second look at them is unfinished."""
    final = dict(seen.filter(page__in=pages).values_list("pk", "consensus__answers"))
    begun = Q(assignments__version__gt=0) | Q(in_sample=False, assignments__reviewer__isnull=False)
    listed = taken.filter(page__in=pages).annotate(
        done=Count("assignments__review", filter=Q(assignments__is_carried=False)),
        begun=Count("assignments", filter=begun & Q(assignments__is_carried=False)),
    )
    found: dict[int, dict[str, Any]] = {}
    fields = ("pk", "page", "round__number", "state", "left_out", "done", "begun")
    for pk, page, number, state, why, done, begun in listed.order_by("pk").values_list(*fields):
        is_telling = state in (State.DIFFERS, State.SETTLED) or why in RoundPage.LEFT_OUT_BY_ANSWERS
        row = found.setdefault(page, {})
        row |= {"round": number, "reviews": done, "reason": None}
        if is_telling and pk not in final:
            row |= {"state": "withheld"}
        elif why == RoundPage.LeftOut.UNFINISHED:
            row |= {"state": "unfinished"}
        elif why:
            row |= {"state": "left out", "reason": why, "answers": None}
        elif state == State.SETTLED:
            row |= {"state": "settled", "answers": final[pk]}
        else:
            working = "in progress" if done or begun else "waiting"
            row["state"] = {State.DIFFERS: "to settle", State.FLAGGED: "flagged"}.get(
                state, working
            )
    return found


def results(by: User, study: Study, options: Options) -> Sheet:
    access.require_lead(by, study)
    return columns.sheet("results", OF_A_RESULT, _results(study), options)


def _results(study: Study) -> Iterator[Row]:
    ids = PageIds(study)
    hits = Hit.objects.filter(search__study=study).order_by("search", "rank", "pk")
    paths = ("search__term__text", "search__engine", "search__language", "search__country", "rank")
    found = hits.values_list("page", "page__given_id", "found_at", "url", *paths)
    for page, given, at, url, *search in found.iterator(columns.BATCH):
        row = {column.name: value for column, value in zip(OF_A_RESULT, search, strict=False)}
        yield row | {"found_on": f"{at:%Y-%m-%d}", "url": url, "id": page and ids(page, given)}
