from datetime import timedelta

import pytest
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from annotator.models.accounts import Invitation, User
from annotator.models.studies import Study
from annotator.services import accounts, studies
from language.messages import Refused
from tests import factories
from tests.factories import PASSWORD

NEWCOMER = {
    "name": "مراجِعة",
    "email": "New@Example.org",
    "password1": PASSWORD,
    "password2": PASSWORD,
}


def link(token):
    return reverse("join", args=[token])


def test_the_first_link_makes_one_admin_and_then_stops_working(client, db):
    earlier, token = accounts.first_admin_token(), accounts.first_admin_token()
    assert client.get(link(earlier)).status_code == 410

    client.post(link(token), NEWCOMER)

    assert User.objects.get().is_admin
    assert client.post(link(token), NEWCOMER | {"email": "b@example.org"}).status_code == 410
    assert accounts.first_admin_token() is None


def test_an_invitation_gives_its_role_and_sign_in_ignores_case(client, study, lead):
    token = accounts.invite(by=lead, study=study, role="reviewer", name="Anyone")
    assert token not in str(list(Invitation.objects.values()))

    client.post(link(token), NEWCOMER)
    client.logout()
    client.post(reverse("sign-in"), {"username": "NEW@example.org", "password": PASSWORD})

    member = study.members.get(user__email="new@example.org")
    assert (member.role, member.user.is_admin) == ("reviewer", False)
    assert client.get(reverse("study", args=[study.pk])).status_code == 200


def test_someone_with_an_account_joins_without_a_second_one(client, study, lead):
    known = factories.make_user("Known")
    token = accounts.invite(by=lead, study=study, role="lead", name="Known")
    assert "has an account" in client.post(link(token), NEWCOMER | {"email": known.email}).text

    client.force_login(known)
    client.post(link(token))

    assert study.members.get(user=known).role == "lead"


def test_a_lead_who_opens_their_own_link_does_not_use_it_up(client, study, lead):
    token = accounts.invite(by=lead, study=study, role="reviewer", name="Anyone")
    client.force_login(lead)

    client.post(link(token))

    assert accounts.find(token)


def test_a_short_password_is_refused_in_arabic(client, db):
    short = NEWCOMER | {"password1": "قصيرة", "password2": "قصيرة"}

    refused = client.post(
        link(accounts.first_admin_token()), short, headers={"Accept-Language": "ar"}
    )

    assert refused.context["form"].errors == {"password2": ["كلمة المرور قصيرة جدًا."]}


def test_an_expired_invitation_is_refused(client, study, lead):
    token = accounts.invite(by=lead, study=study, role="reviewer", name="Anyone")
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))

    assert client.post(link(token), NEWCOMER).status_code == 410


def test_a_password_link_from_the_command_works_once(client, lead, capsys):
    call_command("password", lead.email.upper())
    address = capsys.readouterr().out.strip()
    chosen = {"new_password1": "another long password", "new_password2": "another long password"}

    assert [client.post(address, chosen).status_code for _ in range(2)] == [302, 410]
    lead.refresh_from_db()
    assert lead.check_password("another long password")


def test_removing_a_member_ends_their_access_at_once(client, study, round_, lead, reviewers):
    own = round_.assignments.filter(reviewer=reviewers[0]).first()
    factories.submit(own, factories.answers(round_.rubric))
    client.force_login(reviewers[0])

    studies.remove_member(by=lead, member=study.members.get(user=reviewers[0]))

    assert client.get(reverse("review", args=[own.pk])).status_code == 404
    assert own.revisions.count() == 1


def test_a_study_keeps_a_lead(study, lead):
    with pytest.raises(Refused, match="needs a lead"):
        studies.change_role(by=lead, member=study.members.get(), role="reviewer")

    assert study.members.get().role == "lead"


def test_a_new_study_follows_the_published_protocol(client, admin):
    client.force_login(admin)
    form = client.get(reverse("study-new")).context["form"]

    client.post(
        reverse("study-new"), {f.name: f.value() for f in form if f.value()} | {"name": "S"}
    )

    study = Study.objects.get()
    assert (study.terms.count(), study.double_coded) == (6, 100)
    assert study.current_rubric().name == "quality-15"


def test_signing_up_twice_at_once_is_refused_not_a_crash(db):
    invitation = accounts.find(accounts.first_admin_token())
    person = {"invitation": invitation, "name": "A", "email": "a@example.org", "password": PASSWORD}
    accounts.sign_up(**person)

    with pytest.raises(Refused, match="has been used"):
        accounts.sign_up(**person)
