import io

import pytest
from django.core.management import call_command

from annotator.models.jobs import Job
from annotator.models.searches import Hit
from annotator.services import attempts
from annotator.services.collection import providers
from annotator.services.collection.handlers import HANDLERS
from language.messages import Refused
from tests.crawler.test_providers import KEY, KEY_START, DataForSeo, SerpApi

pytestmark = pytest.mark.django_db(transaction=True)


def plan(client, study, provider):
    terms = [term.pk for term in study.terms.all()]
    form = {"terms": terms, "engines": ["google"], "language": "ar", "country": "SA", "depth": "٢٠"}
    return client.post(
        f"/studies/{study.pk}/searches/plan/", form | {"provider": provider}, follow=True
    )


def search(client, study, provider, most):
    client.post(f"/studies/{study.pk}/searches/start/", {"provider": provider, "most": most})
    job = study.jobs.filter(kind="search").latest("pk")
    attempts.run(job.pk, HANDLERS)
    return client.get(f"/studies/{study.pk}/searches/")


def test_a_search_shows_its_cost_and_resumes_without_paying_twice(as_lead, study, admin, site):
    site.routes["/search.json"] = service = SerpApi(credit=3)
    providers.save_account(by=admin, provider="serpapi", secret=KEY, base_url=site.url)

    assert "about 4, and at most 8" in plan(as_lead, study, "serpapi").text
    assert not site.asked
    stopped = search(as_lead, study, "serpapi", most=8).text
    assert "account is empty" in stopped and "about 1, and at most 3" in stopped

    service.credit = 10
    assert "Requests to pay for" not in search(as_lead, study, "serpapi", most=3).text

    assert service.credit == 9
    assert list(study.searches.values_list("end", "paid")) == [("depth", 2)] * 2
    assert (Hit.objects.count(), study.pages.filter(waits_for__kind="fetch").count()) == (40, 20)


def test_a_key_is_in_no_page_job_or_history_even_when_the_provider_repeats_it(
    client, study, admin, site, caplog
):
    site.routes["/search.json"] = SerpApi()
    study.terms.filter(pk=study.terms.first().pk).update(text="bad key")
    client.force_login(admin)
    form = {"provider": "serpapi", "serpapi-secret": KEY}

    shown = [
        client.post("/search-accounts/", form | {"serpapi-base_url": "no address"}),
        client.post("/search-accounts/", form | {"serpapi-base_url": site.url}, follow=True),
        plan(client, study, "serpapi"),
        search(client, study, "serpapi", most=8),
    ]

    assert "refused the key" in shown[-1].text
    rows = [*Job.objects.values(), *study.searches.values(), *study.changes.values()]
    assert KEY_START not in repr([rows, caplog.text, *(reply.text for reply in shown)])


def test_nothing_is_bought_beyond_what_was_agreed_or_twice_at_once(
    as_lead, study, lead, admin, site
):
    providers.save_account(by=admin, provider="serpapi", secret=KEY, base_url=site.url)
    plan(as_lead, study, "serpapi")
    with pytest.raises(Refused, match="up to 8 requests"):
        providers.start(by=lead, study=study, provider="serpapi", most=4)

    providers.start(by=lead, study=study, provider="serpapi", most=8)
    with pytest.raises(Refused, match="already running"):
        providers.start(by=lead, study=study, provider="serpapi", most=8)


def test_a_lead_cannot_see_or_change_accounts(as_lead):
    assert as_lead.get("/search-accounts/").status_code == 403
    assert as_lead.post("/search-accounts/remove/", {"provider": "serpapi"}).status_code == 403


def test_the_command_buys_only_when_told_to(study, admin, site):
    site.routes |= DataForSeo().routes()
    account = {"secret": KEY, "login": "lab@example.org", "base_url": site.url}
    providers.save_account(by=admin, provider="dataforseo", **account)
    command = ["collect", str(study.pk), "--search=dataforseo", "--country=eg", "--depth=20"]

    call_command(*command, stdout=io.StringIO(), stderr=(said := io.StringIO()))
    assert "about 8, and at most 8" in said.getvalue() and not study.jobs.exists()

    call_command(*command, "--yes", "--no-wait", stdout=io.StringIO(), stderr=said)
    attempts.run(study.jobs.get().pk, HANDLERS)
    assert list(study.searches.values_list("end", "paid", "country")) == [("depth", 2, "EG")] * 4
