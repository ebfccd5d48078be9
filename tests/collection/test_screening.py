import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotator.services import consensus
from annotator.services.collection import reasons, screening, texts
from annotator.services.collection.screening import Verdict
from language.messages import Refused
from tests import factories
from tests.collection.helpers import add_results, google_page, undecided


def decide(page, *verdict):
    chosen = page.study.pages.filter(pk=page.pk)
    by = factories.lead_of(page.study)
    return screening.decide(by=by, study=page.study, chosen=chosen, verdict=Verdict(*verdict))


def reason(study, code):
    return next(reason.pk for reason in reasons.of(study) if reason.code == code)


def decisions(study):
    return list(study.pages.order_by("pk").values_list("decision", "reason__code"))


def test_accepting_proposals_leaves_unfetched_and_decided_pages_alone(study, lead):
    undecided(study)
    undecided(study, proposal="forum")
    undecided(study, proposal="forum", decision="included")
    study.pages.create(url="https://a.example/1", outcome="timeout", proposal="unreachable")
    study.pages.create(url="https://a.example/2")
    before = decisions(study)

    assert screening.accept_proposals(by=lead, study=study).changed == 3
    assert decisions(study) == [
        ("included", None),
        ("excluded", "forum"),
        ("included", None),
        ("excluded", "unreachable"),
        ("undecided", None),
    ]

    screening.undo(by=lead, screening=study.screenings.get())
    assert decisions(study) == before


def test_undoing_an_old_decision_spares_pages_decided_since(study, lead):
    _, second = undecided(study), undecided(study)
    screening.accept_proposals(by=lead, study=study)
    decide(second, "excluded", reason(study, "news"))

    screening.undo(by=lead, screening=study.screenings.earliest("pk"))

    assert decisions(study) == [("undecided", None), ("excluded", "news")]


def test_a_page_in_an_open_round_stays_until_it_is_left_out(study, lead):
    page = undecided(study)
    screening.accept_proposals(by=lead, study=study)
    round_ = factories.start_round(study, [lead], sample_size=0)
    other = undecided(study)

    for verdict in [
        ("excluded", reason(study, "news")),
        ("undecided",),
        ("duplicate", None, other.pk),
    ]:
        with pytest.raises(Refused, match="Leave it out"):
            decide(page, *verdict)
    with pytest.raises(Refused, match="Leave it out"):
        screening.undo(by=lead, screening=study.screenings.get())
    verdict = Verdict("excluded", reason(study, "news"))
    both = screening.decide(by=lead, study=study, chosen=study.pages.all(), verdict=verdict)
    assert (both.changed, both.refused) == (1, 1)

    consensus.leave_out(by=lead, page=round_.pages.get())
    assert decide(page, *verdict).changed == 1


def test_what_makes_no_sense_is_refused(study, lead):
    first, second = undecided(study), undecided(study)
    foreign = undecided(factories.make_study())
    decide(second, "duplicate", None, first.pk)

    with pytest.raises(Refused, match="no snapshot"):
        decide(study.pages.create(url="https://a.example/"), "included")
    with pytest.raises(Refused, match="Choose a reason"):
        decide(first, "excluded", reason(foreign.study, "news"))
    for target in (first, second, foreign):
        with pytest.raises(Refused, match="merged only"):
            decide(first, "duplicate", None, target.pk)


def test_reasons_can_be_reworded_added_and_switched_off(as_lead, study, lead):
    undecided(study, proposal="news")
    undecided(study, proposal="forum")
    known, at = reasons.of(study), f"/studies/{study.pk}/screening/reasons/"
    form = {f"wording-{r.pk}": str(r) for r in known} | {f"active-{r.pk}": "on" for r in known}
    form[f"wording-{reason(study, 'forum')}"] = "Patient boards"
    del form[f"active-{reason(study, 'news')}"]

    assert "both called" in as_lead.post(at, form | {"new": "patient  BOARDS"}).text
    as_lead.post(at, form | {"new": "Shop"})
    screening.accept_proposals(by=lead, study=study)

    assert [str(page.reason) for page in study.pages.order_by("pk")] == ["None", "Patient boards"]
    assert str(reasons.offered(study)[-1]) == "Shop"
    assert study.reasons.exclude(wording="").count() == 2


def test_the_list_finds_words_however_they_are_spelt(as_lead, study, lead):
    given = [
        texts.Text("x", title="أَعْرَاضُ السكتـــة ٢٠٢٤"),
        texts.Text("y", title="Other", url="https://a.example/%D8%B6%D8%BA%D8%B7"),
    ]
    stroke, pressure = texts.add_texts(by=lead, study=study, texts=given)

    def found(**filters):
        reply = as_lead.get(f"/studies/{study.pk}/pages/", filters)
        return [page for page, _ in reply.context["rows"]]

    assert found(q="2024 السكته اعراض") == [stroke]
    assert found(q="ضَغط") == found(q="OTHER") == found(site="a.example") == [pressure]
    assert found(q="%") == found(q="\0") == found(decision="excluded") == found(outcome="?") == []


def test_a_bulk_change_reaches_what_the_filter_matches_and_nothing_else(as_lead, study):
    undecided(study, proposal="news")
    plain, foreign = undecided(study), undecided(factories.make_study())
    at = f"/studies/{study.pk}/pages/change/"

    as_lead.post(f"{at}?decision=nonsense", {"scope": "all", "action": "included"})
    exclude = {"scope": "all", "action": f"excluded:{reason(study, 'news')}"}
    as_lead.post(f"{at}?decision=proposed", exclude)
    assert decisions(study) == [("excluded", "news"), ("undecided", None)]

    as_lead.post(at, {"pages": [plain.pk, foreign.pk, "x"], "action": "included"})
    assert decisions(study)[1] == ("included", None)
    assert decisions(foreign.study) == [("undecided", None)]


def test_no_screen_makes_more_queries_in_a_larger_study(as_lead, study, lead):
    def grow(n):
        urls = [f"https://a.example/{n}/{rank}" for rank in range(n)]
        add_results(study, {"a.html": google_page(study.terms.all()[n % 2].text, urls, page=n)})
        for _ in range(n):
            decide(undecided(study), "excluded", reason(study, "news"))
            undecided(study, copy_group=1)
        study.jobs.update(state="done")

    def count(address):
        with CaptureQueriesContext(connection) as queries:
            assert as_lead.get(address).status_code == 200
        return len(queries)

    grow(2)
    names = ["pages", "searches", "screening", "screening/flow", "sites", "corpus"]
    screens = [f"/studies/{study.pk}/{name}/" for name in names]
    screens += [f"/searches/{study.searches.get().pk}/", f"/pages/{study.pages.first().pk}/"]
    small = [count(address) for address in screens]
    grow(7)
    grow(8)
    assert [count(address) for address in screens] == small


def test_markup_in_a_title_or_reason_stays_text(as_lead, study, lead):
    markup = "<img src=x>"
    page = undecided(study, text=markup, title=markup, proposal="news")
    reasons.edit(
        by=lead, study=study, wordings={(news := reason(study, "news")): markup}, active=[news]
    )
    decide(undecided(study, title=markup), "excluded", news)

    for address in (
        f"/pages/{page.pk}/",
        f"/studies/{study.pk}/pages/",
        f"/studies/{study.pk}/screening/",
    ):
        shown = as_lead.get(address).text
        assert markup not in shown and "&lt;img src=x&gt;" in shown
