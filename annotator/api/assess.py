"""Assessing pages: send them, then fetch the result until its job has ended."""

from collections.abc import Sequence
from typing import Literal

from ninja import Field, File, Query, Router, Schema, Status, UploadedFile
from pydantic import ConfigDict

from annotator import access
from annotator.api.base import PROBLEMS, Name, Problem, Request
from annotator.api.studies import JobState
from annotator.locale import said
from annotator.models.verdicts import Batch
from annotator.services.learning import assessments, to_assess, verdicts
from annotator.tables.reader import read_table
from language.messages import Message, Refused

router = Router(tags=["assess"])


class PageIn(Schema):
    """An address to fetch, or a text. With both, the text is assessed. `id` is your own."""

    model_config = ConfigDict(extra="forbid")

    url: str = ""
    text: str = ""
    title: str = Field("", max_length=1000)
    id: str = Field("", max_length=1000)


class PagesIn(Schema):
    """`rubric` names the one whose model is asked. Left empty, it is the study's main rubric."""

    rubric: Name = ""
    pages: list[PageIn] = Field(min_length=1, max_length=to_assess.MOST_PAGES)


class Sent(Schema):
    """`notes` says what was left out of a file."""

    id: int
    pages: int
    notes: list[str]


class Window(Schema):
    sort: Literal["given", "quality"] = "given"
    offset: int = Field(0, ge=0, le=to_assess.MOST_PAGES)
    limit: int = Field(100, ge=1, le=to_assess.MOST_PAGES)


class Result(Schema):
    """`cause` says why the whole job failed. `run` is the model that was asked."""

    id: int
    state: JobState
    cause: str | None
    run: int
    pages: int
    verdicts: list[verdicts.PageVerdict]


@router.post("studies/{int:study_id}/batches", response={202: Sent, PROBLEMS: Problem})
def assess_pages(request: Request, study_id: int, given: PagesIn) -> Status:
    """Send addresses or texts to the study's model in service."""
    study = access.led_study(request.auth, study_id)
    pages = [_read(page) for page in given.pages]
    return _sent(assessments.ask(by=request.auth, study=study, pages=pages, rubric=given.rubric))


@router.post("studies/{int:study_id}/batches/file", response={202: Sent, PROBLEMS: Problem})
def assess_file(
    request: Request, study_id: int, file: File[UploadedFile], rubric: Name = ""
) -> Status:
    """Send a table with a `url` or a `text` column: CSV, TSV, XLSX or JSON Lines."""
    study = access.led_study(request.auth, study_id)
    table = read_table(file, file.name or "")
    pages = to_assess.in_table(table)
    batch = assessments.ask(
        by=request.auth, study=study, pages=pages, name=table.name, rubric=rubric
    )
    return _sent(batch, table.notes)


@router.get("batches/{int:batch_id}", response={200: Result, PROBLEMS: Problem})
def fetch_result(request: Request, batch_id: int, window: Query[Window]) -> Result:
    """Each verdict estimates how well a page meets the rubric, not whether its claims are true."""
    batch = access.led(request.auth, assessments.batches(), batch_id)
    found = verdicts.of_batch(
        request.auth,
        batch,
        by_quality=window.sort == "quality",
        start=window.offset,
        count=window.limit,
    )
    return Result(
        id=batch.pk,
        state=batch.job.state,
        cause=said(batch.job.cause) if batch.job.cause else None,
        run=batch.run_id,
        pages=batch.size,
        verdicts=found,
    )


def _read(page: PageIn) -> to_assess.Given:
    try:
        return to_assess.page(**page.model_dump())
    except Refused as refusal:
        return to_assess.unreadable(page.id, page.title or page.url, refusal)


def _sent(batch: Batch, notes: Sequence[Message] = ()) -> Status:
    return Status(202, Sent(id=batch.pk, pages=batch.size, notes=list(map(said, notes))))
