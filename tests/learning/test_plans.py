import pytest
from django.core.exceptions import PermissionDenied
from django.urls import reverse

from annotator.models.jobs import Job
from annotator.models.runs import Run, RunReport
from annotator.models.studies import Change
from annotator.services import jobs
from annotator.services.learning import plans, store
from annotator.web.learning.run import TABS
from language.messages import Refused
from tests import factories
from tests.learning import helpers
from tests.training.libre import libretranslate
from training.contract import DEFAULT_ENCODER, PUBLISHED, Translator

KEY = "a-secret-translator-key"
FORM = {
    "pairs": ["tfidf-svm+back-translation"],
    "encoder": DEFAULT_ENCODER,
    "long_pages": "whole",
    "kind": "local",
    "split": "site",
    "folds": "5",
    "error_percent": "20",
    "repeats": "1",
    "seed": "0",
}


def save(client, user, study, **changes):
    client.force_login(user)
    return client.post(reverse("training-settings", args=[study.pk]), FORM | changes)


def test_the_default_translator_is_local_and_suits_the_language(study):
    english = factories.make_study(language="en")

    assert plans.of(study).common.translator == Translator(kind="local")
    assert plans.of(english).common.translator == Translator(outward="google/flan-t5-small")


def test_settings_typed_in_arabic_digits_reach_the_next_runs(study, lead, client):
    choices = {"pairs": ["ica+oversample"], "encoder": "\u200eowner/model ", "long_pages": "first"}
    save(client, lead, study, folds="٣", seed="٧", error_percent="٥", is_exact="on", **choices)

    setup = helpers.close_round(study).runs.get().setup

    assert (setup.recipe, setup.augmentation, setup.encoder) == ("ica", "oversample", "owner/model")
    assert (setup.long_pages, setup.folds, setup.seed) == ("first", 3, 7)
    assert setup.error_rate == 0.05
    assert (setup.precision, setup.device) == ("float32", "cpu")


def test_the_published_set_up_is_one_choice(study, lead, client):
    helpers.choose(study, "tfidf-svm")
    client.force_login(lead)

    client.post(reverse("training-published", args=[study.pk]))

    assert plans.setups(plans.of(study))[1:] == [PUBLISHED]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"pairs": ["pca+paraphrase"]}, "needs a paraphrasing model"),
        ({"pairs": ["medical+none"]}, "needs a corpus"),
        ({"pairs": [], "folds": "1"}, "Use from 2 to 20 folds"),
        ({"kind": "libretranslate"}, "needs its server"),
        ({"kind": "libretranslate", "url": "http://me:pw@127.0.0.1"}, "the address alone"),
        ({"encoder": "../models/bert"}, "is not a hub name"),
        ({"encoder": "pretrained:1"}, "is not a hub name"),
    ],
)
def test_settings_that_cannot_run_are_refused_with_the_cause(study, admin, client, changes, cause):
    assert cause in save(client, admin, study, **changes).text
    assert plans.of(study).pk is None


@pytest.mark.parametrize("field", ["encoder", "summariser", "paraphraser", "outward", "back"])
def test_only_an_admin_names_a_folder(study, lead, admin, client, tmp_path, field):
    folder = {field: str(tmp_path)}

    assert "Only an admin can name a folder" in save(client, lead, study, **folder).text
    assert save(client, admin, study, **folder).status_code == 302
    # A lead may keep what the admin chose.
    assert save(client, lead, study, seed="1", **folder).status_code == 302


def test_a_hub_name_is_never_taken_for_a_folder_beside_the_worker(study, tmp_path, monkeypatch):
    (tmp_path / "owner/model").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)

    with pytest.raises(Refused, match="also a folder"):
        store.locate(study, "owner/model")


def test_a_lead_cannot_send_pages_to_a_remote_translator(study, lead, client):
    save(client, lead, study, kind="libretranslate", url="http://127.0.0.1:9", key=KEY)

    assert plans.of(study).common.translator == Translator(kind="local")
    with pytest.raises(PermissionDenied):
        helpers.choose(
            study, translator=Translator(kind="libretranslate", url="http://127.0.0.1:9")
        )


@pytest.mark.parametrize(("expected", "state"), [(KEY, "done"), ("another key", "failed")])
def test_the_key_reaches_the_translator_and_nothing_else(study, admin, client, expected, state):
    with libretranslate(key=expected) as server:
        save(client, admin, study, kind="libretranslate", url=server.url, key=KEY)
        save(client, admin, study, kind="libretranslate", url=server.url)
        version = helpers.close_round(study)
        factories.run_jobs()
    run = version.runs.get()

    assert run.job.state == state
    assert {request["api_key"] for request in server.requests} == {KEY}
    addresses = [reverse(name, args=[study.pk]) for name in ("runs", "training-settings")]
    addresses += [reverse("run", args=[run.pk], query={"tab": tab}) for tab in TABS]
    seen = [client.get(address).text for address in addresses]
    seen += [str(list(table.objects.values())) for table in (Job, Run, RunReport, Change)]
    if run.folder:
        seen += [path.read_text("latin-1") for path in store.local(run.folder).iterdir()]
    assert not any(KEY in text for text in seen)


def test_a_translator_that_was_given_up_gets_no_text_and_leaves_no_key(study, lead, admin, client):
    with libretranslate() as server:
        save(client, admin, study, kind="libretranslate", url=server.url, key=KEY)
        run = helpers.close_round(study).runs.get()
        jobs.cancel(by=lead, job=run.job)
        save(client, admin, study, kind="local")

        jobs.retry(by=lead, job=run.job)
        factories.run_jobs()

    run.job.refresh_from_db()
    assert "no longer uses this run's translator" in str(run.job.cause)
    assert (server.requests, plans.of(study).translator_key) == ([], "")
