"""A study's rubrics: which are in use, and changing one through a draft and a new version."""

from collections.abc import Callable, Iterable

from django.db import transaction

from annotator import access
from annotator.domain import presets, rubric_rules
from annotator.domain.rubric import Rubric
from annotator.models.accounts import User
from annotator.models.rubric_drafts import RubricDraft
from annotator.models.studies import RubricVersion, Study
from annotator.services import history
from annotator.services.learning import plans
from language.messages import Refused, message

MOST_IN_USE = 10
_DRAFT_IN_THE_WAY = message("Save or discard the draft first, so that nothing in it is lost.")


def draft_of(study: Study) -> Rubric | None:
    return RubricDraft.objects.filter(study=study).values_list("rubric", flat=True).first()


def names_in_use(study: Study) -> list[str]:
    return [version.name for version in study.current_rubrics()]


def being_edited(study: Study, name: str = "") -> str:
    """The name of the rubric that the draft replaces or, with no draft, of the one asked for."""
    replaced = RubricDraft.objects.filter(study=study).values_list("replaces", flat=True).first()
    return replaced or study.rubric_name(name if replaced is None else "")


def working_copy(study: Study, name: str = "") -> Rubric:
    return draft_of(study) or study.current_rubric(study.rubric_name(name)).rubric


@transaction.atomic
def edit(*, by: User, study: Study, change: Callable[[Rubric], Rubric], name: str = "") -> None:
    """The change applies to the draft as it is now, so two leads' edits both survive."""
    _lock(by, study)
    edited = being_edited(study, name)
    if name not in ("", edited):
        raise Refused.because(_DRAFT_IN_THE_WAY)
    _keep_draft(study, change(working_copy(study, name)), edited)


@transaction.atomic
def start_from(*, by: User, study: Study, rubric: Rubric, name: str = "") -> None:
    """Draft a file, a built-in rubric or an earlier version in the place of a rubric in use."""
    _lock(by, study)
    if draft_of(study):
        raise Refused.because(_DRAFT_IN_THE_WAY)
    if _is_in_use(study, rubric):
        raise Refused("This is the rubric that the study already uses.")
    is_known = rubric.name in names_in_use(study)
    _keep_draft(study, rubric, rubric.name if is_known else study.rubric_name(name))


@transaction.atomic
def add(*, by: User, study: Study, rubric: Rubric) -> None:
    """Use a rubric beside the others. One that is not yet sound begins as a draft."""
    _lock(by, study)
    names = names_in_use(study)
    if rubric.name in names:
        raise Refused("The study already uses a rubric called “%(name)s”.", name=rubric.name)
    if len(names) >= MOST_IN_USE:
        raise Refused("A study can use at most %(most)s rubrics at once.", most=MOST_IN_USE)
    if not rubric_rules.problems(rubric):
        _save(by, study, rubric, rubric.name)
    elif draft_of(study):
        raise Refused.because(_DRAFT_IN_THE_WAY)
    else:
        _keep_draft(study, rubric, rubric.name)


@transaction.atomic
def make_main(*, by: User, study: Study, name: str) -> None:
    _lock(by, study)
    _use(study, [study.rubric_name(name), *names_in_use(study)])
    history.record(study, by, message("Made %(name)s the main rubric.", name=name))


@transaction.atomic
def stop_using(*, by: User, study: Study, name: str) -> None:
    """Its rounds, datasets and models stay, and adding it again takes up where it stopped."""
    _lock(by, study)
    name = study.rubric_name(name)
    if not (others := [other for other in names_in_use(study) if other != name]):
        raise Refused("A study needs a rubric. Add another first.")
    _use(study, others)
    history.record(study, by, message("Stopped using the rubric %(name)s.", name=name))


@transaction.atomic
def discard_draft(*, by: User, study: Study) -> None:
    _lock(by, study)
    RubricDraft.objects.filter(study=study).delete()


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
    version = _save(by, study, rubric, being_edited(study))
    RubricDraft.objects.filter(study=study).delete()
    return version


def _save(by: User, study: Study, rubric: Rubric, replaces: str) -> RubricVersion:
    names, version = names_in_use(study), next_version(study, presets.owning_up(rubric))
    version.created_by = by
    version.save()
    _use(study, [*(rubric.name if name == replaces else name for name in names), rubric.name])
    if rubric.name not in names:
        plans.take_in(study, rubric)
    # Reviewers see new words at once. Other scales wait for a new round.
    open_rounds = study.rounds.filter(closed_at=None, rubric_version__in=version.wordings())
    open_rounds.update(rubric_version=version)
    history.record(study, by, message("Saved the rubric as %(version)s.", version=str(version)))
    return version


def _use(study: Study, names: Iterable[str]) -> None:
    study.rubric_names = list(dict.fromkeys(names))
    study.save(update_fields=["rubric_names"])


def _is_in_use(study: Study, rubric: Rubric) -> bool:
    return any(version.rubric == rubric for version in study.current_rubrics())


def _keep_draft(study: Study, rubric: Rubric, replaces: str) -> None:
    rubric_rules.check_size(rubric)
    if _is_in_use(study, rubric):
        RubricDraft.objects.filter(study=study).delete()
    else:
        kept = {"rubric": rubric, "replaces": replaces}
        RubricDraft.objects.update_or_create(study=study, defaults=kept)


def _lock(by: User, study: Study) -> None:
    access.require_lead(by, study)
    study.lock()
