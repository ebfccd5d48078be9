import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotator.domain import sentences
from annotator.models.searches import Hit, Search
from annotator.services import rounds
from annotator.services.learning import assessments, examples, old_models, plans, results, serving
from annotator.services.learning.to_assess import pasted
from language.messages import Refused
from tests import factories
from tests.learning import helpers as learning
from tests.protocols import helpers
from tests.training import tiny


def test_the_credibility_table_fills_cell_by_cell_and_one_button_trains_the_rest(client, admin):
    study = helpers.study_of("credibility", admin)
    learning.choose(study, "hybrid", "tree-signals", folds=2)
    helpers.settle(study, helpers.credibility, high=9, low=9, unsure=2)
    tree, hybrid = sorted(helpers.finished(study), key=str, reverse=True)
    client.force_login(admin)

    table = client.get(reverse("runs", args=[study.pk]), {"metric": "mcc"}).context["table"]
    client.post(reverse("retrain", args=[study.pk]), {"table": ""})

    filled = {
        (str(row), str(column)): cell
        for row, cells in table["rows"]
        for column, cell in zip(table["columns"], cells, strict=True)
        if cell[0]
    }
    assert filled == {
        ("SVM", "TF-IDF and signals"): (hybrid, hybrid.metrics["mcc"]),
        ("Decision tree", "Page signals"): (tree, tree.metrics["mcc"]),
    }
    assert len({run.setup.recipe for run in study.runs.all()}) == study.runs.count() == 20
    # Two unknown pages are too few to learn from, and do not stop the other classes.
    assert hybrid.results.report.target.classes == ["not_credible", "credible"]
    assert "Too few pages hold “Unknown”" in helpers.every_tab(client, hybrid)["results"]


def test_a_page_has_the_best_rank_that_it_or_its_duplicate_was_given(study):
    first, second = learning.close_round(study, high=1, low=1).pages.order_by("page")
    twin = factories.make_page(study, decision="duplicate", merged_into=first.page)
    search = Search.objects.create(study=study, term=study.terms.first(), engine="bing")
    for page, rank in [(first.page, 40), (first.page, 12), (twin, 7)]:
        Hit.objects.create(search=search, page=page, rank=rank)

    signals = {int(one.id): one.signals for one in examples.load(first.version)}

    assert signals == {first.page_id: {"rank": 7}, second.page_id: {}}


def test_each_listed_transformer_gets_a_run_and_the_ensemble_joins_them(client, admin):
    study = helpers.study_of("post-accuracy", admin)
    client.force_login(factories.make_user("Lead", study=study, role="lead"))
    settings = reverse("training-settings", args=[study.pk])

    helpers.submit_as_shown(client, settings, **{"option-encoders": "one/first\r\n two/second\r\n"})
    label = {"high": "accurate", "low": "inaccurate"}
    version = helpers.settle(study, lambda planted: {"accuracy": label[planted]}, high=8, low=8)

    runs = {str(run): run.setup for run in version.runs.all()}
    assert runs.keys() == {
        "tfidf-svm", "bilstm", "transformer (first)", "transformer (second)", "ensemble",
    }  # fmt: skip
    assert plans.named_in(dict(runs["ensemble"].options), "models") == ["one/first", "two/second"]


def test_uploaded_word_vectors_reach_a_worker_that_shares_only_the_store(client, admin, settings):
    far = {"BACKEND": "django.core.files.storage.InMemoryStorage"}
    settings.STORAGES = settings.STORAGES | {"default": far}
    study = helpers.study_of("credibility", admin)
    lead = factories.make_user("Lead", study=study, role="lead")
    words = {label: text.split() for label, text in tiny.SIGNALS["ar"].items()}
    lines = [f"{word} 1 0" for word in words["high"]] + [f"{word} 0 1" for word in words["low"]]
    file = SimpleUploadedFile("our words.vec", "\n".join(["10 2", *lines]).encode())
    client.force_login(lead)

    typed = {"pairs": ["svm-vectors+none"], "folds": "2", "option-vectors_upload": file}
    helpers.submit_as_shown(client, reverse("training-settings", args=[study.pk]), **typed)
    helpers.settle(study, helpers.credibility, high=8, low=8)
    (run,) = helpers.finished(study)

    name = study.recipe_files.get().name
    assert name.endswith("-our_words.vec")
    assert name in run.results.report.provenance.models
    assert str(settings.MIYAR_HOME) not in helpers.every_tab(client, run)["record"]
    assert learning.assess(lead, study, learning.GOOD_TEXT).verdict.label == "credible"


@pytest.mark.parametrize(
    ("option", "value", "said"),
    [
        ("vectors", "{folder}/words.vec", "Only an admin"),
        ("dictionary", "../words.dic", "not a file of this study"),
        ("encoders", "owner/model, {folder}", "Only an admin"),
        ("encoders", "../../model", "not a hub name"),
        ("trials", "0", "whole number"),
    ],
)
def test_a_lead_names_no_server_path_even_for_an_unticked_recipe(
    study, lead, tmp_path, option, value, said
):
    with pytest.raises(Refused, match=said):
        plans.choose(
            by=lead, study=study, pairs=[], options={option: value.format(folder=tmp_path)}
        )


def test_a_file_that_an_admin_named_stays_when_a_lead_saves(client, study, lead, admin, tmp_path):
    address, path = reverse("training-settings", args=[study.pk]), str(tmp_path / "large.bin")
    for user, typed in [(admin, path), (lead, str(tmp_path / "other.bin"))]:
        client.force_login(user)
        saved = helpers.submit_as_shown(client, address, **{"option-vectors_path": typed})

        assert saved.status_code == 302
        assert plans.of(study).options["vectors"] == path


def test_the_run_pages_show_a_model_of_sentences_by_sentence(client, admin):
    study, marked = helpers.study_of("honcode", admin), []
    plans.choose(by=admin, study=study, pairs=[("sentences", "none")], options={"trials": "1"})
    learning.choose(study, "sentences", folds=2)
    lines = tiny.planted("en", sentences=1, high=14, low=14)
    for number in range(14):
        page = factories.make_page(study, f"{lines[number].text} {lines[14 + number].text}")
        keys = [sentences.key_of(*span) for span in sentences.split(page.snapshot.text)]
        marks = ["authority", "none"] if number % 5 else ["none", "none"]
        marked.append((page, dict(zip(keys, marks, strict=True))))
    round_ = factories.import_answers(
        by=admin, rubric_version=study.current_rubric(), answers=marked
    )
    version = rounds.close_round(by=admin, round_=round_)
    (run,) = helpers.finished(study)
    client.force_login(admin)
    results.look_at_test(by=admin, run=run)

    tabs = helpers.every_tab(client, run)

    assert (version.answered["authority"], version.answered["none"]) == (11, 17)
    assert f"Sentences: {2 * (version.size - version.test_size)}," in tabs["results"]
    (_, _, sentence), *_ = results.mistakes(admin, run)
    assert sentence in [line.text for line in lines]
    assert sentence in tabs["mistakes"]
    assert (
        reverse("site-report", args=[study.pk]) in client.get(f"/studies/{study.pk}/assess/").text
    )
    with pytest.raises(Refused, match="reads sentences"):
        assessments.ask(by=admin, study=study, pages=pasted(lines[0].text))


def test_removing_old_models_keeps_their_results_and_every_model_still_needed(
    client, study, lead, admin
):
    reported, old, previous, newest = (learning.train(study, high=7, low=7)[0] for _ in range(4))
    results.look_at_test(by=lead, run=reported)
    client.force_login(lead)

    client.post(reverse("remove-old-models", args=[study.pk]))

    assert not default_storage.exists(old.folder)
    assert all(default_storage.exists(run.folder) for run in (reported, previous, newest))
    assert "files were removed" in helpers.every_tab(client, old)["results"]
    with pytest.raises(Refused, match="files were removed"):
        serving.pin(by=admin, run=old)
    with pytest.raises(Refused, match="no old model"):
        old_models.remove(by=lead, study=study)
