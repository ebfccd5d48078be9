import shutil

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from annotator.models.rounds import Sighting
from annotator.services.collection.pages import address_key
from annotator.services.learning import assessments, store
from language.messages import Refused
from tests import factories
from tests.crawler.helpers import Site, article, redirect
from tests.learning import helpers
from tests.learning.helpers import GOOD_TEXT, POOR_TEXT


def assess(user, study, given):
    assessment = assessments.ask(by=user, study=study, given=given)
    factories.run_jobs()
    return study.assessments.get(pk=assessment.pk)


def test_a_pasted_text_gets_a_verdict_with_the_caveat(study, lead, client):
    helpers.train(study)
    client.force_login(lead)

    waiting = client.post(reverse("assess", args=[study.pk]), {"given": GOOD_TEXT})
    assert study.assessments.get().job.queue == "assess"
    factories.run_jobs()

    for page in (client.get(waiting.url), client.get(reverse("assess", args=[study.pk]))):
        assert "High quality" in page.text
        assert "does not say whether the page&#x27;s medical claims are true" in page.text


def test_the_model_stays_warm_and_a_dead_process_is_replaced(study, lead):
    helpers.train(study)
    assess(lead, study, GOOD_TEXT)
    child = assessments.warm._child

    assert assess(lead, study, POOR_TEXT).verdict.label == "low"
    assert assessments.warm._child is child

    child.close()
    assert assess(lead, study, GOOD_TEXT).verdict.label == "high"


def test_an_address_is_fetched_under_the_crawlers_guard(study, lead, settings):
    helpers.train(study)
    with Site({"/page": article(prose=f"<p>{GOOD_TEXT}</p>")}) as site:
        fetched = assess(lead, study, f"\u200f{site.url}/page ")
        asked = len(site.asked)
        settings.MIYAR_CRAWL_ALLOW = []
        refused = assess(lead, study, f"{site.url}/page")

    assert (fetched.verdict.label, fetched.title) == ("high", "ارتفاع ضغط الدم")
    assert (refused.verdict, refused.job.state, len(site.asked)) == (None, "failed", asked)
    assert "MIYAR_CRAWL_ALLOW" in str(refused.job.cause)


def test_what_cannot_be_assessed_is_refused_with_the_cause(study, lead):
    with pytest.raises(Refused, match="no model yet"):
        assessments.ask(by=lead, study=study, given=GOOD_TEXT)
    helpers.train(study)
    causes = {
        "ضغط": "not a web address",
        "ftp://127.0.0.1/page": "does not start with http",
        "12 + 34 = 46": "no words",
        "ضغط " * 200_000: "500000 characters at most",
    }

    for given, cause in causes.items():
        with pytest.raises(Refused, match=cause):
            assessments.ask(by=lead, study=study, given=given)

    assert not study.assessments.exists()


def test_a_page_in_ones_own_queue_gets_no_verdict_by_any_route(study, lead, client):
    helpers.train(study)
    routes = {"/page": article(prose=f"<p>{POOR_TEXT}</p>"), "/short": redirect("/page")}
    with Site(routes) as site:
        address = f"{site.url}/page"
        factories.make_page(study, GOOD_TEXT, url=address, key=address_key(address))
        blind, _ = helpers.lead_who_owes_reviews(study)
        client.force_login(blind)
        form = reverse("assess", args=[study.pk])

        assert client.post(form, {"given": f"{address}/?utm_source=x"}).status_code == 403
        redirected = assess(blind, study, f"{site.url}/short")
    pasted = assess(blind, study, "عنوان\n" + GOOD_TEXT.replace(" ", "  "))
    by_a_colleague = assess(lead, study, GOOD_TEXT)

    for attempt in (redirected, pasted):
        assert attempt.verdict is None
        assert "your own review queue" in str(attempt.job.cause)
    assert client.get(reverse("assessment", args=[by_a_colleague.pk])).status_code == 403
    assert "High quality" not in client.get(form).text
    assert not Sighting.objects.filter(user=blind).exists()


def test_assessing_a_page_of_the_study_ends_blindness_to_it(study, admin):
    (run,) = helpers.train(study)
    row = run.version.pages.filter(side="develop").first()

    assessment = assess(admin, study, row.snapshot.text)

    assert [seen.page for seen in Sighting.objects.filter(user=admin)] == [row.page]
    said = " ".join(map(str, assessments.warnings(assessment)))
    assert "learnt from this very page" in said
    assert "very short" in said


def test_a_model_trained_on_one_machine_assesses_on_another(study, lead, settings, tmp_path):
    far = {"BACKEND": "django.core.files.storage.InMemoryStorage"}
    settings.STORAGES = settings.STORAGES | {"default": far}
    (run,) = helpers.train(study)
    settings.MIYAR_HOME = tmp_path

    assert assess(lead, study, GOOD_TEXT).verdict.label == "high"
    assert store.local(run.folder).is_relative_to(tmp_path)


def test_missing_model_files_are_named_as_the_cause(study, lead):
    (run,) = helpers.train(study)
    shutil.rmtree(default_storage.path(run.folder))

    assert "missing from the file store" in str(assess(lead, study, GOOD_TEXT).job.cause)
