import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotator import access
from annotator.models.rounds import Sighting
from annotator.services import agreement, rounds
from annotator.services.collection import reasons, screening
from tests import factories as make

pytestmark = pytest.mark.django_db
PAGES = ["agreement", "agreement-item", "agreement-pairs", "agreement-reviewers", "agreement-table"]


class Team:
    def __init__(self, pages=6, names=("Huda", "Omar"), lead_reviews=False, **settings):
        self.study = make.make_study()
        self.lead, self.rubric = make.lead_of(self.study), self.study.current_rubric().rubric
        self.people = [make.make_user(name, study=self.study) for name in names]
        self.pages = make.make_pages(self.study, pages)
        reviewers = [*self.people, self.lead] if lead_reviews else self.people
        self.round = make.start_round(self.study, reviewers, sample_size=pages, **settings)

    def review(self, person, **changed):
        """Pages alternate between the worst and the best answers."""
        make.review_all(
            self.round,
            person,
            lambda page: make.answers(self.rubric, self.pages.index(page) % 2, **changed),
        )

    def differ_on_currency(self):
        self.review(self.people[0])
        self.review(self.people[1], currency="1")
        return self

    def selection(self):
        return agreement.select(by=self.lead, rubric_version=self.study.current_rubric())

    def get(self, client, name, *arguments, **query):
        client.force_login(self.lead)
        return client.get(reverse(name, args=[self.study.pk, *arguments]), query)


def test_the_weakest_item_leads_to_its_confusion_table_and_the_pages_behind_a_cell(client):
    team = Team().differ_on_currency()

    weakest, found = team.get(client, "agreement").context["selection"].weakest
    cell = team.get(client, "agreement-item", item="currency", row="0", column="1").context

    assert (weakest.key, found.estimate.value) == ("currency", 0)
    assert [[c["count"] for c in cells] for _, cells in cell["grid"]] == [[0, 3], [0, 3]]
    assert {row[0].page for row in cell["behind"]} == set(team.pages[::2])
    assert {row[1:3] for row in cell["behind"]} == {("Huda", "Omar")}


def test_a_correction_made_after_seeing_a_colleagues_answers_does_not_count():
    team = Team().differ_on_currency()
    omar = team.people[1]

    for assignment in team.round.assignments.filter(reviewer=omar):
        page = access.discussed_page(omar, assignment.round_page_id).page
        make.submit(assignment, make.answers(team.rubric, team.pages.index(page) % 2))

    assert team.selection().weakest[0].key == "currency"


def test_a_lead_sees_nothing_of_pages_they_have_yet_to_review(client):
    team = Team(lead_reviews=True, reviewers_a_page=3).differ_on_currency()

    response = team.get(client, "agreement")

    assert response.context["selection"].seen == []
    assert "stay blind" in response.text
    assert not Sighting.objects.exists()


def test_a_page_with_one_review_so_far_stays_unseen(client):
    team = Team()
    team.review(team.people[0])

    assert all(team.get(client, name).status_code == 200 for name in PAGES)
    assert "Time per page" in team.get(client, "agreement-reviewers").text
    assert not Sighting.objects.exists()


def test_pages_dropped_for_a_difference_still_count():
    team = Team(consensus_rule="unanimous").differ_on_currency()

    assert team.round.pages.filter(state="left out").count() == 3
    assert team.selection().pages == 6


def test_a_page_that_is_excluded_after_its_round_stops_counting():
    team = Team()
    for person in team.people:
        team.review(person)
    rounds.close_round(by=team.lead, round_=team.round)
    verdict = screening.Verdict("excluded", reasons.offered(team.study)[0].pk)
    chosen = team.study.pages.filter(pk=team.pages[0].pk)

    screening.decide(by=team.lead, study=team.study, chosen=chosen, verdict=verdict)
    assert team.selection().pages == 5

    screening.undo(by=team.lead, screening=team.study.screenings.get())
    assert team.selection().pages == 6


def test_a_third_reviewer_called_to_a_dispute_does_not_count():
    team = Team(names=("Huda", "Omar", "Sara"), consensus_rule="third reviewer")
    for _ in range(2):
        for person, risks in zip(team.people, "123", strict=True):
            team.review(person, treatment_risks=risks)

    assert team.round.assignments.filter(review__isnull=False).count() == 18
    assert len(team.selection().reviews) == 12


def test_pairs_and_the_stricter_reviewer_are_told_apart(client):
    team = Team(8, ("Huda", "Omar", "Sara"), reviewers_a_page=3, consensus_rule="majority")
    huda, omar, sara = team.people
    team.review(huda, uncertainty="4")
    team.review(omar, uncertainty="4")
    team.review(sara, uncertainty="2")

    people = dict(team.get(client, "agreement-reviewers").context["people"])
    pairs = team.get(client, "agreement-pairs").context["page"]
    one = team.get(client, "agreement", pair="-".join(sorted([str(huda.pk), str(sara.pk)])))

    assert [people[name].total.value for name in ("Huda", "Omar", "Sara")] == [0, 0, -2]
    assert [key for key, gap in people["Sara"].items.items() if gap.value] == ["uncertainty"]
    assert sorted(abs(part.overall.limits.bias.value) for *_, part in pairs) == [0, 2, 2]
    sign = -1 if one.context["sides"][0] == "Sara" else 1
    assert one.context["selection"].overall.limits.bias.value == 2 * sign


def test_rounds_are_shown_apart_under_the_latest_datasets_cutoff(client):
    team = Team().differ_on_currency()
    first = team.round
    team.pages += make.make_pages(team.study, 4)
    team.round = make.start_round(team.study, team.people, sample_size=4)
    for person in team.people:
        team.review(person, uncertainty="3")
    frozen = rounds.close_round(by=team.lead, round_=team.round)

    by_round = team.get(client, "agreement-pairs").context["rounds"]
    only_first = team.get(client, "agreement", round=first.pk).context["selection"]

    assert [(name, part.pages) for name, _, part in by_round] == [("Round 1", 6), ("Round 2", 4)]
    assert only_first.pages == 6
    assert only_first.cutoff == frozen.cutoff


def test_the_table_and_the_plot_download(client):
    team = Team().differ_on_currency()

    table = team.get(client, "agreement-table").content.decode("utf-8-sig")

    chosen = {r["item"]: r for r in csv.DictReader(io.StringIO(table)) if r["recommended"] == "1"}
    assert len(chosen) == 17
    assert chosen["Total score"]["statistic"] == "ICC(2,1)"
    assert float(chosen["Authorship"]["value"]) == 1
    assert team.get(client, "agreement-plot", "png").content.startswith(b"\x89PNG")


def test_an_address_typed_wrongly_is_not_found_or_empty(client):
    team, other = Team().differ_on_currency(), Team(2)

    assert team.get(client, "agreement", round=other.round.pk).status_code == 404
    assert team.get(client, "agreement-item", item="gone").status_code == 404
    assert "No page has two reviews" in team.get(client, "agreement", pair="x").text
    assert team.get(client, "agreement-plot", "svg", pair="x").status_code == 200


def test_the_number_of_queries_does_not_grow_with_the_study(client):
    def queries(team):
        team.selection()
        with CaptureQueriesContext(connection) as captured:
            for name in PAGES:
                team.get(client, name, item="currency", row="0", column="1")
        return len(captured)

    client.force_login(make.make_user("Someone"))
    small, large = (queries(Team(pages).differ_on_currency()) for pages in (4, 12))

    assert small == large


def test_a_disputed_page_that_a_later_round_takes_again_counts_once():
    team = Team().differ_on_currency()
    before = team.selection().reviews
    rounds.close_round(by=team.lead, round_=team.round, unsettled="leave out")
    team.round = make.start_round(team.study, team.people, sample_size=6)
    team.differ_on_currency()

    own = agreement.select(
        by=team.lead, rubric_version=team.round.rubric_version, round_=team.round
    )

    assert (team.selection().pages, own.pages) == (6, 3)
    assert team.selection().reviews == before
