import gzip
import itertools
import random
import tracemalloc

import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from annotator import access
from annotator.domain.batches import batches
from annotator.domain.review import Highlight
from annotator.models.accounts import Invitation, Token, User
from annotator.models.jobs import Job, Queue
from annotator.models.pages import Page, Snapshot
from annotator.models.rounds import Review, Sighting
from annotator.models.runs import Doubted, Encoder, Plan, RunReport
from annotator.models.studies import Study
from annotator.models.verdicts import Assessment, Suggestion
from annotator.services import datasets, jobs, rounds
from annotator.services.archive import arriving, contents, deleting, schema, studies
from annotator.services.collection import screening
from language.messages import Refused, message
from tests import factories
from tests.archive.helpers import assert_whole, exported, imported, members
from training.contract import Translator


def picture(study):
    """Each table's rows, with the place of a row in its table for every key to it."""
    tables = contents.tables()
    rows = {
        name: list(contents.rows_of(table, study.pk).order_by("pk").values())
        for name, table in tables.items()
    }
    # The importer joins the study, and these get rows for that.
    for name in ("member", "change", "sighting", "assessment_readers"):
        del rows[name]
    place = {name: {row["id"]: at for at, row in enumerate(found)} for name, found in rows.items()}
    place["user"] = {row["id"]: row["name"] for row in rows.pop("user")}
    for name, found in rows.items():
        table = tables[name]
        keys = {key.attname: schema.name_of(key.related_model) for key in schema.keys(table)}
        changing = contents.file_columns(table) + contents.folder_columns(table)
        changing += contents.BLANKED.get(name, [])
        for row, (column, target) in itertools.product(found, (keys | {"id": name}).items()):
            row[column] = row[column] and place[target][row[column]]
        for row in found:
            for column in list(row):
                if column in changing or f"{name}.{column}" in contents.IDS | contents.UP_TO:
                    del row[column]
    return rows


def test_a_study_arrives_whole_beside_another(study, admin):
    copy = imported(exported(study), admin)

    assert copy.pk != study.pk
    assert picture(copy) == picture(study)
    assert all(f"/{copy.pk}/" in name for name in contents.files_of(copy.pk))
    assert_whole(copy, admin)
    # The hash that its rows give today is the one it came with, so there is nothing to freeze.
    assert datasets.freeze(by=admin, round_=copy.rounds.get(number=1)) is None
    assert factories.make_page(study).pk > copy.pages.latest("pk").pk


def test_ids_inside_json_lead_to_the_same_pages(study, admin):
    run, round_page = study.runs.get(), study.rounds.get(number=2).pages.latest("pk")
    verdict = replace(Assessment.objects.get().verdict, id=str(round_page.pk))
    Suggestion.objects.create(round_page=round_page, run=run, verdict=verdict)
    doubts = [Doubted(round_page.page_id, "low", [])]
    RunReport.objects.update(analysis=replace(run.results.analysis, doubts=doubts))
    job = Job.objects.create(study=study, title=message("Assess a page"), state="done")
    last = Snapshot.objects.order_by("pk")[9].pk
    Encoder.objects.create(
        study=study, number=1, job=job, epochs=1, last_document=0, last_snapshot=last
    )

    def named_in(one):
        results, titles = one.runs.get().results, dict(one.pages.values_list("pk", "title"))
        ids = [
            [int(point.id) for point in results.report.embedding],
            [int(prediction.id) for prediction in results.test.predictions],
            [doubt.page for doubt in results.analysis.doubts],
            list(one.pages.exclude(copy_group=None).values_list("copy_group", flat=True)),
        ]
        assert all(ids)
        return [[titles[pk] for pk in some] for some in ids]

    copy = imported(exported(study), admin)

    assert named_in(copy) == named_in(study)
    assessment = Assessment.objects.get(batch__study=copy)
    suggestion = Suggestion.objects.get(run__study=copy)
    assert int(assessment.verdict.id) == assessment.pk
    assert int(suggestion.verdict.id) == suggestion.round_page_id
    read = Snapshot.objects.filter(page__study=copy, pk__lte=copy.encoders.get().last_snapshot)
    assert read.count() == 10
    for decision in copy.screenings.all():
        assert len(screening.undo(by=admin, screening=decision)) == 1
    assert [one.pages.exclude(decision="included").count() for one in (study, copy)] == [2, 0]


def test_an_archive_holds_no_secret_and_no_address_of_a_person(study):
    Job.objects.update(arguments={"answers": "given-to-a-job"}, log="printed-by-a-job")
    secrets = ["invented-", "given-to-a-job", "printed-by-a-job", "@example.org"]
    remote = Translator(kind="libretranslate", url="http://me:in-an-address@translator.invalid")
    setup, report = replace(study.plan.common, translator=remote), RunReport.objects.get().report
    Plan.objects.update(common=setup)
    study.runs.update(setup=setup)
    provenance = replace(report.provenance, setup=setup)
    RunReport.objects.update(report=replace(report, provenance=provenance))
    secrets += ["in-an-address"]
    secrets += [Token.objects.get().token_hash, Invitation.objects.get().token_hash]

    held = gzip.decompress(exported(study))

    assert [secret for secret in secrets if secret.encode() in held] == []
    assert b"Simulated reviewer A" in held


def test_importing_lets_nobody_in_but_the_importer(study, lead):
    importer = factories.lead_of(factories.make_study())
    accounts = list(User.objects.order_by("pk").values())

    copy = imported(exported(study), importer)

    assert list(User.objects.order_by("pk").values())[: len(accounts)] == accounts
    stand_ins = User.objects.order_by("pk")[len(accounts) :]
    assert {(u.is_active, u.is_admin, u.has_usable_password()) for u in stand_ins} == {(False,) * 3}
    assert [m.user for m in copy.members.filter(user__is_active=True)] == [importer]
    assert copy not in access.studies(lead)
    reviewer = study.members.filter(role="reviewer").first().user
    with pytest.raises(PermissionDenied):
        imported(exported(study), reviewer)
    with pytest.raises(PermissionDenied):
        exported(study, reviewer)


def test_nobody_sees_a_study_until_all_of_it_has_arrived(study, admin, monkeypatch):
    store, seen = arriving.store, []

    def store_and_look(*arguments):
        store(*arguments)
        seen.append((Study.objects.count(), access.studies(admin).count()))

    monkeypatch.setattr(arriving, "store", store_and_look)

    imported(exported(study), admin)

    assert (seen, access.studies(admin).count()) == ([(2, 1)], 2)


def test_an_import_starts_no_job_and_sends_no_text_to_a_translator(study, lead, admin):
    title = message("Read a saved copy")
    jobs.enqueue(by=lead, study=study, kind="read copy", title=title, queue=Queue.CRAWL, file="x")
    remote = Translator(kind="libretranslate", url="http://translator.invalid")
    Plan.objects.update(common=replace(study.plan.common, translator=remote))

    copy = imported(exported(study), admin)

    assert (copy.plan.common.translator, copy.plan.translator_key) == (Translator(), "")
    job = copy.jobs.get(state="cancelled")
    study.jobs.update(state="done")
    jobs.retry(by=admin, job=job)
    factories.run_jobs()
    assert "Start it afresh" in str(Job.objects.get(pk=job.pk).cause)


@pytest.mark.parametrize("option", ["", "encoders", "vectors"])
def test_only_an_admin_imports_a_study_that_names_a_folder(study, lead, admin, option):
    if option:
        Plan.objects.update(options={option: " /srv/encoder"})
    else:
        Plan.objects.update(common=replace(study.plan.common, encoder="/srv/encoder"))
    data = exported(study)

    with pytest.raises(Refused, match="An admin can import it"):
        imported(data, lead)

    assert Study.objects.count() == 1
    assert "/srv/encoder" in deleting.models_named_by(imported(data, admin))


def test_a_lead_who_owes_a_review_gets_no_archive_and_stays_blind(study, client):
    owed = study.rounds.get(number=2).assignments.get(review=None, reviewer__isnull=False)
    study.members.filter(user=owed.reviewer).update(role="lead")
    client.force_login(owed.reviewer)
    address = reverse("study-archive", args=[study.pk])

    refused = client.post(address, follow=True, headers={"Referer": address})

    assert "yet to review" in refused.text
    assert not owed.reviewer.sightings.exists()
    factories.submit(owed, factories.answers(owed.round.rubric))
    assert "manifest.json" in members(client.post(address).getvalue())
    unreviewed = Page.objects.filter(in_rounds__assignments__reviewer=None, in_rounds__round=2)
    seen = Sighting.objects.filter(user=owed.reviewer)
    assert (seen.count(), seen.filter(page__in=unreviewed).count()) == (35, 0)


def test_the_page_imports_an_archive_and_names_what_is_wrong_with_another_file(study, lead, client):
    client.force_login(lead)

    def upload(data):
        file = SimpleUploadedFile("study.miyar", data)
        return client.post(reverse("study-import"), {"file": file}, follow=True).text

    assert "neither a study" in upload(b"id,text\n1,a\n")
    assert "The study is imported" in upload(exported(study))
    assert access.studies(lead).count() == 2


AWKWARD = st.text(
    st.sampled_from("ضغط دم😀\u200f\u2028\r\n\t\"'\\%=<>,a1٣"), min_size=1, max_size=30
)


@settings(max_examples=4, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(AWKWARD, st.floats(0, 1)), min_size=2, max_size=5))
def test_any_text_comes_back_with_the_same_reviews_scores_and_hash(db, admin, pages):
    study = factories.make_study(name=pages[0][0])
    lead, rubric = factories.lead_of(study), study.current_rubric().rubric
    levels = {factories.make_page(study, text, title=text).pk: level for text, level in pages}
    round_ = factories.start_round(study, [lead], sample_size=0)
    round_.assignments.update(reviewer=lead)
    for assignment in round_.assignments.all():
        page, marked = assignment.round_page.page, [Highlight(0, 1, rubric.items[0].key)]
        given_ = factories.answers(rubric, levels[page.pk])
        factories.submit(assignment, given_, note=page.title, highlights=marked)
    rounds.close_round(by=lead, round_=round_)

    copy = imported(exported(study), admin)

    assert picture(copy) == picture(study)
    assert Review.objects.filter(assignment__round__study=copy).count() == len(pages)
    assert datasets.freeze(by=admin, round_=copy.rounds.get()) is None


@pytest.mark.parametrize(
    ("small", "large", "words"),
    [(200, 600, 4000), pytest.param(5000, 50_000, 1100, marks=pytest.mark.slow)],
)
def test_memory_does_not_grow_with_the_study(db, admin, tmp_path, small, large, words):
    contents.tables()

    def peak(pages):
        study = factories.make_study()
        made = Page.objects.bulk_create(Page(study=study) for _ in range(pages))
        for some in batches(made):
            texts = (random.Random(p.pk).randbytes(words * 3).hex() for p in some)
            Snapshot.objects.bulk_create(
                Snapshot(page=page, text=text) for page, text in zip(some, texts, strict=True)
            )
        tracemalloc.start()
        with (tmp_path / "archive").open("w+b") as file:
            file.writelines(studies.export_study(by=admin, study=study))
            assert studies.import_study(by=admin, file=file).pages.count() == pages
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)  # Whatever is loaded once, is loaded.
    peaks = peak(small), peak(large)

    print("Peak bytes:", peaks)
    assert peaks[1] < 1.5 * peaks[0]
