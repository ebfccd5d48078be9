import shutil

import pytest
from django.urls import reverse

from annotator.services import jobs
from annotator.services.learning import encoders, runs, store
from language.messages import Refused
from tests import factories
from tests.learning import helpers
from tests.training import tiny


@pytest.fixture
def study(study, admin, encoder):
    helpers.choose(study, by=admin, encoder=encoder)
    return study


def pretrain(study, encoder):
    lead = factories.lead_of(study)
    started = encoders.start_pretraining(by=lead, study=study, base=encoder, epochs=2)
    factories.run_jobs()
    return study.encoders.get(pk=started.pk)


def verdict_on_another_machine(study, settings, tmp_path):
    """With the file store mounted elsewhere, and none of the trainer's cache."""
    shutil.rmtree(store.cache() / "pretrained", ignore_errors=True)
    files = f"studies/{study.pk}"
    shutil.move(settings.MEDIA_ROOT / files, tmp_path / files)
    settings.MEDIA_ROOT = tmp_path
    asked = helpers.assess(factories.lead_of(study), study, helpers.GOOD_TEXT)
    assert asked.verdict, asked.batch.job.cause
    return asked.verdict


def test_pretraining_needs_a_corpus(study, lead, encoder):
    with pytest.raises(Refused, match="needs a corpus"):
        encoders.start_pretraining(by=lead, study=study, base=encoder, epochs=1)


def test_a_pretrained_encoder_never_reads_test_pages_and_serves_any_recipe(
    study, lead, encoder, client, settings, tmp_path
):
    version = helpers.close_round(study)
    unreviewed = factories.make_page(study)
    reviewed = [version.pages.filter(side=side).first() for side in ("test", "develop")]
    helpers.add_corpus(study, *(page.snapshot.text for page in [*reviewed, unreviewed]))

    made = pretrain(study, encoder)

    assert (made.pretraining.dropped, len(made.pretraining.losses)) == (3, 3)
    assert made.pretraining.losses[-1] < made.pretraining.losses[0]
    client.force_login(lead)
    client.post(reverse("pretraining-use", args=[study.pk]), {"name": "pretrained:1"})
    assert "After epoch 2" in client.get(reverse("pretraining", args=[study.pk])).text

    (run,) = runs.retrain(by=lead, study=study, pairs=[("pca", "none")])
    factories.run_jobs()

    assert list(run.results.report.provenance.models) == ["pretrained:1"]
    assert str(settings.MEDIA_ROOT) not in run.results.card
    assert verdict_on_another_machine(study, settings, tmp_path).label == "high"


def test_a_stopped_pretraining_is_resumed_with_the_same_job(study, lead, encoder, monkeypatch):
    helpers.add_corpus(study)
    sent = []

    def stopped(attempt, module, job, events):
        sent.append(job)
        raise Refused("The job's process ended early.")

    monkeypatch.setattr("annotator.services.attempts.Attempt.run", stopped)
    made = pretrain(study, encoder)
    helpers.add_corpus(study, helpers.GOOD_TEXT)
    factories.make_page(study)

    jobs.retry(by=lead, job=made.job)
    factories.run_jobs()

    assert sent[0] == sent[1]


def test_an_encoder_that_read_what_later_became_test_pages_is_refused(study, encoder):
    helpers.add_corpus(study, *(page.text for page in tiny.planted(high=10, low=14)))
    helpers.choose(study, encoder=pretrain(study, encoder).name)

    quick, leaky = helpers.train(study, "tfidf-svm", "pca")

    assert quick.trained_at
    assert f"now in the dataset (pages: {leaky.version.size})" in str(leaky.job.cause)


def test_the_medical_recipe_pretrains_on_the_corpus_and_then_serves(
    study, lead, client, settings, tmp_path
):
    helpers.add_corpus(study)

    (run,) = helpers.train(study, "medical")

    assert run.job.state == "done", run.job.cause
    client.force_login(lead)
    inside = client.get(reverse("run", args=[run.pk], query={"tab": "inside"})).text
    assert "Held-out loss before" in inside
    assert verdict_on_another_machine(study, settings, tmp_path).label == "high"
