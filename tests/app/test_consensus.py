import pytest
from django.urls import reverse
from msgspec.structs import replace

from annotator import access
from annotator.domain.consensus import beyond_dispute
from annotator.domain.rubric import Condition
from annotator.services import assignments, consensus, reviews, rounds
from annotator.services.collection import snapshots
from language.messages import Refused
from tests.factories import answers, import_answers, make_page, review_all, start_round, submit


def reviewed(study, team, rule, risks, a_page=2):
    """One page, whose reviewers give these answers to one item as it reaches them."""
    make_page(study)
    round_ = start_round(study, team, sample_size=1, consensus_rule=rule, reviewers_a_page=a_page)
    given = iter(risks)
    for reviewer in team * 2:
        review_all(round_, reviewer, lambda _: answers(round_.rubric, treatment_risks=next(given)))
    return round_.pages.get()


def test_a_reset_keeps_what_was_agreed_and_opens_the_conflict(client, conflict, lead):
    consensus.settle(by=lead, page=conflict, choices={"authorship": "1"})
    assert conflict.consensus.answers == answers(conflict.round.rubric, authorship="1")

    consensus.reset(by=lead, page=conflict)

    client.force_login(lead)
    shown = client.get(reverse("compare", args=[conflict.pk])).context
    assert [(q.item.key, q.answer) for q, _ in shown["differences"]] == [("authorship", "")]
    assert (len(shown["agreed"]), shown["round_page"].state) == (14, "differs")
    assert conflict.settlements.count() == 1


def test_a_stale_screen_does_not_replace_a_settlement_unawares(client, conflict, lead):
    address = reverse("compare", args=[conflict.pk])
    client.force_login(lead)
    assert client.post(address, {"seen": 0, "item-authorship": "1"}).status_code == 302
    assert client.post(address, {"seen": 0, "item-authorship": "1"}).status_code == 302

    told = client.post(address, {"seen": 0, "item-authorship": "0"}).text

    conflict.refresh_from_db()
    assert "settled this page differently" in told
    assert told.count("<ins>") == 1 and "<ins>Yes</ins>" in told and "<details open>" in told
    assert conflict.consensus.answers["authorship"] == "1"
    assert f'name="seen" value="{conflict.consensus_id}"' in told
    client.post(address, {"seen": conflict.consensus_id, "item-authorship": "0"})
    conflict.refresh_from_db()
    assert conflict.consensus.answers["authorship"] == "0"


def test_a_refused_choice_is_not_shown_as_settled(client, conflict, lead):
    consensus.leave_out(by=lead, page=conflict)
    client.force_login(lead)

    told = client.post(reverse("compare", args=[conflict.pk]), {"item-authorship": "1"}).text

    assert "has been left out" in told and "Settled answer" not in told


def test_settling_needs_an_answer_for_every_difference(conflict, lead):
    with pytest.raises(Refused, match="Choose an answer"):
        consensus.settle(by=lead, page=conflict, choices={})


def test_a_correction_that_ends_the_difference_settles_the_page(conflict, reviewers, rubric):
    submit(conflict.assignments.get(reviewer=reviewers[1]), answers(rubric))

    conflict.refresh_from_db()
    assert conflict.consensus.how == "agreed"


def test_a_correction_does_not_overturn_the_lead(conflict, lead, reviewers, rubric):
    consensus.settle(by=lead, page=conflict, choices={"authorship": "1"})

    submit(conflict.assignments.get(reviewer=reviewers[1]), answers(rubric))

    conflict.refresh_from_db()
    assert conflict.consensus.answers["authorship"] == "1"


@pytest.mark.parametrize(
    ("rule", "a_page", "risks", "state", "settled"),
    [
        ("discussion", 3, "225", "differs", None),
        ("majority", 3, "252", "settled", "2"),
        ("majority", 3, "235", "differs", None),
        ("majority", 2, "25", "differs", None),
        ("third reviewer", 2, "44", "settled", "4"),
        ("third reviewer", 2, "255", "settled", "5"),
        ("third reviewer", 2, "253", "differs", None),
        ("unanimous", 2, "33", "settled", "3"),
        ("unanimous", 2, "34", "left out", None),
    ],
)
def test_each_rule_decides_a_page(study, reviewers, rule, a_page, risks, state, settled):
    page = reviewed(study, reviewers, rule, risks, a_page)

    assert page.state == state
    assert (page.consensus and page.consensus.answers["treatment_risks"]) == settled
    assert page.assignments.count() == len(risks)


def test_a_flagged_page_is_sent_back_or_left_out(round_, lead, reviewers):
    own = round_.assignments.get(pk=assignments.next_for(by=reviewers[0], round_=round_))
    page = own.round_page
    reviews.flag(by=reviewers[0], assignment=own, reason="broken", note="No text")
    assert page.state == "flagged"
    assert assignments.next_for(by=reviewers[0], round_=round_) != own.pk

    consensus.send_back(by=lead, page=page)
    assert assignments.next_for(by=reviewers[0], round_=round_) == own.pk

    consensus.leave_out(by=lead, page=page)
    assert not assignments.to_do(page.round).filter(round_page=page).exists()


def test_leaving_out_a_settled_page_can_be_undone(conflict, lead):
    consensus.settle(by=lead, page=conflict, choices={"authorship": "1"})
    consensus.leave_out(by=lead, page=conflict)

    consensus.send_back(by=lead, page=conflict)

    conflict.refresh_from_db()
    assert (conflict.state, conflict.consensus.answers["authorship"]) == ("settled", "1")


def test_reviewers_and_the_lead_share_a_thread(client, conflict, lead, reviewers):
    client.force_login(reviewers[0])
    client.post(reverse("compare-comment", args=[conflict.pk]), {"text": "<b>الكاتب</b> مذكور"})

    client.force_login(lead)
    assert (
        "&lt;b&gt;الكاتب&lt;/b&gt; مذكور" in client.get(reverse("compare", args=[conflict.pk])).text
    )


def test_only_a_blind_correction_makes_a_page_unanimous(study, reviewers, rubric):
    page = reviewed(study, reviewers, "unanimous", "34")
    slip = page.assignments.get(review__answers__treatment_risks="4")

    submit(slip, answers(rubric, treatment_risks="3"))
    page.refresh_from_db()
    assert page.state == "settled"

    submit(slip, answers(rubric, treatment_risks="4"))
    access.discussed_page(slip.reviewer, page.pk)
    submit(slip, answers(rubric, treatment_risks="3"))
    page.refresh_from_db()
    assert page.state == "left out"


def test_the_lead_settles_a_page_whose_tie_break_nobody_took(study, lead, reviewers, rubric):
    make_page(study)
    round_ = start_round(study, reviewers, sample_size=1, consensus_rule="third reviewer")
    for given, assignment in zip("01", round_.assignments.all(), strict=True):
        submit(assignment, answers(rubric, currency=given))

    consensus.settle(by=lead, page=round_.pages.get(), choices={"currency": "1"})

    assert (round_.pages.get().state, round_.assignments.count()) == ("settled", 2)


def test_an_item_that_the_leads_choice_could_reveal_is_open_to_settle(rubric):
    child = replace(rubric.items[-1], shown_if=Condition("treatment_risks", ["2"]))
    rubric = replace(rubric, items=[*rubric.items[:-1], child])
    given = [rubric.complete(answers(rubric, treatment_risks=risks)) for risks in "13"]

    undisputed = beyond_dispute(rubric, given)

    assert set(given[0]) - set(undisputed) == {"treatment_risks", child.key}


def test_a_held_page_that_is_sent_back_is_held_again(round_, lead):
    page = round_.pages.filter(state="held").first()
    consensus.leave_out(by=lead, page=page)

    consensus.send_back(by=lead, page=page)

    assert round_.pages.get(pk=page.pk).state == "held"


def test_a_broken_page_with_a_new_snapshot_is_ready_again(round_, lead):
    row = round_.pages.first()
    page, ready = row.page, rounds.ready_for_review(round_.rubric_version)
    consensus.leave_out(by=lead, page=row)
    assert not snapshots.is_frozen(page) and not ready.exists()

    page.snapshot = page.snapshots.create(text="النص كاملًا")
    page.save()

    assert list(ready) == [page]
    with pytest.raises(Refused, match="new snapshot"):
        consensus.send_back(by=lead, page=row)


def test_a_correction_made_while_a_page_was_left_out_counts_once_it_is_back(study, lead, reviewers):
    page = reviewed(study, reviewers, "discussion", "2", a_page=1)
    consensus.leave_out(by=lead, page=page)
    submit(page.assignments.get(), answers(page.round.rubric, treatment_risks="5"))

    consensus.send_back(by=lead, page=page)

    assert page.round.pages.get().consensus.answers["treatment_risks"] == "5"


def test_settling_again_keeps_what_the_lead_chose_before(conflict, lead, reviewers, rubric):
    consensus.settle(by=lead, page=conflict, choices={"authorship": "1"})
    submit(conflict.assignments.get(reviewer=reviewers[1]), answers(rubric, currency="1"))

    consensus.settle(by=lead, page=conflict, choices={"currency": "1"})

    assert conflict.consensus.answers == answers(rubric, authorship="1", currency="1")


def test_the_lead_settles_a_page_on_which_those_who_remain_agree(
    client, study, lead, reviewers, rubric
):
    make_page(study)
    round_ = start_round(study, reviewers, sample_size=1, reviewers_a_page=3)
    for reviewer in reviewers[:2]:
        review_all(round_, reviewer, lambda _: answers(rubric))
    assignments.remove_reviewer(by=lead, round_=round_, reviewer=reviewers[2])
    client.force_login(lead)
    address = reverse("compare", args=[round_.pages.get().pk])

    assert "Settle and go on" in client.get(address).text
    client.post(address)

    assert round_.pages.get().consensus.answers == answers(rubric)
    assert "Settle and go on" not in client.get(address).text


def test_a_reset_brings_back_imported_final_answers(study, lead, rubric):
    given = [(make_page(study), answers(rubric))]
    round_ = import_answers(by=lead, rubric_version=study.current_rubric(), answers=given)
    page = round_.pages.get()
    consensus.settle(by=lead, page=page, choices={"currency": "1"})

    consensus.reset(by=lead, page=page)

    assert round_.pages.get().consensus.answers == answers(rubric)
