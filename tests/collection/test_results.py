import io
import json
import zipfile

import pytest

from annotator.models.searches import Hit
from annotator.services.collection import flow, ranks, searches
from language.messages import Refused
from tests.collection.helpers import add_results, google_page

TERM, OTHER = "ارتفاع ضغط الدم", "السكتة الدماغية"


def links(first, count=10):
    return [f"https://a.example/{n}" for n in range(first, first + count)]


def plan(study, lead, country="SA", depth=30):
    [search] = searches.plan(
        by=lead,
        study=study,
        terms=[study.terms.first()],
        engines=["google"],
        language="ar",
        country=country,
        depth=depth,
    )
    return search


def test_a_zip_is_matched_to_terms_and_ranks_and_the_gap_is_shown(as_lead, study, lead):
    search = plan(study, lead)
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("x.html", google_page("إرتفاع ضَغط الدم", links(21), page=3))
        archive.writestr("y.html", google_page(TERM, links(1), page=1))
        archive.writestr("z.html", google_page(OTHER, links(1), page=1))

    add_results(study, {"all.zip": data.getvalue()})

    assert sorted(search.hits.values_list("rank", flat=True)) == [*range(1, 11), *range(21, 31)]
    shown = as_lead.get(f"/studies/{study.pk}/searches/").text
    assert 'Missing ranks: <bdi dir="ltr">11–20</bdi>' in shown and "gl=sa&amp;start=10" in shown
    first = study.pages.get(url="https://a.example/1")
    assert sorted(first.hits.values_list("search__term__text", "rank")) == [(TERM, 1), (OTHER, 1)]
    assert study.jobs.get().pages.count() == 20

    add_results(study, {"gap.html": google_page(TERM, links(11), page=2)})
    search.refresh_from_db()
    assert search.end == "depth"


def test_files_that_hide_their_ranks_fill_the_gaps_in_the_order_of_their_names(study):
    names = {"r (10).html": 21, "r.html": 1, "r (2).html": 11}
    files = {name: google_page(TERM, links(first)) for name, first in names.items()}

    receipts = add_results(study, files)

    assert "count from 11" in str(receipts["r (2).html"].said)
    assert all(hit.url.endswith(f"/{hit.rank}") for hit in Hit.objects.all())
    assert {str(r.said) for r in add_results(study, files).values()} == {"Already added."}
    assert Hit.objects.count() == 30


def test_each_file_that_cannot_be_used_says_why_and_the_rest_are_kept(study, lead):
    plan(study, lead)
    captcha = b'<html><body><form id="captcha-form"></form></body></html>'
    files = {
        "a.html": google_page(TERM, [*links(1, 2), "https://www.google.com/goto?url=CAES"], page=1),
        "again.html": google_page(TERM, links(50), page=1),
        "captcha.html": captcha,
        "deep.html": google_page(TERM, links(41), page=5),
        "empty.html": b"",
        "stranger.html": google_page("coffee", links(60), page=1),
    }

    receipts = add_results(study, files)

    assert receipts.pop("a.html").unresolved == 1
    causes = ["came from “a.html”", "captcha", "first 30", "empty", "“coffee”"]
    for name, cause in zip(sorted(receipts), causes, strict=True):
        assert receipts[name].is_problem and cause in str(receipts[name].said)
    assert list(Hit.objects.filter(page=None).values_list("rank", flat=True)) == [3]
    assert study.pages.count() == 2


def test_a_page_with_no_results_ends_the_search_there(study, lead):
    search = plan(study, lead)
    files = {"1.html": google_page(TERM, links(1, 4), page=1), "2.html": google_page(TERM, [])}

    assert "no results from rank 11" in str(add_results(study, files)["2.html"].said)

    search.refresh_from_db()
    assert (search.end, ranks.missing(search)) == ("no_more", [])


def test_files_go_to_the_chosen_country(as_lead, study, lead):
    saudi, _ = plan(study, lead), plan(study, lead, "EG")
    file = io.BytesIO(google_page(TERM, links(1), page=1))
    as_lead.post(f"/studies/{study.pk}/searches/upload/", {"results": [file], "place": "ar-SA"})
    assert saudi.hits.count() == Hit.objects.count() == 10


def test_a_wrong_file_can_be_taken_back_without_losing_pages_in_use(study, lead):
    wrong, right = google_page(TERM, links(1, 3), page=1), google_page(OTHER, links(3, 1), page=1)
    search = add_results(study, {"a.html": wrong, "b.html": right})["a.html"].search
    study.pages.filter(url__endswith="/2").update(decision="included")
    with pytest.raises(Refused, match="must stay"):
        searches.remove(by=lead, search=search)

    searches.remove_file(by=lead, file=search.files.get())
    searches.remove(by=lead, search=search)

    left = study.pages.order_by("pk").values_list("url", "term__text")
    assert list(left) == [("https://a.example/2", None), ("https://a.example/3", OTHER)]
    assert (flow.flow_of(study).identified, flow.flow_of(study).duplicates) == (2, 0)


@pytest.mark.parametrize("name", ["google-ads.html", "bing-redirect-links.html"])
def test_a_real_result_page_gives_its_organic_results(study, shared, name):
    folder = shared / "data/result-pages"
    expected = json.loads((folder / "expected.json").read_text())[name]

    receipts = add_results(study, {name: (folder / name).read_bytes()}, term=study.terms.first())

    search = receipts[name].search
    assert search.engine == expected["engine"]
    assert list(search.hits.order_by("rank").values_list("url", flat=True)) == expected["results"]


def test_taking_a_file_back_leaves_no_page_that_only_its_duplicate_kept(study, lead):
    search = add_results(study, {"a.html": google_page(TERM, links(1, 2), page=1)})["a.html"].search
    kept, repeat = study.pages.order_by("pk")
    study.pages.filter(pk=repeat.pk).update(decision="duplicate", merged_into=kept)

    searches.remove_file(by=lead, file=search.files.get())

    assert flow.flow_of(study).identified == 0


def test_deepening_a_bought_search_is_refused_not_ignored(study, lead):
    given = {"by": lead, "study": study, "terms": study.terms.all()[:1], "engines": ["google"]}
    given |= {"language": "ar", "country": "SA", "provider": "serpapi"}
    searches.plan(**given, depth=10)
    study.searches.update(pages_done=1)

    with pytest.raises(Refused, match="bought 10 results deep"):
        searches.plan(**given, depth=100)
