"""How well reviewers agree."""

from typing import Any

from ninja import Field, Query, Router, Schema

from annotator.api.base import Estimate, Id, Name, Request, Said, gives
from annotator.models.rounds import Round
from annotator.web.agreement.scope import Scope

router = Router(tags=["agreement"])


class Narrowing(Schema):
    """Without either, every round of the rubric that was used last."""

    rubric: Name = ""
    round: Id | None = Field(None, description="Its `id`, not its number.")


class Measured(Schema):
    """`recommended` names the statistic to report."""

    pages: int
    reviewers: int
    recommended: str
    statistics: dict[str, Estimate]
    remark: Said | None


class AgreementOut(Schema):
    """With `has_imported`, some reviews came from a file, and may not have been blind."""

    rubric: str
    pages: int
    has_imported: bool
    items: dict[str, Measured]
    score: Measured | None
    label: Measured | None


@router.get("studies/{int:study_id}/agreement", response=gives(AgreementOut))
def get_agreement(request: Request, study_id: int, narrowing: Query[Narrowing]) -> dict[str, Any]:
    """From blind reviews. Pages that you have yet to review are left out."""
    scope: Any = Scope(request, study_id)  # type: ignore[arg-type]
    if narrowing.rubric and scope.study.rubric_name(narrowing.rubric) != scope.version.name:
        scope.version = scope.study.current_rubric(narrowing.rubric)
    found = scope.everyone
    imported = {round_.pk for round_ in scope.rounds if round_.kind == Round.Kind.IMPORTED}
    return {
        "rubric": scope.version.name,
        "pages": found.pages,
        "has_imported": any(each.round_id in imported for each in found.seen),
        "items": {item.key: measured for item, measured in found.items} if found.pages else {},
        "score": found.overall.total if found.pages and found.is_scored else None,
        "label": found.overall.label if found.pages else None,
    }
