import io
import shutil
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from msgspec.structs import replace

from annotator.models.rounds import Sighting
from annotator.services.collection.pages import address_key
from annotator.services.learning import assessments, store, to_assess, verdicts
from annotator.tables.reader import read_table
from language.messages import Refused
from tests import factories
from tests.crawler.helpers import Site, article, redirect
from tests.learning import helpers
from tests.learning.helpers import GOOD_TEXT, POOR_TEXT, assess
from training.assessing import assess as assess_with_no_server
from training.contract import AssessJob, Page


def read(user, assessment):
    return verdicts.of_batch(user, assessment.batch)[0]


def test_a_pasted_text_gets_a_verdict_with_the_caveat(study, lead, client):
    helpers.train(study)
    client.force_login(lead)

    waiting = client.post(reverse("assess", args=[study.pk]), {"given": GOOD_TEXT})
    assert study.batches.get().job.queue == "assess"
    factories.run_jobs()

    page = client.get(waiting.url, follow=True)
    assert "High quality" in page.text
    assert "does not say whether the page&#x27;s medical claims are true" in page.text


def test_a_verdict_that_is_the_less_likely_class_is_headed_as_unclear(study, lead, client):
    helpers.train(study)
    client.force_login(lead)
    address = client.post(reverse("assess", args=[study.pk]), {"given": GOOD_TEXT}).url
    factories.run_jobs()
    assert "Unclear" not in client.get(address, follow=True).text

    rows = study.batches.get().assessments
    rows.update(verdict=replace(rows.get().verdict, probability=0.41))

    assert "Unclear" in client.get(address, follow=True).text
    assert verdicts.of_batch(lead, study.batches.get())[0].is_unclear


def test_a_report_answers_every_item_and_quotes_the_page(study, lead, encoder):
    helpers.train_rubric(study, encoder, high=20, low=16, misleading=3)
    rubric = study.current_rubric().rubric

    good = read(lead, assess(lead, study, f"🙂 مقدمة\n{GOOD_TEXT}"))
    foreign = read(lead, assess(lead, study, "The ferry leaves the harbour at noon."))

    assert {item.key: item.answer for item in good.items} == factories.answers(rubric, 1)
    cited = [passage.text for item in good.items for passage in item.evidence]
    assert cited and all(text.endswith(".") and text in GOOD_TEXT for text in cited)
    assert good.score.low <= good.score.value <= good.score.high
    assert foreign.needs_human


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
    assert (refused.verdict, refused.batch.job.state, len(site.asked)) == (None, "failed", asked)
    assert "MIYAR_CRAWL_ALLOW" in str(refused.batch.job.cause)


def test_a_file_is_listed_best_first_and_a_lost_page_loses_no_other(study, lead, client):
    helpers.train(study)
    client.force_login(lead)
    with Site({"/good": article(prose=f"<p>{GOOD_TEXT}</p>")}) as site:
        rows = f"id,url,text,by\ngone,{site.url}/gone,,\npoor,,{POOR_TEXT},\ngood,{site.url}/good,,"
        file = SimpleUploadedFile("pages.csv", rows.encode())
        sent = client.post(reverse("assess", args=[study.pk]), {"table": file}, follow=True)
        factories.run_jobs()

    address = reverse("batch", args=[study.batches.get().pk])
    best_first, as_given = (
        client.get(address + q).context["verdicts"] for q in ("", "?sort=given")
    )
    assert [(v.id, v.label) for v in best_first] == [
        ("good", "high"),
        ("poor", "low"),
        ("gone", None),
    ]
    assert [v.id for v in as_given] == ["gone", "poor", "good"]
    assert "404" in as_given[0].cause
    assert "These columns were not used: by" in sent.text


def test_an_arabic_address_is_listed_in_letters_and_a_text_as_typed(study, lead, client):
    helpers.train(study)
    client.force_login(lead)
    assess_page = reverse("assess", args=[study.pk])
    client.post(assess_page, {"given": f"خصم %50 {GOOD_TEXT}"})
    # No job runs, so nothing is fetched.
    listed = client.post(assess_page, {"given": "http://127.0.0.1/سكري\nhttp://127.0.0.1/ضغط"}).url

    batch, earlier = client.get(listed).text, client.get(assess_page).text

    assert "127.0.0.1/ضغط" in batch and "%D8" not in batch
    assert "127.0.0.1/سكري" in earlier and "خصم %50" in earlier


def test_a_list_of_addresses_reads_the_same_however_it_was_typed_or_saved():
    both = ["http://127.0.0.1/a", "http://127.0.0.1/b"]
    typed = ["{0}\n{1}", "1. {0}\n\n2. \u200f{1}\n3. {0}", "{0}, {1}", "url\n{0}\n{1}"]
    saved = ["URL\r\n{0}\r\n{1}", "{0}\n{1}\n"]

    lists = [to_assess.pasted(form.format(*both)) for form in typed]
    lists += [to_assess.in_table(read_table(io.BytesIO(f.format(*both).encode()))) for f in saved]

    assert all([page.url for page in pages] == both for pages in lists)
    (sourced,) = to_assess.pasted(f"{GOOD_TEXT}\n{both[0]}")
    assert (sourced.url, sourced.text) == ("", f"{GOOD_TEXT}\n{both[0]}")


def test_what_cannot_be_assessed_is_refused_with_the_cause(study, lead):
    causes = {
        GOOD_TEXT: "no model yet",
        "ضغط": "not a web address",
        "ftp://127.0.0.1/page": "does not start with http",
        "12 + 34 = 46 ـــ": "no words",
        "ضغط " * 200_000: "500000 characters at most",
        "\n".join(f"http://127.0.0.1/{n}" for n in range(1001)): "1,000 pages",
    }

    for typed, cause in causes.items():
        with pytest.raises(Refused, match=cause):
            assessments.ask(by=lead, study=study, pages=to_assess.pasted(typed))

    assert not study.batches.exists()


def test_a_page_in_ones_own_queue_gets_no_verdict_by_any_route(study, lead, client):
    helpers.train(study)
    routes = {"/page": article(prose=f"<p>{POOR_TEXT}</p>"), "/short": redirect("/page")}
    with Site(routes) as site:
        address = f"{site.url}/page"
        factories.make_page(study, GOOD_TEXT, url=address, key=address_key(address))
        blind, _ = helpers.lead_who_owes_reviews(study)
        pages = [
            to_assess.page(url=f"{address}/?utm_source=x", text=POOR_TEXT),
            to_assess.page(url=f"{site.url}/short"),
            to_assess.page(text="عنوان\n" + GOOD_TEXT.replace(" ", "  ")),
        ]
        batch = assessments.ask(by=lead, study=study, pages=pages)
        factories.run_jobs()
    client.force_login(blind)

    listed = verdicts.of_batch(blind, batch, by_quality=True)

    assert [one.number for one in listed] == sorted(one.number for one in listed)
    for one in listed:
        assert (one.label, one.cause) == (None, str(verdicts.WITHHELD))
        assert 'id="verdict"' not in client.get(reverse("assessment", args=[one.number])).text
    assert client.get(reverse("run-download", args=[batch.run_id])).status_code == 403
    assert not Sighting.objects.filter(user=blind).exists()


def test_assessing_a_page_of_the_study_ends_blindness_to_it(study, admin):
    (run,) = helpers.train(study)
    row = run.version.pages.filter(side="develop").first()

    verdict = read(admin, assess(admin, study, row.snapshot.text))

    assert [seen.page for seen in Sighting.objects.filter(user=admin)] == [row.page]
    assert "learnt from this very page" in " ".join(verdict.warnings)
    assert "very short" in " ".join(verdict.warnings)


def test_whoever_read_a_verdict_is_not_dealt_that_page_when_it_joins_later(study, lead, reviewers):
    helpers.train(study)
    address = "http://127.0.0.1/page"
    pages = [to_assess.page(text=GOOD_TEXT), to_assess.page(url=address, text=POOR_TEXT)]
    batch = assessments.ask(by=lead, study=study, pages=pages)
    factories.run_jobs()
    verdicts.of_batch(lead, batch)
    factories.make_page(study, f"عنوان\n{GOOD_TEXT}")
    factories.make_page(study, url=address, key=address_key(address))
    unread = factories.make_page(study)

    round_ = factories.start_round(study, [lead, reviewers[0]], sample_size=0)
    factories.review_all(round_, lead, lambda page: factories.answers(round_.rubric))

    assert [a.round_page.page for a in round_.assignments.filter(reviewer=lead)] == [unread]


def test_a_model_trained_on_one_machine_assesses_on_another(study, lead, settings, tmp_path):
    far = {"BACKEND": "django.core.files.storage.InMemoryStorage"}
    settings.STORAGES = settings.STORAGES | {"default": far}
    (run,) = helpers.train(study)
    settings.MIYAR_HOME = tmp_path

    assert assess(lead, study, GOOD_TEXT).verdict.label == "high"
    assert store.local(run.folder).is_relative_to(tmp_path)


def test_a_downloaded_model_gives_the_same_verdict_with_no_server(study, lead, client, tmp_path):
    (run,) = helpers.train(study)
    served = assess(lead, study, GOOD_TEXT).verdict
    client.force_login(lead)

    download = client.get(reverse("run-download", args=[run.pk])).getvalue()
    shutil.rmtree(default_storage.path(run.folder))
    zipfile.ZipFile(io.BytesIO(download)).extractall(tmp_path)

    (folder,) = tmp_path.iterdir()
    (alone,) = assess_with_no_server(
        AssessJob(model=str(folder), pages=[Page(id="1", text=GOOD_TEXT)])
    )
    assert alone.probabilities == pytest.approx(served.probabilities)
    assert "missing from the file store" in str(assess(lead, study, GOOD_TEXT).batch.job.cause)
