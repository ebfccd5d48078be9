"""Creating a study, and changing its settings and team."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from annotator import access
from annotator.domain.protocols import DEFAULT, PROTOCOLS, for_rubric
from annotator.domain.rubric import Rubric
from annotator.models.accounts import User
from annotator.models.studies import Member, RubricVersion, Study, Term
from annotator.services import assignments, history
from annotator.services.collection import reasons
from language.messages import Refused, message

PUBLISHED_TERMS = list(PROTOCOLS[DEFAULT].terms)
SETTINGS = [
    "name", "language", "double_coded", "sample_is_share", "reviewers_a_page", "consensus_rule",
]  # fmt: skip


def following(protocol: str, /, **settings: Any) -> Study:
    """An unsaved study with the protocol's settings, less those given."""
    preset = PROTOCOLS[protocol]
    presets = {
        "language": preset.language,
        "double_coded": preset.sample,
        "sample_is_share": preset.sample_is_share,
        "reviewers_a_page": preset.reviewers_a_page,
        "consensus_rule": preset.consensus_rule,
    }
    return Study(protocol=protocol, **presets | settings)


def settings_for(version: RubricVersion) -> Study:
    """The study's own or, for a further rubric that another protocol has, that protocol's."""
    study, protocol = version.study, for_rubric(version.name)
    if protocol and protocol.name != study.protocol and version.name != study.rubric_name():
        return following(protocol.name)
    return study


def create_study(*, by: User, study: Study, terms: Sequence[str], rubric: Rubric) -> Study:
    """Save a new study, led by its creator."""
    access.require_study_creator(by)
    return set_up(lead=by, study=study, terms=terms, rubric=rubric)


@transaction.atomic
def set_up(*, lead: User, study: Study, terms: Sequence[str], rubric: Rubric) -> Study:
    study.rubric_names = [rubric.name]
    study.save()
    Member.objects.create(study=study, user=lead, role=Member.Role.LEAD)
    RubricVersion.objects.create(study=study, name=rubric.name, rubric=rubric, created_by=lead)
    _set_terms(study, terms)
    reasons.add_built_in(study)
    history.record(study, lead, message("Created the study."))
    return study


@transaction.atomic
def update_study(*, by: User, study: Study, terms: Sequence[str]) -> None:
    access.require_lead(by, study)
    study.save(update_fields=SETTINGS)
    _set_terms(study, terms)
    history.record(study, by, message("Changed the study's settings."))


@transaction.atomic
def change_role(*, by: User, member: Member, role: str) -> None:
    access.require_lead(by, member.study)
    if role != Member.Role.LEAD:
        _require_another_lead(member)
    member.role = role
    member.save(update_fields=["role"])
    name = member.user.name
    made_lead = message("Made %(name)s a lead.", name=name)
    made_reviewer = message("Made %(name)s a reviewer.", name=name)
    history.record(member.study, by, made_lead if role == Member.Role.LEAD else made_reviewer)


@transaction.atomic
def remove_member(*, by: User, member: Member) -> None:
    """End someone's access. Their reviews stay, and their unfinished pages go to the others."""
    study = member.study
    access.require_lead(by, study)
    _require_another_lead(member)
    for round_ in study.rounds.filter(reviewers=member.user):
        assignments.release(assignments.locked(round_), member.user)
    study.invitations.filter(created_by=member.user, used_at=None).delete()
    member.delete()
    history.record(study, by, message("Removed %(name)s from the study.", name=member.user.name))


def _require_another_lead(leaving: Member) -> None:
    leads = leaving.study.members.filter(role=Member.Role.LEAD, user__is_active=True)
    if list(leads) == [leaving]:
        raise Refused("A study needs a lead. Make someone else a lead first.")


def _set_terms(study: Study, texts: Sequence[str]) -> None:
    dropped = study.terms.exclude(text__in=texts)
    if searched := dropped.filter(searches__isnull=False).first():
        raise Refused("“%(term)s” has search results, so it must stay.", term=searched.text)
    dropped.delete()
    Term.objects.bulk_create([Term(study=study, text=t) for t in texts], ignore_conflicts=True)
