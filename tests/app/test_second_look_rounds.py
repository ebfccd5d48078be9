"""A second look's life as a round. Which pages a model sends to one is tested with the runs."""

from functools import partial

import pytest

from annotator.models.pages import Page
from annotator.services import assignments, consensus, rounds, second_looks
from language.messages import Refused
from tests.factories import answers, make_page, review_all, start_round


@pytest.fixture
def settled(study, lead, reviewers, rubric):
    make_page(study)
    first = start_round(study, reviewers[:1], sample_size=0)
    review_all(first, reviewers[0], lambda _: answers(rubric))
    rounds.close_round(by=lead, round_=first)
    return first.pages.get()


def look_again(lead, reviewer, settled):
    round_ = rounds.add_round(lead, settled.round.rubric_version, [reviewer], is_second_look=True)
    second_looks._hand_out(round_, settled)
    return round_


@pytest.mark.parametrize("choice", ["leave out", "keep lone"])
def test_a_page_that_nobody_looked_at_is_unfinished_and_comes_back(
    settled, lead, reviewers, choice
):
    round_ = look_again(lead, reviewers[1], settled)

    rounds.close_round(by=lead, round_=round_, unsettled=choice)
    assert round_.pages.get().left_out == "unfinished"

    rounds.reopen_round(by=lead, round_=round_)
    assert assignments.next_for(by=reviewers[1], round_=round_)


@pytest.mark.parametrize("since", ["sent again", "excluded"])
def test_reopening_leaves_a_page_that_has_moved_on(settled, lead, reviewers, since):
    round_ = look_again(lead, reviewers[1], settled)
    rounds.close_round(by=lead, round_=round_, unsettled="leave out")
    if since == "sent again":
        look_again(lead, reviewers[2], settled)
    else:
        Page.objects.update(decision="undecided")

    rounds.reopen_round(by=lead, round_=round_)

    assert round_.pages.get().left_out == "unfinished"


def test_a_result_that_a_second_look_replaced_is_changed_there(settled, lead, reviewers, rubric):
    round_ = look_again(lead, reviewers[1], settled)
    review_all(round_, reviewers[1], lambda _: answers(rubric))
    rounds.close_round(by=lead, round_=round_)
    rounds.reopen_round(by=lead, round_=settled.round)

    settle = partial(consensus.settle, choices=answers(rubric, 1))
    for change in (settle, consensus.reset, consensus.leave_out):
        with pytest.raises(Refused, match="second look in round 2"):
            change(by=lead, page=settled)

    rounds.reopen_round(by=lead, round_=round_)
    consensus.leave_out(by=lead, page=round_.pages.get())
    assert not rounds.settled_by(round_.rubric_version).exists()


def test_an_unfinished_second_look_leaves_the_page_to_its_first_round(settled, lead, reviewers):
    round_ = look_again(lead, reviewers[1], settled)
    rounds.close_round(by=lead, round_=round_, unsettled="leave out")
    rounds.reopen_round(by=lead, round_=settled.round)

    consensus.leave_out(by=lead, page=settled)

    assert not rounds.settled_by(round_.rubric_version).exists()
