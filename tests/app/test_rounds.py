from collections import Counter

import pytest
from django.core.exceptions import PermissionDenied
from django.urls import reverse
from msgspec.structs import replace

from annotator.models.datasets import DatasetPage
from annotator.services import accounts, assignments, consensus, practice, rounds, rubrics, studies
from annotator.services.collection import screening
from language.messages import Refused
from tests import factories
from tests.factories import answers, make_pages, review_all, start_round, submit


def states(round_):
    return Counter(round_.pages.values_list("state", flat=True))


def test_the_rest_go_to_one_reviewer_once_the_sample_is_settled(
    round_, conflict, lead, reviewers, rubric
):
    for reviewer in reviewers[:2]:
        review_all(round_, reviewer, lambda page: answers(rubric))
    assert states(round_) == {"differs": 1, "settled": 1, "held": 4}

    consensus.settle(by=lead, page=conflict, choices={"authorship": "1"})
    review_all(round_, reviewers[0], lambda page: answers(rubric))

    assert states(round_) == {"settled": 6}
    assert round_.assignments.count() == 2 * 2 + 4


def test_the_same_seed_draws_the_same_stratified_sample(study, lead, reviewers):
    make_pages(study, 20)
    samples = []
    for seed in (7, 7, 8):
        round_ = start_round(study, reviewers, sample_size=6, seed=seed)
        sample = round_.pages.filter(in_sample=True)
        samples.append(set(sample.values_list("page", flat=True)))
        assert set(Counter(sample.values_list("page__term", flat=True)).values()) == {3}
        rounds.close_round(by=lead, round_=round_, unsettled="leave out")

    assert samples[0] == samples[1] != samples[2]


def test_the_sample_can_be_a_share_typed_in_arabic_digits(client, study, lead, reviewers):
    make_pages(study, 10)
    client.force_login(lead)
    form = {"rubric_version": study.current_rubric().pk, "reviewers": [r.pk for r in reviewers]}
    form |= {"sample": "٣٠٪", "reviewers_a_page": "٣", "seed": 1, "consensus_rule": "majority"}

    client.post(reverse("round-new", args=[study.pk]), form)

    assert study.rounds.get().assignments.exclude(reviewer=None).count() == 3 * 3


def test_a_round_needs_enough_reviewers_and_pages(study, reviewers):
    with pytest.raises(Refused, match="No pages are ready"):
        start_round(study, reviewers, sample_size=2)
    make_pages(study, 2)
    with pytest.raises(Refused, match="at least 2 reviewers"):
        start_round(study, reviewers[:1], sample_size=2)
    assert not study.rounds.exists()


def test_a_reviewer_cannot_close_a_round(round_, reviewers):
    with pytest.raises(PermissionDenied):
        rounds.close_round(by=reviewers[0], round_=round_, unsettled="leave out")


def test_closing_over_unsettled_pages_takes_a_choice(round_, lead, reviewers, rubric):
    submit(round_.assignments.filter(reviewer=reviewers[0]).first(), answers(rubric))
    with pytest.raises(Refused, match="Choose what happens"):
        rounds.close_round(by=lead, round_=round_)

    version = rounds.close_round(by=lead, round_=round_, unsettled="keep lone")

    assert (version.size, states(round_)) == (1, {"settled": 1, "left out": 5})
    assert rounds.ready_for_review(round_.rubric_version).count() == 5
    assert round_.pages.get(state="settled").assignments.count() == 2


def test_a_closed_round_takes_no_review_until_it_is_reopened(round_, lead, reviewers, rubric):
    assignment = round_.assignments.filter(reviewer=reviewers[0]).first()
    rounds.close_round(by=lead, round_=round_, unsettled="leave out")
    with pytest.raises(Refused, match="closed"):
        submit(assignment, answers(rubric))

    rounds.reopen_round(by=lead, round_=round_)
    submit(assignment, answers(rubric))

    assert states(round_) == {"in review": 2, "held": 4}


def test_reopening_leaves_the_pages_that_a_later_round_took(study, round_, lead, reviewers):
    rounds.close_round(by=lead, round_=round_, unsettled="leave out")
    start_round(study, reviewers, sample_size=0)

    rounds.reopen_round(by=lead, round_=round_)

    assert states(round_) == {"left out": 6}
    assert assignments.next_for(by=reviewers[0], round_=round_) is None


def test_a_leavers_pages_go_to_a_newcomer_without_the_draft(
    study, round_, conflict, lead, reviewers
):
    leaver, stayer, newcomer = reviewers
    round_.assignments.filter(reviewer=leaver, state="open").update(draft={"note": "mine"})

    studies.remove_member(by=lead, member=study.members.get(user=leaver))
    assert assignments.untakeable(round_) == 1
    assignments.add_reviewer(by=lead, round_=round_, reviewer=newcomer)

    taken = round_.assignments.get(pk=assignments.next_for(by=newcomer, round_=round_))
    assert taken.draft is None
    assert {a.reviewer for a in taken.round_page.assignments.all()} == {stayer, newcomer}
    assert conflict.assignments.get(reviewer=leaver).review


def test_practice_is_marked_and_never_enters_the_dataset(study, lead, reviewers, rubric):
    known = [(page, answers(rubric, n % 2)) for n, page in enumerate(make_pages(study, 3))]
    version = study.current_rubric()
    imported = factories.import_answers(by=lead, rubric_version=version, answers=known)
    round_ = rounds.start_practice(
        by=lead, rubric_version=version, reviewers=reviewers[:2], size=2, pass_mark=90, seed=1
    )
    review_all(round_, reviewers[0], dict(known).get)
    review_all(round_, reviewers[1], lambda page: answers(rubric, 0.5))

    marks = practice.marks(lead, round_)
    assert (marks[reviewers[0].pk].share, marks[reviewers[0].pk].has_passed) == (1, True)
    assert not marks[reviewers[1].pk].has_passed
    assert list(practice.marks(reviewers[0], round_)) == [reviewers[0].pk]
    with pytest.raises(Refused, match="cannot be changed"):
        submit(round_.assignments.filter(reviewer=reviewers[1]).first(), known[0][1])
    assert rounds.close_round(by=lead, round_=round_) is None
    rounds.close_round(by=lead, round_=imported)
    assert {row.page: row.answers for row in DatasetPage.objects.all()} == dict(known)


def test_importing_the_same_answers_again_adds_nothing(study, lead, rubric):
    page, version = factories.make_page(study), study.current_rubric()
    factories.import_answers(by=lead, rubric_version=version, answers=[(page, answers(rubric))])

    again = factories.import_answers(
        by=lead, rubric_version=version, answers=[(page, answers(rubric))]
    )

    assert again is None
    with pytest.raises(Refused, match="already in a round"):
        factories.import_answers(
            by=lead, rubric_version=version, answers=[(page, answers(rubric, 1))]
        )


def test_practice_prefers_pages_that_are_new_to_its_reviewers(study, lead, reviewers, rubric):
    make_pages(study, 8)
    for reviewer, size in [(reviewers[0], 6), (reviewers[1], 2)]:
        last = factories.start_round(study, [reviewer], sample_size=0, size=size)
        review_all(last, reviewer, lambda page: answers(rubric))

    round_ = rounds.start_practice(
        by=lead,
        rubric_version=last.rubric_version,
        reviewers=reviewers[:1],
        size=2,
        pass_mark=90,
        seed=1,
    )

    assert {row.page for row in round_.pages.all()} == {row.page for row in last.pages.all()}


def test_practice_passes_over_a_page_that_was_excluded_after_its_review(
    study, lead, reviewers, rubric
):
    kept, gone = make_pages(study, 2)
    version, given = study.current_rubric(), [(page, answers(rubric)) for page in (kept, gone)]
    rounds.close_round(
        by=lead, round_=factories.import_answers(by=lead, rubric_version=version, answers=given)
    )
    study.pages.filter(pk=gone.pk).update(decision="duplicate", merged_into=kept)

    practised = rounds.start_practice(
        by=lead, rubric_version=version, reviewers=reviewers, size=2, pass_mark=80, seed=1
    )

    assert [row.page for row in practised.pages.all()] == [kept]
    # Nor does practice, from which no page can be left out, stand in the way of screening.
    screening.decide(
        by=lead,
        study=study,
        chosen=study.pages.filter(pk=kept.pk),
        verdict=screening.Verdict("undecided"),
    )
    assert study.pages.get(pk=kept.pk).decision == "undecided"


def test_a_reopened_round_has_the_latest_wording(round_, study, lead):
    rounds.close_round(by=lead, round_=round_, unsettled="leave out")
    rubrics.edit(by=lead, study=study, change=lambda old: replace(old, title={"en": "Reworded"}))
    reworded = rubrics.save_draft(by=lead, study=study)

    rounds.reopen_round(by=lead, round_=round_)

    assert study.rounds.get().rubric_version == reworded


def test_reopening_frees_the_pages_of_an_account_deactivated_meanwhile(
    round_, lead, reviewers, admin
):
    rounds.close_round(by=lead, round_=round_, unsettled="leave out")
    accounts.deactivate(by=admin, user=reviewers[0])

    rounds.reopen_round(by=lead, round_=round_)

    assert assignments.untakeable(round_) == 2


def test_an_untitled_page_goes_by_its_address_in_letters(study):
    page = factories.make_page(study, title="", url="https://site.example/%D8%B6%D8%BA%D8%B7")

    assert str(page) == "https://site.example/ضغط"
