import io
import json
import shutil
import time

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection

from annotator.services import jobs
from annotator.services.collection import addresses, corpus, fetching, pages, screening, sites
from language.messages import Refused
from tests import factories
from tests.collection.helpers import distinct_article, import_rows, upload
from tests.crawler.helpers import PROSE, Reply, article, redirect

pytestmark = pytest.mark.django_db(transaction=True)


def fetch(study, site, paths):
    text = "\n".join(site.url + path for path in paths)
    addresses.add_addresses(by=factories.lead_of(study), study=study, text=text)
    factories.run_jobs()
    return by_path(study, site)


def by_path(study, site):
    return {page.url.removeprefix(site.url): page for page in study.pages.all()}


def canonical(path):
    return f'<link rel="canonical" href="{path}">'


def test_every_address_ends_in_an_outcome_and_duplicates_are_found(as_lead, study, site):
    site.routes |= {
        "/a": distinct_article(1, inside='<p class="author">بقلم د. ليلى حسن</p>'),
        "/moved": redirect("/a"),
        "/b": distinct_article(2),
        "/b-print": distinct_article(2, head=canonical("/b")),
        "/careless": distinct_article(3, head=canonical("/b")),
        "/c": distinct_article(4),
        "/copy": distinct_article(4, inside="<p>منقول</p>"),
        "/book": Reply(b"%PDF-1.4", content_type="application/pdf"),
    }

    found = fetch(study, site, [*site.routes, "/gone"])

    failed = {path: (p.outcome, p.proposal) for path, p in found.items() if not p.snapshot}
    assert failed == {"/book": ("not_html", "book"), "/gone": ("not_found", "unreachable")}
    kept = {path: pages.in_use(page).pk for path, page in found.items()}
    assert kept["/a"] == kept["/moved"] and kept["/b"] == kept["/b-print"]
    assert len(set(kept.values())) == 7
    assert found["/c"].copy_group == found["/copy"].copy_group == found["/c"].pk
    assert found["/careless"].copy_group is None

    snapshot = found["/a"].snapshot
    assert "ليلى حسن" in snapshot.author and snapshot.blocks[0].kind == "heading"
    view = as_lead.get(f"/snapshots/{snapshot.pk}/view/")
    assert view["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
    assert "ليلى حسن" in view.getvalue().decode()
    original = as_lead.get(f"/snapshots/{snapshot.pk}/original/")
    assert original["Content-Disposition"].startswith("attachment")
    assert original.getvalue() == site.routes["/a"].encode()


def test_a_private_address_is_refused_unless_the_settings_allow_it(study, site, settings):
    settings.MIYAR_CRAWL_ALLOW = []
    assert fetch(study, site, ["/a"])["/a"].outcome == "refused_address"
    assert site.paths == []


def test_a_retry_saves_what_failed_and_never_loses_a_snapshot(study, lead, site):
    site.routes["/up"] = distinct_article(1)
    before = fetch(study, site, ["/up", "/down"])
    screening.accept_proposals(by=lead, study=study)
    site.routes = {"/down": distinct_article(2)}

    fetching.fetch_again(by=lead, study=study, chosen=study.pages.all())
    factories.run_jobs()

    up, down = (by_path(study, site)[path] for path in ("/up", "/down"))
    assert (up.outcome, up.snapshot, up.decision) == (
        "not_found",
        before["/up"].snapshot,
        "included",
    )
    assert (down.outcome, down.decision, down.reason, down.proposal) == (
        "ok",
        "undecided",
        None,
        "",
    )


def test_a_cancelled_job_keeps_what_it_stored_and_a_retry_fetches_only_the_rest(study, lead, site):
    addresses.add_addresses(by=lead, study=study, text=f"{site.url}/a\n{site.url}/slow")
    job = study.jobs.get()

    def cancel_once_the_other_is_stored(asked):
        while not study.pages.exclude(snapshot=None).exists():
            time.sleep(0.05)
        jobs.cancel(by=lead, job=job)
        connection.close()
        site.routes["/slow"] = distinct_article(2)
        return site.routes["/slow"]

    site.routes |= {"/a": distinct_article(1), "/slow": cancel_once_the_other_is_stored}
    factories.run_jobs()
    assert fetching.unsaved(study).get().url.endswith("/slow")

    jobs.retry(by=lead, job=job)
    factories.run_jobs()

    assert study.pages.filter(outcome="ok").count() == 2 and site.paths.count("/a") == 1
    assert len(default_storage.listdir(f"snapshots/{study.pk}")[1]) == 4


def test_a_page_in_a_round_keeps_its_snapshot_even_if_a_fetch_was_waiting(study, lead, site):
    site.routes["/a"] = distinct_article(1)
    page = factories.make_page(study, url=f"{site.url}/a")
    fetching.fetch_again(by=lead, study=study, chosen=study.pages.all())
    factories.start_round(study, [lead], sample_size=0)

    factories.run_jobs()

    assert page.snapshots.get() == study.pages.get().snapshot
    assert default_storage.listdir(f"snapshots/{study.pk}")[1] == []
    with pytest.raises(Refused, match="in a round"):
        fetching.fetch_again(by=lead, study=study, chosen=study.pages.all())
    with pytest.raises(Refused, match="in a round"):
        fetching.replace_by_copy(by=lead, page=page, file=SimpleUploadedFile("a.html", b"<p>"))


def test_answers_for_addresses_wait_for_a_snapshot_which_a_copy_can_give(
    as_lead, study, lead, site
):
    site.routes["/a"] = distinct_article(1)
    answers = factories.answers(study.current_rubric().rubric)
    import_rows(study, [{"url": site.url + path} | answers for path in ("/a", "/blocked")])
    factories.run_jobs()
    job, blocked = study.jobs.get(), by_path(study, site)["/blocked"]
    assert "still wait: 1" in str(job.cause) and study.rounds.get().pages.count() == 1

    copy = SimpleUploadedFile("saved.html", distinct_article(2).encode("cp1256"))
    as_lead.post(f"/pages/{blocked.pk}/copy/", {"copy": copy})
    factories.run_jobs()
    jobs.retry(by=lead, job=job)
    factories.run_jobs()

    blocked.refresh_from_db()
    assert blocked.snapshot.is_uploaded and blocked.title == "مقال 2"
    assert study.pages.filter(decision="included", in_rounds__state="settled").count() == 2
    assert site.paths.count("/a") == 1
    assert default_storage.listdir(f"uploads/{study.pk}")[1] == []


def test_a_script_built_page_is_rendered_on_request(as_lead, study, site):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not on the PATH.")
    script = f"document.body.innerHTML = {json.dumps(f'<article>{PROSE}</article>')}"
    site.routes["/app"] = f"<html><body><script>{script}</script></body></html>"
    page = factories.make_page(study, url=f"{site.url}/app")

    as_lead.post(f"/pages/{page.pk}/fetch/", {"render": ""})
    factories.run_jobs()

    page.refresh_from_db()
    assert page.snapshot.is_rendered and "يرتفع ضغط الدم" in page.snapshot.text
    assert page.snapshots.count() == 2


def test_a_crawl_adds_pages_up_to_its_limit(as_lead, study, site):
    menu = "".join(f'<a href="/{n}">مقال {n}</a>' for n in range(9))
    site.routes |= {f"/{n}": distinct_article(n) for n in range(9)} | {"/": article(after=menu)}

    as_lead.post(f"/studies/{study.pk}/sites/", {"urls": site.url, "page_limit": "4"})
    factories.run_jobs()

    assert study.pages.filter(source="crawl", outcome="ok").count() == study.pages.count() == 4
    assert study.crawls.get().reached_limit


def test_a_policy_crawl_gives_every_page_of_the_site_its_links(
    study, lead, site, django_assert_num_queries
):
    home = article(after='<a href="/privacy">سياسة الخصوصية</a>')
    site.routes |= {"/": home, "/a": article(), "/privacy": article()}
    _, other = (
        factories.make_page(study, site="127.0.0.1", url=site.url + p) for p in ("/a", "/b")
    )

    sites.find_policies(by=lead, study=study)
    factories.run_jobs()

    with django_assert_num_queries(1):
        [link] = pages.policy_links(other, other.snapshot)
    assert (link.kind, link.url) == ("privacy", f"{site.url}/privacy")
    assert study.pages.count() == 2 and not sites.lacking_policies(study)


def test_the_corpus_takes_crawled_and_uploaded_texts_once_each(as_lead, study, site):
    site.routes |= {"/": article(after='<a href="/1">التالي</a>'), "/1": distinct_article(1)}
    at = f"/studies/{study.pk}/corpus/"

    as_lead.post(at, {"urls": site.url, "page_limit": "5"})
    factories.run_jobs()
    for _ in range(2):
        as_lead.post(at, {"upload": "", "table": upload([{"text": "نص طبي"}])})

    assert [document.site for document in corpus.documents(study)] == ["127.0.0.1"] * 2 + [""]
    assert not study.pages.exists()
    as_lead.post(f"{at}remove/", {"site": "127.0.0.1"})
    assert list(corpus.documents(study)) == [("نص طبي", "", "")]


def test_the_command_fetches_and_screens_the_real_arabic_pages(
    study, admin, site, shared, tmp_path
):
    for path in (shared / "data/arabic-pages").glob("*.html"):
        site.routes[f"/{path.name}"] = Reply(path.read_bytes(), content_type="text/html")
    (listed := tmp_path / "list.txt").write_text("\n".join(site.url + p for p in site.routes))

    arguments = [study.name, f"--addresses={listed}", "--accept", "--json"]
    call_command("collect", *arguments, stdout=(out := io.StringIO()), stderr=io.StringIO())

    counts = json.loads(out.getvalue())
    assert counts["outcomes"] == {"ok": 19} and counts["undecided"] == 0
    assert counts["included"] >= 16 and list(counts["reasons"]) == ["News"]


def test_a_page_fetched_again_forgets_where_it_was_first_redirected(study, lead, site):
    site.routes |= {"/a": redirect("/consent"), "/consent": distinct_article(1)}
    fetch(study, site, ["/a"])
    site.routes["/a"] = distinct_article(2)

    fetching.fetch_again(by=lead, study=study, chosen=study.pages.all())
    factories.run_jobs()

    page = study.pages.get()
    assert page.final_key == page.key
