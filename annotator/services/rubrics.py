"""Changing a study's rubric: edits gather in a draft, and saving it adds a version."""

from collections.abc import Callable

from django.db import transaction

from annotator import access
from annotator.domain import rubric_rules
from annotator.domain.rubric import Rubric
from annotator.models.accounts import User
from annotator.models.rubric_drafts import RubricDraft
from annotator.models.studies import RubricVersion, Study
from annotator.services import history
from language.messages import Refused, message


def draft_of(study: Study) -> Rubric | None:
    return RubricDraft.objects.filter(study=study).values_list("rubric", flat=True).first()


def working_copy(study: Study) -> Rubric:
    return draft_of(study) or study.current_rubric().rubric


@transaction.atomic
def edit(*, by: User, study: Study, change: Callable[[Rubric], Rubric]) -> None:
    """The change applies to the draft as it is now, so two leads' edits both survive."""
    _lock(by, study)
    rubric = change(working_copy(study))
    rubric_rules.check_size(rubric)
    if rubric == study.current_rubric().rubric:
        RubricDraft.objects.filter(study=study).delete()
    else:
        RubricDraft.objects.update_or_create(study=study, defaults={"rubric": rubric})


def start_from(*, by: User, study: Study, rubric: Rubric) -> None:
    """Make the draft from a file, a built-in rubric or an earlier version."""

    def take_its_place(_working: Rubric) -> Rubric:
        if draft_of(study):
            raise Refused("Save or discard the draft first, so that nothing in it is lost.")
        if rubric == study.current_rubric().rubric:
            raise Refused("This is the rubric that the study already uses.")
        return rubric

    edit(by=by, study=study, change=take_its_place)


def discard_draft(*, by: User, study: Study) -> None:
    edit(by=by, study=study, change=lambda _working: study.current_rubric().rubric)


def next_version(study: Study, rubric: Rubric) -> RubricVersion:
    """Unsaved: the next wording of the version with these scales, or else the next number."""
    known = list(study.rubric_versions.filter(name=rubric.name).order_by("-number", "-wording"))
    alike = next((v for v in known if rubric_rules.same_scales(v.rubric, rubric)), None)
    number = alike.number if alike else known[0].number + 1 if known else 1
    wording = alike.wording + 1 if alike else 1
    return RubricVersion(
        study=study, name=rubric.name, number=number, wording=wording, rubric=rubric
    )


@transaction.atomic
def save_draft(*, by: User, study: Study) -> RubricVersion:
    _lock(by, study)
    if (rubric := draft_of(study)) is None:
        raise Refused("There are no changes to save.")
    rubric_rules.check(rubric)
    version = next_version(study, rubric)
    version.created_by = by
    version.save()
    # Reviewers see new words at once. Other scales wait for a new round.
    open_rounds = study.rounds.filter(closed_at=None, rubric_version__in=version.wordings())
    open_rounds.update(rubric_version=version)
    RubricDraft.objects.filter(study=study).delete()
    history.record(study, by, message("Saved the rubric as %(version)s.", version=str(version)))
    return version


def _lock(by: User, study: Study) -> None:
    access.require_lead(by, study)
    study.lock()
