from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotator.models.accounts import Invitation, User
from annotator.models.jobs import Job, Queue, Worker
from annotator.services import accounts, attempts, jobs, studies, workers
from language.messages import Refused, message
from tests import factories


@pytest.fixture
def as_admin(admin):
    client = Client()
    client.force_login(admin)
    return client


def enqueue(study, queue):
    return jobs.enqueue(by=None, study=study, kind="test", title=message("Test"), queue=queue)


def test_the_admin_sees_workers_queues_and_why_jobs_failed(as_admin, study):
    def refuse(attempt):
        raise Refused("No model named %(name)s.", name="<x>")

    attempts.run(enqueue(study, Queue.TRAIN).pk, {"test": refuse})
    enqueue(study, Queue.CRAWL)
    workers.report(name="big:1", queues=["train", "gpu"])
    workers.report(name="gone:2", queues=["crawl"])
    Worker.objects.filter(name="big:1").update(gpus=["Some GPU, 81559 MiB"])
    Worker.objects.filter(name="gone:2").update(seen_at=timezone.now() - timedelta(hours=1))

    page = as_admin.get(reverse("server"))

    for shown in ("No model named &lt;x&gt;.", "Some GPU, 81559 MiB", "Silent since"):
        assert shown in page.text
    queues = [(q.name, q.workers, q.waiting, q.lacks_worker) for q in page.context["queues"]]
    assert queues == [
        ("crawl", 0, 1, True),
        ("train", 1, 0, False),
        ("gpu", 1, 0, False),
        ("assess", 0, 0, True),
    ]


def test_disk_use_adds_up_the_stored_files(as_admin, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    (tmp_path / "inner").mkdir()
    for name in ("one", "inner/two"):
        (tmp_path / name).write_bytes(bytes(1500))

    shown = as_admin.get(reverse("server") + "?disk").context

    assert shown["files"] == 3000
    assert shown["database"] > 100_000


def test_the_health_address_needs_no_account(client, db):
    assert client.get(reverse("health")).json() == {"status": "ok"}


def test_a_job_of_an_unknown_kind_fails_with_that_cause(study):
    attempts.run(enqueue(study, Queue.TRAIN).pk, {})

    assert "KeyError: 'test'" in str(Job.objects.get(state="failed").cause)


def test_deactivating_ends_every_way_in_and_keeps_the_reviews(client, as_admin, study, reviewers):
    leaver = reviewers[0]
    study.members.filter(user=leaver).update(role="lead")
    factories.make_pages(study, 2)
    round_ = factories.start_round(study, reviewers[:2], sample_size=2)
    done = round_.assignments.filter(reviewer=leaver).first()
    factories.submit(done, factories.answers(round_.rubric))
    client.force_login(leaver)
    token = accounts.create_token(by=leaver, name="Script")
    accounts.new_password_token(user=leaver)
    accounts.invite(by=leaver, study=study, role="lead", name="Themselves")

    as_admin.post(reverse("person-deactivate", args=[leaver.pk]))

    assert (accounts.owner_of(token), accounts.usable().count()) == (None, 0)
    assert done.revisions.count() == round_.assignments.filter(reviewer=None).count() == 1

    link = as_admin.post(reverse("person-reactivate", args=[leaver.pk])).context["link"]

    assert "/sign-in/" in client.get(reverse("home")).url
    assert accounts.owner_of(token) is None
    chosen = dict.fromkeys(["new_password1", "new_password2"], factories.PASSWORD)
    client.post(link, chosen)
    assert client.get(reverse("study", args=[study.pk])).status_code == 200


def test_an_account_that_never_was_anyones_cannot_be_activated(as_admin):
    simulated = User.objects.create(name="Simulated", email="s@sample.invalid", is_active=False)

    assert as_admin.post(reverse("person-reactivate", args=[simulated.pk])).status_code == 404
    assert "Simulated" not in as_admin.get(reverse("people")).text


def test_there_is_always_an_admin(admin, lead):
    accounts.set_admin(by=admin, user=lead, is_admin=True)
    lead.refresh_from_db()
    with pytest.raises(Refused, match="another admin"):
        accounts.deactivate(by=admin, user=admin)

    accounts.set_admin(by=lead, user=admin, is_admin=False)

    # The first one's request was already under way.
    with pytest.raises(Refused, match="another admin"):
        accounts.deactivate(by=admin, user=lead)


def test_a_study_keeps_a_lead_who_can_sign_in(admin, study, lead):
    accounts.deactivate(by=admin, user=factories.make_user("Leaver", study=study, role="lead"))

    with pytest.raises(Refused, match="needs a lead"):
        studies.remove_member(by=lead, member=study.members.get(user=lead))

    reviewer = factories.make_user("Reviewer", study=study)
    accounts.deactivate(by=admin, user=lead)
    studies.remove_member(by=admin, member=study.members.get(user=reviewer))
    assert not reviewer.memberships.exists()


def test_nobody_keeps_a_link_as_a_way_back_to_a_role(client, admin, study, lead):
    second = factories.make_user("Second admin", is_admin=True)
    client.force_login(second)
    client.post(reverse("password-link", args=[admin.pk]))
    for maker in (second, lead):
        accounts.invite(by=maker, study=study, role="lead", name="Themselves")
    assert accounts.usable().count() == 3

    accounts.set_admin(by=admin, user=second, is_admin=False)
    assert [link.created_by for link in accounts.usable()] == [lead]
    study.members.filter(user=lead).update(role="reviewer")
    assert not accounts.usable().exists()


def test_a_password_link_expires(client, lead):
    link = reverse("join", args=[accounts.new_password_token(user=lead)])
    assert Invitation.objects.get().expires_at <= timezone.now() + timedelta(days=1)
    Invitation.objects.update(expires_at=timezone.now())

    chosen = dict.fromkeys(["new_password1", "new_password2"], "another long password")

    assert client.post(link, chosen).status_code == 410


def test_a_removed_members_token_no_longer_opens_the_study(client, study, lead):
    second = factories.make_user("Second lead", study=study, role="lead")
    headers = {"Authorization": f"Bearer {accounts.create_token(by=second, name='Script')}"}

    def assess():
        pages = {"pages": [{"text": "ضغط الدم " * 50}]}
        address = f"/api/v1/studies/{study.pk}/batches"
        return client.post(address, pages, "application/json", headers=headers).status_code

    assert assess() == 422  # The study has no model yet.

    studies.remove_member(by=lead, member=study.members.get(user=second))

    assert assess() == 404


@pytest.mark.parametrize("name", ["password-link", "person-reactivate"])
def test_coming_back_to_a_shown_link_makes_no_new_one(as_admin, lead, name):
    assert as_admin.get(reverse(name, args=[lead.pk])).url == reverse("people")
    assert not Invitation.objects.exists()


def test_a_deactivated_account_is_called_so_wherever_it_is_met(client, admin, study, lead):
    leaver = factories.make_user("Leaver", study=study)
    accounts.deactivate(by=admin, user=leaver)
    link = reverse("join", args=[accounts.invite(by=lead, study=study, role="lead", name="Again")])

    assert "is deactivated" in client.post(link, {"email": leaver.email}).text
    with pytest.raises(CommandError, match="is deactivated"):
        call_command("password", leaver.email)
    client.force_login(lead)
    assert "Deactivated" in client.get(reverse("team", args=[study.pk])).text
