"""Dataset versions, and a study's tables as files."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from annotator import access
from annotator.api.base import PROBLEMS, Id, Name, Problem, Request, gives, one_of, paged
from annotator.models.datasets import DatasetPage, DatasetVersion
from annotator.services.exporting import downloads
from annotator.web.exporting.views import sent

router = Router(tags=["datasets"])

Table: Any = one_of(name for name in downloads.FORMATS if name != "dataset")
Format: Any = one_of(sum(downloads.FORMATS.values(), ()))
BINARY = {"schema": {"type": "string", "format": "binary"}}
A_FILE: dict[str, Any] = {
    "response": {PROBLEMS: Problem},
    "openapi_extra": {"responses": {200: {"description": "The file", "content": {"*/*": BINARY}}}},
}


class Summary(Schema):
    """`classes` counts by label, and `left_out` the reviewed pages that are not in it, by cause."""

    content_hash: str
    cutoff: float | None = Field(alias="cutoff.raw")
    test_size: int
    classes: dict[str, int]
    left_out: dict[str, int]

    @staticmethod
    def resolve_classes(version: DatasetVersion) -> dict[str, int]:
        return {option.key: count for option, count in version.classes}


class VersionOut(Schema):
    """It has no `summary` while you have yet to review one of its pages."""

    id: int
    number: int
    rubric: str = Field(alias="rubric_version.name")
    round_id: int
    size: int
    created_at: datetime
    summary: Summary | None

    @staticmethod
    def resolve_summary(version: Any) -> DatasetVersion | None:
        return None if version.is_withheld else version


class DatasetPageOut(Schema):
    page_id: int
    answers: dict[str, str]
    score: float | None = Field(alias="raw")
    normalized: float | None
    band: str | None
    label: str
    side: DatasetPage.Side

    @staticmethod
    def resolve_band(row: DatasetPage) -> str | None:
        band = row.version.rubric.band(row.raw)
        return band.key if band else None


class Wanted(Schema):
    format: Format = "csv"
    text: bool = Field(True, description="With the pages' texts.")
    names: bool = Field(False, description="With reviewers' names in place of R1, R2 and so on.")

    def choices(self) -> dict[str, Any]:
        return {"format": self.format, "options": downloads.Options(self.text, self.names)}


@router.get("studies/{int:study_id}/datasets", response=gives(list[VersionOut]))
@paged
def list_dataset_versions(request: Request, study_id: int) -> QuerySet[DatasetVersion]:
    study = access.led_study(request.auth, study_id)
    return _versions(request).filter(study=study).order_by("number")


@router.get("datasets/{int:dataset_version_id}", response=gives(VersionOut))
def get_dataset_version(request: Request, dataset_version_id: int) -> DatasetVersion:
    return access.led(request.auth, _versions(request), dataset_version_id)


@router.get("datasets/{int:dataset_version_id}/pages", response=gives(list[DatasetPageOut]))
@paged
def list_dataset_pages(request: Request, dataset_version_id: int) -> access.Listing[DatasetPage]:
    """Pages that you have yet to review are left out. You are no longer blind to those you get."""
    version = access.led(request.auth, _versions(request), dataset_version_id)
    return access.Listing(request.auth, version.pages.order_by("page"), version.pages.all())


@router.get("datasets/{int:dataset_version_id}/download", **A_FILE)
def download_dataset(
    request: Request, dataset_version_id: int, wanted: Query[Wanted]
) -> StreamingHttpResponse:
    """As csv, xlsx, jsonl, or parquet: a zipped folder with splits and a data card."""
    version = access.led(request.auth, _versions(request), dataset_version_id)
    return sent(downloads.dataset(by=request.auth, version=version, **wanted.choices()))


@router.get("studies/{int:study_id}/download", **A_FILE)
def download_table(
    request: Request,
    study_id: int,
    wanted: Query[Wanted],
    what: Table = "reviews",
    rubric: Name = "",
    scales_of_round: Id | None = None,
) -> StreamingHttpResponse:
    """As csv, xlsx or jsonl. Reviews also come as long: a zip for R and SPSS.

    For a rubric's earlier scales, give `scales_of_round`: the id of any round that used them.
    """
    study = access.led_study(request.auth, study_id)
    version = study.rated_rubric(rubric)
    if scales_of_round:
        used = get_object_or_404(study.rounds, pk=scales_of_round).rubric_version
        version = used.wordings().latest("pk")
    return sent(
        downloads.of_study(by=request.auth, rubric_version=version, what=what, **wanted.choices())
    )


def _versions(request: Request) -> QuerySet[DatasetVersion]:
    return access.dataset_versions(request.auth).select_related("rubric_version")
