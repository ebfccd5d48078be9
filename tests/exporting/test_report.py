import io
import re
import shutil
import subprocess

import docx
import pytest
from django.urls import reverse
from django.utils import translation
from matplotlib.figure import Figure

from annotator.exports.direction import runs
from annotator.exports.document import LEFT_TO_RIGHT, isolated
from annotator.figures import report
from annotator.models.runs import Look
from annotator.models.searches import Hit, Search
from annotator.models.studies import Study
from annotator.services import consensus, rounds, sample_study
from annotator.services.collection import reasons, screening
from annotator.services.exporting.report import document
from annotator.services.learning import plans, results
from tests import factories
from tests.collection.helpers import import_rows
from tests.factories import make_page, start_round
from tests.importing.test_reviews import by_review

MARKS = re.compile("[\u200e\u200f\u2066-\u2069]")


def described(study, by=None):
    found = document.describe(
        by=by or factories.lead_of(study), rubric_version=study.current_rubric()
    )
    return found.blocks


def prose(study):
    return MARKS.sub("", " ".join(b.text for b in described(study) if b.kind == "paragraph"))


def tables(study):
    """By the caption's first word, then by section: the rows, and under "note" the note."""
    return {
        table.caption.split()[0]: {
            "note": table.note,
            **{
                MARKS.sub("", part.title): [[MARKS.sub("", c) for c in row] for row in part.rows]
                for part in table.sections
            },
        }
        for table in described(study)
        if table.kind == "table"
    }


def word_file(study, language):
    with translation.override(language):
        return document.in_word(by=factories.lead_of(study), rubric_version=study.current_rubric())


@pytest.fixture
def searched(version, study):
    """Google found every page. Bing found the first three, one of them twice, by a duplicate."""
    pages, term = list(study.pages.order_by("pk")), study.terms.first()
    twin = make_page(study, decision="duplicate", merged_into=pages[2])
    study.pages.update(source="search")
    for engine, found in [("google", pages), ("bing", [pages[0], pages[1], pages[1], twin])]:
        search = Search.objects.create(
            study=study, term=term, engine=engine, language="ar", country="sa", provider="serpapi"
        )
        for rank, page in enumerate(found, 1):
            Hit.objects.create(search=search, page=page, rank=rank, url=page.url)
    return study


def test_the_methods_tell_what_really_happened(searched, version):
    # An open round is no part of this version.
    make_page(searched)
    start_round(searched, [factories.make_user("D", study=searched)], sample_size=0, seed=99)

    told = prose(searched)

    facts = [
        "We searched Google and Bing on",
        f"We searched for “{searched.terms.first()}”.",
        "Arabic (Saudi Arabia)",
        "down to rank 4 to 12",
        "SerpApi",
        "Duplicates were removed (n = 4)",
        "In round 1, the pages (n = 12) were rated by 2 reviewers on",
        "independently (random seed 1)",
        "could not see each other's answers",
        "settled by discussion",
        "The reviewers agreed: 11; Settled by the lead: 1",
        "between scores of 6 and 39, and pages at 0.5 or above, a raw score of 15.3,",
        version.content_hash,
    ]
    assert [fact for fact in facts if fact not in told] == []
    assert "Round 2" not in told and "suggestions" not in told
    assert "Not every term" not in told and "gaps" not in told


def test_the_methods_own_up_to_searches_and_result_pages_that_are_missing(searched):
    term = searched.terms.last()
    search = Search.objects.create(study=searched, term=term, engine="bing", language="ar")
    for first in (1, 21):
        search.files.create(name="saved.html", status="ok", first_rank=first, last_rank=first + 9)
        search.hits.create(page=searched.pages.first(), rank=first, url="https://a.example/")

    told = prose(searched)

    assert "(3 of 4 combinations)" in told
    assert "Some searches (n = 1) have gaps" in told


def test_the_methods_own_up_to_proposals_that_were_accepted_in_bulk(study, lead):
    read, *_ = [make_page(study, decision="undecided", proposal=why) for why in ("", "", "news")]
    assert "in bulk" not in prose(study)

    screening.accept_proposals(by=lead, study=study)
    verdict = screening.Verdict("excluded", reasons.offered(study)[0].pk)
    screening.decide(by=lead, study=study, chosen=study.pages.filter(pk=read.pk), verdict=verdict)

    assert "(n = 2), the software's proposal" in prose(study) and "filter" not in prose(study)


def flow_figure(study):
    (figure,) = (block for block in described(study) if getattr(block, "name", "") == "flow")
    return [(box.total, box.parts) for box in figure.draw.keywords["after"]]


def test_every_included_page_is_accounted_for(study, lead, reviewers, version):
    assert "remaining" not in prose(study) and not flow_figure(study)
    broken, _unfinished = make_page(study), make_page(study)
    round_ = start_round(study, reviewers[:1], sample_size=0)
    consensus.leave_out(by=lead, page=round_.pages.get(page=broken))
    rounds.close_round(by=lead, round_=round_, unsettled="leave out")
    make_page(study)

    told = prose(study)

    assert "included was 15" in told and "final answers (n = 12;" in told
    assert "in review (n = 1;" in told and "remaining included pages (n = 2)" in told
    why = [("Broken or ineligible", 1), ("Not rated, or not in full", 2)]
    assert flow_figure(study) == [(3, why), (12, [])]

    study.pages.filter(pk__in=[broken.pk, version.pages.first().page_id]).update(
        decision="excluded", reason=study.reasons.first()
    )
    told = prose(study)
    assert "included was 13" in told and "(n = 2) were later removed" in told
    assert "remaining included pages (n = 2)" in told and not flow_figure(study)
    assert "after their round began" not in told

    rounds.reopen_round(by=lead, round_=round_)
    rounds.close_round(by=lead, round_=round_, unsettled="leave out")
    told = prose(study)
    assert "final answers (n = 11;" in told and "later removed" not in told
    assert "(n = 2) were removed in screening after their round began" in told


def test_the_overview_and_the_dataset_follow_an_exclusion(client, study, lead, version):
    client.force_login(lead)
    overview, dataset = reverse("study", args=[study.pk]), reverse("dataset", args=[version.pk])
    sample = client.get(overview).context["reviews"]["in_sample"]
    assert "removed in screening" not in client.get(dataset).text

    page = version.pages.filter(round_page__in_sample=True).first().page_id
    study.pages.filter(pk=page).update(decision="excluded", reason=study.reasons.first())

    assert client.get(overview).context["reviews"]["in_sample"] == sample - 1
    assert "removed in screening since this version was frozen: 1." in client.get(dataset).text
    assert "no longer included, do not count" in prose(study)


@pytest.mark.parametrize(("language", "way"), [("en", 1), ("ar", -1)])
def test_a_legend_of_two_rows_reads_in_order_with_a_colour_for_each_answer(language, way):
    answers = [f"A long answer {number}" for number in range(5)]
    scale, figure = report.Scale(answers, [0, 1, 1, 1, None], [("Item", [1] * 5)]), Figure()

    with translation.override(language):
        report.items([scale], figure)
    figure.draw_without_rendering()

    (axes,) = figure.axes
    boxes = {text.get_text(): text.get_window_extent() for text in axes.get_legend().get_texts()}
    assert sorted(answers, key=lambda a: (-round(boxes[a].y0), way * boxes[a].x0)) == answers
    assert len({bar.get_facecolor() for bar in axes.patches}) == 5


def test_the_methods_name_only_the_kind_of_test_that_ran(searched, monkeypatch):
    assert "flipping signs" in prose(searched) and "chi-squared" not in prose(searched)

    monkeypatch.setattr(document, "MANY_SITES", 5)
    assert "chi-squared" in (told := prose(searched)) and "flipping signs" not in told


@pytest.mark.parametrize("first, is_compared", [("a.gov", True), ("a.com", False)])
def test_the_methods_claim_no_date_and_no_test_that_imported_texts_lack(
    study, lead, first, is_compared
):
    sites = {"a": first, "b": "b.com", "c": "c.com"}
    plans.choose(by=lead, study=study, pairs=[])
    rows = [row | {"url": f"https://{sites[row['id']]}/"} for row in by_review()]
    rounds.close_round(by=lead, round_=import_rows(study, rows).round, unsettled="leave out")

    told = prose(study)

    assert "saved elsewhere" in told and "was saved on" not in told
    assert "individual reviews (n = 5; reviewers: 2)" in told
    assert ("jackknife" in told) == is_compared and "score test" not in told


def test_the_tables_count_a_page_once_in_each_of_its_groups(searched, version):
    scores = list(version.pages.order_by("page").values_list("raw", flat=True))

    found = tables(searched)

    google, bing = found["Quality"]["Search engine"]
    assert (google[:3], bing[:3]) == (["Google", "12", "12"], ["Bing", "3", "3"])
    assert bing[3].startswith(f"{sum(scores[:3]) / 3:.1f} (")
    assert [row[:2] for row in found["Quality"]["Rank in the results"]] == [
        ["1–10", "10"],
        ["11–12", "2"],
    ]
    assert "only one group" in found["Quality"]["note"]
    currency = found["Agreement"]["Source"][1]
    assert (currency[1], currency[2][:4], currency[3]) == ("12", "0.83", "92%")
    assert found["Pages"][""][0][1:] == ["2 (17%)", "3 (25%)", "2 (17%)", "3 (25%)", "2 (17%)"]


def test_a_new_study_has_a_report_that_says_what_it_lacks(client, study, lead):
    client.force_login(lead)

    assert (
        "No round of this rubric version is closed"
        in client.get(reverse("report", args=[study.pk])).text
    )
    assert client.get(reverse("report-word", args=[study.pk])).content.startswith(b"PK")
    assert client.get(reverse("report-figure", args=[study.pk, "svg"])).status_code == 404


def test_users_words_stay_words_on_the_page_and_in_word(client, searched, lead):
    Study.objects.update(name="<script>x</script>\x0b&")
    searched.terms.filter(pk=searched.terms.first().pk).update(text="<b>$x^$</b> 100%(a)s")
    client.force_login(lead)

    def get(name, /, *args, **query):
        return client.get(reverse(name, args=[searched.pk, *args]), query)

    assert "<script>x" not in get("report").text and "<b>" not in get("report").text
    assert "<b>" not in get("report-figure", "svg", name="quality").text
    title = docx.Document(io.BytesIO(get("report-word").content)).paragraphs[0].text
    assert title == "<script>x</script> &"


def test_the_arabic_word_file_reads_from_right_to_left(searched):
    arabic, english = (
        docx.Document(io.BytesIO(word_file(searched, code))) for code in ("ar", "en")
    )

    body = arabic.element.body
    assert body.xpath("w:sectPr/w:bidi") and not body.xpath(".//w:p[not(w:pPr/w:bidi)]")
    assert len(body.xpath(".//w:tblPr/w:bidiVisual")) == len(arabic.tables) == 4
    assert arabic.settings.element.xpath("//*[@w:name='compatibilityMode']/@w:val") == ["15"]
    assert not english.element.body.xpath(".//w:bidi | .//w:bidiVisual")
    for file in (arabic, english):
        assert len(file.inline_shapes) == 4
        for run in (run for paragraph in file.paragraphs for run in paragraph.runs):
            assert not re.search("[A-Za-z]" if run.font.rtl else "[ء-ي]", run.text)
    assert "We " not in " ".join(paragraph.text for paragraph in arabic.paragraphs)


def test_a_signed_number_keeps_its_direction_in_an_arabic_paragraph():
    text = f"كابا {isolated('−0.2 (−0.5, 0.1)', LEFT_TO_RIGHT)} مع ICC(2,1)."

    assert [piece for piece, is_rtl in runs(text, True) if not is_rtl] == [
        "\u200e−0.2 (−0.5, 0.1)\u200e",
        "ICC(2,1)",
    ]


def test_a_figure_downloads_in_either_language_and_format(client, searched, lead):
    client.force_login(lead)

    def get(extension, language):
        address = reverse("report-figure", args=[searched.pk, extension])
        return client.get(address, {"name": "items", "language": language})

    assert "هوية الكاتب" in get("svg", "ar").text and "Authorship" in get("svg", "en").text
    assert get("png", "ar").content.startswith(b"\x89PNG")


@pytest.mark.django_db(transaction=True)
def test_test_results_appear_only_once_a_lead_has_revealed_them(admin, monkeypatch):
    monkeypatch.setattr(sample_study, "DOUBLE_CODED", 4)
    study = sample_study.add(by=admin)
    factories.run_jobs()
    run = study.runs.get()

    before = tables(study)["The"]
    assert "Test share" not in before and not Look.objects.exists()
    assert before["Cross-validation"][0][1].startswith(
        f"{run.metrics['balanced_accuracy'].value:.2f}"
    )
    assert f"folds by {run.results.report.provenance.split}" in prose(study)
    results.look_at_test(by=admin, run=run)

    after = tables(study)["The"]
    assert [row[0] for row in after["Test share"]][1:] == ["Majority baseline"]
    assert "over the whole study: 1." in after["note"]


@pytest.mark.slow
@pytest.mark.parametrize(("language", "heading"), [("en", "Methods"), ("ar", "المنهجية")])
def test_libreoffice_sets_the_word_file_on_the_right_side(searched, tmp_path, language, heading):
    if not (shutil.which("soffice") and shutil.which("pdftotext")):
        pytest.skip("LibreOffice and Poppler are not on the PATH.")
    (tmp_path / "report.docx").write_bytes(word_file(searched, language))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"

    for command in [
        ["soffice", profile, "--headless", "--convert-to", "pdf", "report.docx"],
        ["pdftotext", "-bbox", "report.pdf", "words.html"],
        ["pdftoppm", "-r", "60", "-png", "report.pdf", "page"],
    ]:
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)

    words = re.findall(
        r'xMin="([\d.]+)"[^>]*>([^<]+)</word>', (tmp_path / "words.html").read_text()
    )

    def is_on_the_right(wanted):
        # Poppler gives Arabic letters in the order in which they are drawn.
        return next(float(x) for x, word in words if wanted in (word, word[::-1])) > 595 / 2

    first_column = {"en": "Authorship", "ar": "هوية"}[language]
    assert is_on_the_right(heading) == is_on_the_right(first_column) == (language == "ar")
    assert 3 <= len(list(tmp_path.glob("page-*.png"))) <= 8
