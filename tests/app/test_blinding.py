import pytest
from django.core.exceptions import PermissionDenied
from django.db.models import F
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from annotator import access
from annotator.domain.review import Highlight
from annotator.models.datasets import DatasetPage, DatasetVersion
from annotator.models.rounds import Comment, Consensus, Review
from annotator.models.runs import RunPrediction
from annotator.models.studies import RubricVersion
from annotator.services import assignments, consensus, rounds, sample_study
from language.messages import Refused
from tests import factories
from tests.app.addresses import addresses, full_study, steady, visit
from tests.factories import answers, make_pages, start_round, submit


def change_every_answer(rubric):
    secret = {"note": "secret", "highlights": [Highlight(0, 9, "currency")]}
    Review.objects.update(answers=answers(rubric, 1), **secret)
    Consensus.objects.update(answers=answers(rubric, 1))
    Comment.objects.update(text="secret")
    DatasetPage.objects.update(answers=answers(rubric, 1), raw=F("raw") + 1, label="high")
    DatasetVersion.objects.update(high=F("high") + 1, low=F("low") - 1)
    RunPrediction.objects.update(predicted="high", confidence=0.99)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("role", "is_admin"), [("reviewer", False), ("lead", True)])
def test_no_address_shows_anything_that_depends_on_a_colleagues_answers(
    client, admin, monkeypatch, role, is_admin
):
    """The viewer owes a review of every page, so no response may change when the answers do."""
    study = full_study(admin)
    rubric = study.current_rubric().rubric
    viewer = factories.make_user("Viewer", study=study, role=role, is_admin=is_admin)
    colleague = factories.make_user("Colleague", study=study)
    RubricVersion.objects.create(study=study, name=rubric.name, number=2, rubric=rubric)
    round_ = start_round(study, [viewer, colleague], sample_size=1000)
    theirs = round_.assignments.filter(reviewer=colleague).first()
    submit(theirs, answers(rubric))
    page = theirs.round_page
    Comment.objects.create(round_page=page, by=admin, text="public")
    own = page.assignments.get(reviewer=viewer)
    urls = {
        address.url
        for rows in (
            {},
            {"round": round_, "round_page": page, "assignment": theirs, "page": page.page},
            {"assignment": own, "snapshot": page.snapshot},
        )
        for address in addresses(**rows)
    }
    client.force_login(viewer)
    # The report bears today's date, which may change between the two walks.
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)

    before = {url: steady(visit(client, "get", url).body) for url in urls}
    change_every_answer(rubric)

    assert not [url for url in urls if steady(visit(client, "get", url).body) != before[url]]
    assert b"item-currency" in before[reverse("review", args=[own.pk])]


def test_the_review_screen_hides_the_rank_and_the_engine(client, admin):
    round_ = sample_study.add(by=admin).rounds.get(number=2)
    client.force_login(admin)

    page = client.get(reverse("review-next", args=[round_.pk]), follow=True)
    shown = steady(page.content).decode().lower()

    assert "item-currency" in shown
    assert not any(word in shown for word in ("google", "bing", "rank"))


def test_queues_are_shuffled_differently_for_each_reviewer(study, reviewers):
    pages = [page.pk for page in make_pages(study, 12)]
    round_ = start_round(study, reviewers[:2], sample_size=12)

    first, second = (
        [a.round_page.page_id for a in round_.assignments.filter(reviewer=r).order_by("position")]
        for r in reviewers[:2]
    )

    assert sorted(first) == pages
    assert len({tuple(first), tuple(second), tuple(pages)}) == 3


def test_agreement_keeps_the_last_blind_revision(client, conflict, reviewers, rubric):
    own = conflict.assignments.get(reviewer=reviewers[0])
    submit(own, answers(rubric, currency="1"))
    client.force_login(reviewers[0])
    client.get(reverse("compare", args=[conflict.pk]))

    submit(own, answers(rubric, authorship="1"))

    assert (own.blind_review.revision, own.review.revision) == (2, 3)


def test_a_reviewer_cannot_compare_before_everyone_has_submitted(round_, reviewers, rubric):
    own = round_.assignments.filter(reviewer=reviewers[0]).first()
    submit(own, answers(rubric))

    with pytest.raises(PermissionDenied):
        access.discussed_page(reviewers[0], own.round_page_id)


def test_a_lead_who_saw_the_answers_is_never_the_third_reviewer(study, lead, reviewers, rubric):
    make_pages(study, 1)
    round_ = start_round(study, reviewers, sample_size=1, consensus_rule="third reviewer")
    for level, assignment in enumerate(round_.assignments.all()):
        submit(assignment, answers(rubric, level))

    access.discussed_page(lead, round_.pages.get().pk)
    assignments.add_reviewer(by=lead, round_=round_, reviewer=lead)

    assert assignments.next_for(by=lead, round_=round_) is None
    [third] = [r for r in reviewers if assignments.next_for(by=r, round_=round_)]
    with pytest.raises(Http404):
        access.discussed_page(third, round_.pages.get().pk)


def test_a_lead_who_looks_while_a_page_is_left_out_loses_its_review(study, lead, reviewers, rubric):
    make_pages(study, 1)
    round_ = start_round(study, [lead, reviewers[0]], sample_size=1)
    page = round_.pages.get()
    submit(page.assignments.get(reviewer=reviewers[0]), answers(rubric))
    consensus.leave_out(by=lead, page=page)
    access.discussed_page(lead, page.pk)
    with pytest.raises(Refused, match="seen"):
        submit(page.assignments.get(reviewer=lead), answers(rubric))

    consensus.send_back(by=lead, page=page)

    assert not page.assignments.filter(reviewer=lead).exists()


def test_whoever_imported_a_pages_answers_cannot_review_it(study, lead, reviewers, rubric):
    known = [(page, answers(rubric)) for page in make_pages(study, 2)]
    factories.import_answers(by=lead, rubric_version=study.current_rubric(), answers=known)
    RubricVersion.objects.create(study=study, name=rubric.name, number=2, rubric=rubric)

    with pytest.raises(Refused, match="still blind"):
        start_round(study, [lead, reviewers[0]], sample_size=2)


def test_a_lead_who_is_still_reviewing_is_not_told_how_many_agree(client, study, lead, reviewers):
    make_pages(study, 2)
    round_ = start_round(study, [lead, reviewers[0]], sample_size=2)
    for level, assignment in enumerate(round_.pages.first().assignments.all()):
        submit(assignment, answers(round_.rubric, level))
    client.force_login(lead)

    shown = client.get(reverse("round", args=[round_.pk])).text

    assert "Fully reviewed" in shown
    assert "To settle" not in shown and "Settle differences" not in shown


def test_looking_where_there_are_no_answers_leaves_a_lead_blind(client, study, lead):
    make_pages(study, 2)
    round_ = start_round(study, [lead], sample_size=0)
    client.force_login(lead)

    client.get(reverse("compare", args=[round_.pages.first().pk]))
    rounds.close_round(by=lead, round_=round_, unsettled="leave out")
    listed = client.get(reverse("round-pages", args=[round_.pk]) + "?state=left+out")

    assert (len(listed.context["page"]), lead.sightings.count()) == (2, 0)


def test_the_dashboard_does_not_spoil_a_possible_third_reviewer(client, study, lead, reviewers):
    make_pages(study, 1)
    round_ = start_round(study, reviewers, sample_size=1, consensus_rule="third reviewer")
    for level, assignment in enumerate(round_.assignments.all()):
        submit(assignment, answers(round_.rubric, level))
    assignments.add_reviewer(by=lead, round_=round_, reviewer=lead)
    client.force_login(lead)

    client.get(reverse("agreement", args=[study.pk]))

    assert assignments.next_for(by=lead, round_=round_)


def test_a_list_unblinds_a_lead_only_to_the_part_that_they_open(client, study, lead, reviewers):
    make_pages(study, 60)
    round_ = start_round(study, reviewers[:1], sample_size=0)
    factories.review_all(round_, reviewers[0], lambda page: answers(round_.rubric))
    client.force_login(lead)

    shown = client.get(reverse("round-pages", args=[round_.pk]), {"state": "settled", "page": 2})

    assert shown.context["page"].paginator.count == 60
    pages = {row.page_id for row in shown.context["page"]}
    assert (len(pages), set(lead.sightings.values_list("page", flat=True))) == (10, pages)


def test_a_round_passes_over_only_the_pages_that_were_seen(study, reviewers):
    by_both, by_one, *_ = make_pages(study, 5)
    for reviewer, page in [(0, by_both), (1, by_both), (0, by_one)]:
        access.reveal_page(reviewers[reviewer], page)

    round_ = start_round(study, reviewers[:2], sample_size=5)

    in_sample = dict(round_.pages.values_list("page", "in_sample"))
    assert (by_both.pk in in_sample, in_sample[by_one.pk], len(in_sample)) == (False, False, 4)
