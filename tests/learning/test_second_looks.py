import pytest
from django.urls import reverse

from annotator.domain.review import Highlight
from annotator.models.rounds import Sighting
from annotator.services import agreement, assignments, consensus, rounds, second_looks
from annotator.services.learning import examples
from crawler.contract import Signals
from language.messages import Refused
from tests import factories
from tests.factories import answers
from tests.learning import helpers
from tests.training import tiny


@pytest.fixture
def slips(study, reviewers, encoder):
    """A run on imported pages and reviewed ones, and good pages scored as poor that it doubts."""
    helpers.choose_rubric(study, encoder)
    helpers.close_round(study, high=50, low=50)
    study.jobs.update(state="cancelled")
    pages = [factories.make_page(study, one.text) for one in tiny.planted(high=5, seed=500)]
    round_ = factories.start_round(study, reviewers[:1], sample_size=0)
    factories.review_all(round_, reviewers[0], lambda page: answers(round_.rubric, 0))
    version = rounds.close_round(by=factories.lead_of(study), round_=round_)
    factories.run_jobs()
    run = version.runs.get()
    doubted = {doubt.page for doubt in run.results.analysis.doubts}
    wrong = [page.pk for page in pages if page.pk in doubted]
    # Of five, one or two are in the test share, and those in one fold can teach another's model.
    assert len(wrong) >= 3
    return run, wrong


def test_a_contradicted_review_is_corrected_by_a_blind_colleague_outside_agreement(
    study, lead, reviewers, slips, client
):
    run, wrong = slips
    first, second, unblinded = reviewers
    Sighting.objects.bulk_create(Sighting(user=unblinded, page_id=page) for page in wrong)
    seen = Sighting.objects.create(user=second, page_id=wrong[0])
    with pytest.raises(Refused, match="reviewed or seen"):
        second_looks.send(by=lead, run=run, pages=wrong)
    seen.delete()
    client.force_login(lead)
    listed = client.get(reverse("run", args=[run.pk], query={"tab": "second-look"}))
    assert {one.row.page_id for one in listed.context["doubted"][: len(wrong)]} == set(wrong)

    client.post(reverse("run-second-look", args=[run.pk]), {"pages": wrong})

    with pytest.raises(Refused, match="already sent"):
        second_looks.send(by=lead, run=run, pages=wrong[:1])
    round_ = study.rounds.get(is_second_look=True)
    assert list(round_.reviewers.all()) == [second]
    assignments.add_reviewer(by=lead, round_=round_, reviewer=first)
    assert assignments.next_for(by=first, round_=round_) is None
    good = answers(round_.rubric, 1)
    factories.review_all(round_, second, lambda page: good)
    corrected, broken, *unsettled = round_.pages.filter(state="differs")
    assert first.name in client.get(reverse("compare", args=[corrected.pk])).text
    consensus.settle(by=lead, page=corrected, choices=good)
    consensus.leave_out(by=lead, page=broken)
    assert agreement.select(by=lead, rubric_version=round_.rubric_version).pages == 0

    version = rounds.close_round(by=lead, round_=round_, unsettled="leave out")

    assert version.size == run.version.size - 1
    assert {row.page_id: (row.label, row.side) for row in version.pages.filter(page__in=wrong)} == {
        corrected.page_id: ("high", "develop"),
        **{page.page_id: ("low", "develop") for page in unsettled},
    }
    practice = rounds.start_practice(
        by=lead, rubric_version=round_.rubric_version, reviewers=[], size=200, pass_mark=1, seed=1
    )
    assert practice.pages.get(page=corrected.page).consensus.answers == good


def test_training_gets_the_reviewers_passages_and_the_pages_signals(study, lead, reviewers):
    page, bare = factories.make_pages(study, 2)
    page.snapshots.update(signals=Signals(author=True))
    round_ = factories.start_round(study, reviewers[:2], sample_size=2)
    for assignment in round_.assignments.all():
        is_first = assignment.round_page.page == page
        marked = [
            Highlight(0, 5, "currency"),
            Highlight(9, 20 + reviewers.index(assignment.reviewer), "authorship"),
        ]
        given = answers(round_.rubric, is_first)
        factories.submit(assignment, given, highlights=marked if is_first else [])

    loaded = {one.id: one for one in examples.load(rounds.close_round(by=lead, round_=round_))}

    rich, plain = loaded[str(page.pk)], loaded[str(bare.pk)]
    assert [passage.item for passage in rich.highlights] == ["currency", *["authorship"] * 2]
    assert (rich.signals["author"], rich.signals["date"]) == (1, 0)
    assert (plain.highlights, plain.signals) == ([], {})
