import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotator.models.rounds import Review
from annotator.services import assignments, rounds, second_looks
from language.messages import Refused
from tests import factories
from tests.factories import answers, make_pages, start_round


@pytest.fixture
def own(client, round_, reviewers):
    client.force_login(reviewers[0])
    return round_.assignments.get(pk=assignments.next_for(by=reviewers[0], round_=round_))


def send(client, name, assignment, given, *, tab="a", version=0, **fields):
    items = {f"item-{key}": answer for key, answer in given.items()}
    data = items | {"tab": tab, "version": version} | fields
    response = client.post(reverse(name, args=[assignment.pk]), data)
    assignment.refresh_from_db()
    return response


def together(*calls):
    barrier = threading.Barrier(len(calls))

    def run(call):
        barrier.wait()
        try:
            return call()
        except Refused as refusal:
            return refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def test_a_plain_form_post_is_a_review_and_leads_to_the_next_page(client, own, rubric):
    response = send(client, "review", own, answers(rubric, 1), note="سطر\r\nآخر", seconds=95)

    assert (own.review.answers, own.review.note) == (answers(rubric, 1), "سطر\nآخر")
    assert (own.seconds, own.blind_review) == (95, own.review)
    following = own.round.assignments.get(reviewer=own.reviewer, state="open")
    assert response.url == reverse("review", args=[following.pk])


def test_a_missing_answer_is_named_and_the_others_are_kept(client, own, rubric):
    response = send(client, "review", own, answers(rubric, 1, currency=""))

    assert list(response.context["form"].errors) == ["item-currency"]
    assert response.text.count(" checked>") == 14
    assert own.review is None


def test_the_same_submission_twice_is_one_review(client, own, rubric):
    for _ in range(2):
        assert send(client, "review", own, answers(rubric)).status_code == 302

    assert own.revisions.count() == 1


def test_a_correction_is_a_new_revision(client, own, rubric):
    send(client, "review", own, answers(rubric))
    send(client, "review", own, answers(rubric, currency="1"), tab="b", version=own.version)

    assert [r.answers["currency"] for r in own.revisions.order_by("revision")] == ["0", "1"]
    with pytest.raises(TypeError, match="never edited"):
        own.review.save()


def test_a_draft_comes_back_in_another_browser(client, own):
    send(client, "review-draft", own, {"currency": "1"}, sequence=1, note="لاحقًا")

    other = Client()
    other.force_login(own.reviewer)
    form = other.get(reverse("review-next", args=[own.round_id]), follow=True).context["form"]
    assert (form["item-currency"].value(), form["note"].value()) == ("1", "لاحقًا")


def test_a_slow_draft_does_not_undo_a_later_save(client, own, rubric):
    send(client, "review", own, answers(rubric), sequence=5)
    send(client, "review-draft", own, {"currency": "1"}, sequence=4)

    assert (own.draft, own.rival_draft) == (None, None)


@pytest.mark.parametrize(("keep", "currency"), [("saved", "0"), ("rival", "1")])
def test_a_stale_tab_shows_the_conflict_and_loses_neither(client, own, rubric, keep, currency):
    send(client, "review", own, answers(rubric, currency="0"), tab="first")

    stale = send(client, "review", own, answers(rubric, currency="1"), tab="second")

    shown = client.get(stale.url).context["conflict"]["answers"]
    assert [(item.key, saved, rival) for item, saved, rival in shown] == [("currency", "0", "1")]
    client.post(reverse("review-version", args=[own.pk]), {"keep": keep})
    own.refresh_from_db()
    assert (own.work.answers["currency"], own.revisions.count()) == (currency, 1)


def test_an_item_hidden_by_its_parent_is_not_applicable(client, db, conditional_rubric):
    study = factories.make_study(rubric=conditional_rubric)
    lead = factories.lead_of(study)
    make_pages(study, 1)
    round_ = start_round(study, [lead], sample_size=0)
    own = round_.assignments.get(pk=assignments.next_for(by=lead, round_=round_))
    client.force_login(lead)

    send(client, "review", own, answers(conditional_rubric, authorship="0", currency=""))

    assert own.review.answers["currency"] == "na"


@pytest.mark.parametrize(
    "passage",
    [
        {"start": 5, "end": 5, "item": "currency"},
        {"start": 0, "end": 10**6, "item": "currency"},
        {"start": 0, "end": 4, "item": "nothing"},
        {"start": "x"},
    ],
)
def test_a_passage_outside_the_page_is_refused(client, own, passage):
    response = send(client, "review-draft", own, {}, sequence=1, highlights=json.dumps([passage]))

    assert (response.status_code, own.draft) == (422, None)
    assert "passage" in response.text


def test_a_skipped_page_comes_back_last(client, own, rubric):
    response = client.post(reverse("review-skip", args=[own.pk]), follow=True)
    other = response.context["assignment"]
    assert other != own

    assert send(client, "review", other, answers(rubric)).url == reverse("review", args=[own.pk])


@pytest.mark.django_db(transaction=True)
def test_reviewers_who_ask_at_the_same_instant_get_different_pages(study):
    team = [factories.make_user(f"Reviewer {n}", study=study) for n in range(8)]
    make_pages(study, 6)
    round_ = start_round(study, team, sample_size=0)

    taken = together(*(lambda r=r: assignments.next_for(by=r, round_=round_) for r in team))

    assert sorted(filter(None, taken)) == sorted(round_.assignments.values_list("pk", flat=True))


@pytest.mark.django_db(transaction=True)
def test_a_submission_that_arrives_twice_at_once_is_one_review(own, rubric):
    copies = [own.round.assignments.get(pk=own.pk) for _ in range(4)]

    together(*(lambda a=a: factories.submit(a, answers(rubric)) for a in copies))

    assert Review.objects.count() == 1


@pytest.mark.django_db(transaction=True)
def test_a_review_is_in_the_dataset_or_refused_when_it_races_the_closing(study, lead, rubric):
    team = [factories.make_user(f"Reviewer {n}", study=study) for n in range(6)]
    make_pages(study, 6)
    round_ = start_round(study, team, sample_size=0)
    held = [assignments.next_for(by=reviewer, round_=round_) for reviewer in team]
    copies = [study.rounds.get().assignments.get(pk=pk) for pk in held]

    version, *outcomes = together(
        lambda: rounds.close_round(by=lead, round_=round_, unsettled="leave out"),
        *(lambda a=a: factories.submit(a, answers(rubric)) for a in copies),
    )

    assert outcomes.count(None) == Review.objects.count() == (version.size if version else 0)


@pytest.mark.django_db(transaction=True)
def test_a_reviewers_tabs_that_ask_at_once_are_given_one_page(study, reviewers):
    make_pages(study, 6)
    round_ = start_round(study, reviewers, sample_size=0)

    taken = together(*[lambda: assignments.next_for(by=reviewers[0], round_=round_)] * 5)

    assert taken == [round_.assignments.get(reviewer=reviewers[0]).pk] * 5


@pytest.mark.django_db(transaction=True)
def test_a_sample_whose_last_reviews_arrive_at_once_is_settled_and_releases_the_rest(study, rubric):
    team = [factories.make_user(f"Reviewer {n}", study=study) for n in range(6)]
    make_pages(study, 5)
    round_ = start_round(study, team, sample_size=3, hold_rest=True)
    sample = round_.assignments.filter(round_page__in_sample=True)

    together(*(lambda a=a: factories.submit(a, answers(rubric)) for a in sample))

    states = sorted(round_.pages.values_list("state", flat=True))
    assert states == ["in review"] * 2 + ["settled"] * 3


@pytest.mark.django_db(transaction=True)
def test_a_second_look_counts_a_correction_that_arrives_with_it(study, lead, reviewers, rubric):
    author, second = reviewers[:2]
    make_pages(study, 15)
    first = start_round(study, [author], sample_size=0)
    factories.review_all(first, author, lambda page: answers(rubric, 0))
    with transaction.atomic():
        round_ = rounds.add_round(lead, first.rubric_version, [second], is_second_look=True)
        for page in first.pages.all():
            second_looks._hand_out(round_, page)

    while pk := assignments.next_for(by=second, round_=round_):
        new = round_.assignments.get(pk=pk)
        carried = new.round_page.assignments.get(is_carried=True)
        together(
            partial(factories.submit, carried, answers(rubric, 1)),
            partial(factories.submit, new, answers(rubric, 0)),
        )

    assert list(round_.pages.values_list("state", flat=True)) == ["differs"] * 15


def test_a_third_tab_does_not_push_out_the_second(client, own):
    for tab, answer in [("a", "1"), ("b", "2"), ("c", "3")]:
        last = send(client, "review-draft", own, {"uncertainty": answer}, tab=tab, sequence=1)

    assert last.status_code == 422
    assert [work.answers["uncertainty"] for work in (own.draft, own.rival_draft)] == ["1", "2"]


def send_in_place(client, assignment, given, blank):
    data = {f"item-{key}": answer for key, answer in given.items()} | {"tab": "a", "version": 0}
    return client.post(
        reverse("review", args=[assignment.pk]), data, headers={"Miyar-In-Place": blank}
    )


def blank_form_of(client, assignment):
    return client.get(reverse("review", args=[assignment.pk])).context["blank_form"]


@pytest.mark.parametrize("has_the_form", [True, False])
def test_the_script_gets_the_next_page_with_its_submission(client, own, rubric, has_the_form):
    blank = blank_form_of(client, own) if has_the_form else ""

    response = send_in_place(client, own, answers(rubric), blank)

    following = response.context["assignment"]
    assert following.pk == assignments.next_for(by=own.reviewer, round_=own.round) != own.pk
    assert response["Content-Location"] == reverse("review", args=[following.pk])
    assert ("<fieldset" not in response.text) == has_the_form
    assert Review.objects.get().assignment == own


def test_a_next_page_that_was_begun_comes_with_its_draft(client, own, rubric):
    send(client, "review-draft", own, {"authorship": "1"})
    assignments.skip(by=own.reviewer, assignment=own)
    while (pk := assignments.next_for(by=own.reviewer, round_=own.round)) != own.pk:
        other = own.round.assignments.get(pk=pk)
        response = send_in_place(client, other, answers(rubric), blank_form_of(client, other))

    assert response["Content-Location"] == reverse("review", args=[own.pk])
    assert response.text.count(" checked>") == 1


def test_a_submission_that_is_refused_names_no_next_page(client, own):
    response = send_in_place(client, own, {"authorship": "1"}, blank_form_of(client, own))

    assert "Content-Location" not in response
    assert response.text.count(" checked>") == 1


def test_an_expired_session_signs_nobody_in(client, own):
    Session.objects.update(expire_date=timezone.now())

    assert client.get(reverse("review", args=[own.pk])).url.startswith(reverse("sign-in"))


@pytest.mark.sqlite_only
@pytest.mark.django_db(transaction=True)
def test_a_review_is_flushed_to_the_disk_before_it_is_acknowledged(
    client, own, rubric, monkeypatch
):
    flushed = []

    def note_flush(file):
        flushed.append((os.fstat(file).st_ino, connection.in_atomic_block, Review.objects.count()))

    monkeypatch.setattr(os, "fsync", note_flush)

    send(client, "review", own, answers(rubric))

    log = Path(f"{connection.settings_dict['NAME']}-wal")
    assert flushed == [(log.stat().st_ino, False, 1)]
    full = 2
    assert connection.cursor().execute("PRAGMA synchronous").fetchone() == (full,)


def test_a_correction_that_was_never_submitted_is_shown_to_both_sides(client, own, lead, rubric):
    def warnings():
        client.force_login(own.reviewer)
        mine = client.get(reverse("my-reviews", args=[own.round_id])).text
        client.force_login(lead)
        led = client.get(reverse("round", args=[own.round_id])).text
        client.force_login(own.reviewer)
        return ["have not submitted" in page for page in (mine, led)]

    send(client, "review", own, answers(rubric, 0))
    send(client, "review-draft", own, answers(rubric, 1), sequence=1)
    assert warnings() == [True, True]

    send(client, "review", own, answers(rubric, 1))
    assert warnings() == [False, False]
