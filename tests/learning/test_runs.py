from pathlib import Path

import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.urls import reverse

from annotator.models.jobs import Job
from annotator.models.runs import Comparison, RunReport
from annotator.services import attempts, jobs, workers
from annotator.services.learning import analysis, runs, serving, store
from language.messages import Refused
from tests import factories
from tests.learning import helpers


def test_closing_a_round_queues_the_default_set_ups_quickest_first(study):
    version = helpers.close_round(study)

    queued = Job.objects.filter(kind="train").order_by("pk")
    names = [str(job.run) for job in queued]
    assert names == ["tfidf-svm", "pca", "rubric", "pca + back-translation"]
    assert {(job.queue, job.run.version) for job in queued} == {("train", version)}


def slow_run_under_way(study):
    helpers.choose(study, "pca+back-translation")
    job = helpers.close_round(study).runs.get().job
    Job.objects.filter(pk=job.pk).update(state="running")
    return job


def test_a_lead_lets_a_quick_run_overtake_the_slow_one_that_it_waits_for(study, lead, client):
    slow = slow_run_under_way(study)
    quick, slower = runs.retrain(
        by=lead, study=study, pairs=[("tfidf-svm", "none"), ("base", "back-translation")]
    )
    client.force_login(lead)
    page = client.get(reverse("job", args=[quick.job_id]), headers={"HX-Request": "true"}).text
    assert "pca + back-translation" in page
    assert "Let quicker jobs go first" in page
    with pytest.raises(Refused):
        jobs.overtake(by=lead, job=slower.job)

    client.post(reverse("job-overtake", args=[quick.job_id]))
    order = []
    # The broker's next message may be for any of them.
    attempts.run(slower.job_id, {"train": lambda attempt: order.append(attempt.job)})

    assert order == [quick.job, slow, slower.job]


def test_a_run_of_another_study_is_neither_named_nor_interrupted(study, lead, client):
    slow_run_under_way(factories.make_study())
    helpers.choose(study, "tfidf-svm")
    job = helpers.close_round(study).runs.get().job

    client.force_login(lead)
    page = client.get(reverse("job", args=[job.pk]), headers={"HX-Request": "true"}).text

    assert "a job of another study" in page
    assert "back-translation" not in page
    with pytest.raises(Refused):
        jobs.overtake(by=lead, job=job)


def test_a_run_predicts_each_develop_page_once_and_stores_its_model(study):
    (run,) = helpers.train(study)

    developed = run.version.pages.filter(side="develop").values_list("page", "label")
    assert sorted(run.predictions.values_list("page", "label")) == sorted(developed)
    assert run.metrics["balanced_accuracy"].value > 0.9
    assert run.baseline["balanced_accuracy"].value == 0.5
    assert run.results.report.test is None
    assert run.results.test.calibrated.pages == run.version.test_size
    assert default_storage.exists(f"{run.folder}/README.md")
    assert not list(store.cache().glob("run-*"))


def test_a_failing_run_gives_its_remedy_and_the_others_go_on(study, admin, client, tmp_path):
    helpers.choose(study, by=admin, encoder=str(tmp_path))
    # The longer set-up is listed first, and queued last.
    quick, broken = helpers.train(study, "pca", "tfidf-svm")

    assert (quick.job.state, broken.job.state) == ("done", "failed")
    assert serving.in_service(study) == quick
    client.force_login(admin)
    page = client.get(reverse("runs", args=[study.pk])).text
    assert "could not be loaded" in page
    assert "give its folder" in page


@pytest.mark.parametrize(
    ("pages", "needed"),
    [
        ({"high": 2, "low": 20}, "at least 4 different pages of each class"),
        ({"high": 0, "low": 20}, "Every page has the same score"),
    ],
)
def test_too_little_to_learn_from_closes_the_round_and_says_what_is_needed(
    study, lead, client, pages, needed
):
    version = helpers.close_round(study, **pages)

    assert not version.runs.exists()
    client.force_login(lead)
    assert needed in client.get(reverse("runs", args=[study.pk])).text
    with pytest.raises(Refused, match=needed):
        runs.retrain(by=lead, study=study)


def test_what_is_needed_tells_no_label_to_a_lead_who_must_stay_blind(study, client):
    helpers.close_round(study, high=2, low=20)
    client.force_login(helpers.lead_who_owes_reviews(study)[0])

    page = client.get(reverse("runs", args=[study.pk])).text

    assert "Training needs more labelled pages." in page
    assert "“high”" not in page


def test_retraining_twice_does_not_queue_a_set_up_twice(study, lead, reviewers):
    with pytest.raises(Refused, match="Close a round first"):
        runs.retrain(by=lead, study=study)
    helpers.train(study)

    (again,) = runs.retrain(by=lead, study=study)

    assert again.job.state == "queued"
    with pytest.raises(Refused, match="already being trained"):
        runs.retrain(by=lead, study=study)
    with pytest.raises(PermissionDenied):
        runs.retrain(by=reviewers[0], study=study)


def test_heavy_recipes_state_their_time_on_a_cpu_and_go_to_a_gpu_worker_if_any(study, lead, client):
    helpers.choose(study, "base", "pca")
    helpers.close_round(study)
    client.force_login(lead)
    assert "On a CPU this takes about" in client.get(reverse("runs", args=[study.pk])).text
    assert {run.job.queue for run in study.runs.all()} == {"train"}
    for run in study.runs.all():
        jobs.cancel(by=lead, job=run.job)

    workers.report(name="a machine", queues=["gpu"])
    started = runs.retrain(by=lead, study=study)

    assert {str(run): run.job.queue for run in started} == {"pca": "train", "base": "gpu"}
    helpers.choose(study, "base", device="cpu")
    assert runs.retrain(by=lead, study=study)[0].job.queue == "train"


def test_a_run_cancelled_while_saving_leaves_nothing_and_can_be_tried_again(
    study, lead, monkeypatch
):
    analyse, models = analysis.analyse, Path(default_storage.path(f"studies/{study.pk}/models"))
    before = set(models.rglob("*.json"))

    def cancelled_meanwhile(run, *arguments):
        jobs.cancel(by=lead, job=run.job)
        return analyse(run, *arguments)

    monkeypatch.setattr(analysis, "analyse", cancelled_meanwhile)
    (run,) = helpers.train(study)
    assert (run.job.state, run.trained_at, serving.in_service(study)) == ("cancelled", None, None)
    assert set(models.rglob("*.json")) == before

    monkeypatch.setattr(analysis, "analyse", analyse)
    jobs.retry(by=lead, job=run.job)
    factories.run_jobs()

    assert serving.in_service(study) == run
    assert run.predictions.count() == run.version.pages.filter(side="develop").count()


def test_a_job_that_is_repeated_after_its_results_were_saved_changes_nothing(study):
    _, second = helpers.train(study, "tfidf-svm", "tfidf-svm+oversample")

    Job.objects.filter(kind="train").update(state="queued")
    factories.run_jobs()

    assert set(Job.objects.values_list("state", flat=True)) == {"done"}
    assert study.runs.get(pk=second.pk).folder == second.folder
    assert (RunReport.objects.count(), Comparison.objects.count()) == (2, 1)
