import re

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotator.models.rounds import Sighting
from annotator.models.runs import Comparison
from annotator.services.learning import analysis, results, runs, serving
from annotator.web.learning.run import TABS
from language.messages import Refused
from tests import factories
from tests.learning import helpers
from training.contract import Estimate, Target, difference


def tab(client, run, name):
    return client.get(reverse("run", args=[run.pk], query={"tab": name}))


def figure(client, run, **query):
    return client.get(reverse("run-figure", args=[run.pk, "svg"], query=query))


def test_every_tab_and_chart_of_a_run_is_served(study, lead, admin, client, encoder):
    helpers.choose(study, by=admin, encoder=encoder)
    (run,) = helpers.train(study, "pca+oversample")
    client.force_login(lead)

    pages = "".join(tab(client, run, name).text for name in TABS)

    charts = set(re.findall(r'<img src="[^"]+\?name=(\w+)', pages))
    assert charts == {
        "confusion", "probabilities", "reliability", "confidences", "embedding", "grid", "coverage",
    }  # fmt: skip
    assert all(b"<svg" in figure(client, run, name=name).content for name in charts)
    assert figure(client, run, name="other").status_code == 404
    assert run.version.content_hash in pages
    assert "Miyar model: pca" in pages


def test_the_surest_mistakes_link_to_their_page_and_reviews(study, lead, client):
    helpers.choose(study, repeats=2)
    (run,) = helpers.train(study, high=20, low=20, misleading=5)
    client.force_login(lead)

    response = tab(client, run, "mistakes")

    mistakes = response.context["mistakes"]
    wrong = {p.page_id for p in run.predictions.all() if p.label != p.predicted}
    assert sorted(row.page_id for _, row, _ in mistakes) == sorted(wrong) != []
    confidences = [prediction.confidence for prediction, *_ in mistakes]
    assert confidences == sorted(confidences, reverse=True)
    assert reverse("compare", args=[mistakes[0][1].round_page_id]) in response.text
    assert reverse("page", args=[mistakes[0][1].page_id]) in response.text


def test_results_by_term_and_by_site_cover_the_develop_pages(study):
    (run,) = helpers.train(study, high=24, low=36, sites=12)

    developed, found = run.version.pages.filter(side="develop"), run.results.analysis
    assert {subset.name: subset.pages for subset in found.by_term} == {
        term.text: developed.filter(page__term=term).count() for term in study.terms.all()
    }
    assert {s.name for s in found.by_site} == set(developed.values_list("page__site", flat=True))
    assert all(subset.metrics["accuracy"].low is not None for subset in found.by_site)


def test_test_results_stay_hidden_until_a_look_that_is_logged_and_counted(study, lead, client):
    first, second = helpers.train(study, "tfidf-svm", "tfidf-svm+oversample")
    client.force_login(lead)
    assert "Balanced accuracy" not in tab(client, first, "test").text
    assert figure(client, first, share="test").status_code == 404

    for _ in range(2):
        client.post(reverse("run-reveal", args=[first.pk]))

    assert f"Test pages: {first.version.test_size}." in tab(client, first, "test").text
    assert figure(client, first, share="test").status_code == 200
    assert "Looks at the test share so far: 1." in tab(client, second, "test").text
    assert figure(client, second, share="test").status_code == 404
    assert [c.by for c in study.changes.all() if "Revealed" in c.what.text] == [lead]


def test_a_lead_who_has_yet_to_review_these_pages_sees_no_result(study, lead, client):
    (run,) = helpers.train(study)
    results.look_at_test(by=lead, run=run)
    blind, round_ = helpers.lead_who_owes_reviews(study)
    client.force_login(blind)

    pages = [client.get(reverse("runs", args=[study.pk])), *(tab(client, run, t) for t in TABS)]

    for page in pages:
        assert "your own review queue" in page.text
        assert 'class="estimate"' not in page.text
    assert figure(client, run).status_code == figure(client, run, share="test").status_code == 404
    with pytest.raises(Refused, match="your own review queue"):
        results.look_at_test(by=blind, run=run)
    assert not Sighting.objects.filter(user=blind).exists()

    factories.review_all(round_, blind, lambda page: factories.answers(round_.rubric))
    assert 'class="estimate"' in tab(client, run, "results").text


def test_whoever_sees_results_is_no_longer_blind_to_their_pages(study, admin, client):
    (run,) = helpers.train(study)
    client.force_login(admin)

    client.get(reverse("runs", args=[study.pk]))

    seen = Sighting.objects.filter(user=admin).values_list("page", flat=True)
    assert set(seen) == set(run.predictions.values_list("page", flat=True))


def test_runs_are_paired_both_ways_and_ranked_only_on_the_same_folds(study, lead, client):
    plain, edited = helpers.train(study, "tfidf-svm", "tfidf-svm+random", misleading=4, high=16)
    helpers.choose(study, "tfidf-svm", folds=2)
    runs.retrain(by=lead, study=study)
    factories.run_jobs()

    for ours, theirs in [(plain, edited), (edited, plain)]:
        found = results.differences_from(theirs)
        expected = difference(*map(analysis.predictions_of, (ours, theirs)), Target())["entropy"]
        assert list(found) == [ours.pk]
        entropy = found[ours.pk]["entropy"]
        assert expected.value != 0
        assert (entropy.value, entropy.low, entropy.high) == pytest.approx(
            (expected.value, expected.low, expected.high)
        )
    client.force_login(lead)
    page = client.get(reverse("runs", args=[study.pk], query={"against": plain.pk}))
    assert [run for run, *_ in page.context["differences"]] == [edited]
    assert "Runs with other folds cannot be paired" in page.text
    study.runs.filter(pk=plain.pk).update(merit=2)
    assert serving.in_service(study) == study.runs.latest("pk")


def test_the_curve_relabels_earlier_rounds_under_the_latest_cut_off(study, lead, client):
    # Scores of 12 and 6 are high and low at first. Once 39 occurs, 12 is low too.
    (first,) = helpers.train(study, levels=(0.25, 0))
    (second,) = helpers.train(study, levels=(1, 0))

    earlier, latest = second.results.analysis.curve

    assert first.metrics["accuracy"].value > 0.9
    assert (earlier.round, earlier.pages) == (1, first.predictions.count())
    assert earlier.relabelled == first.predictions.filter(label="high").count()
    assert earlier.metrics["accuracy"].value < 0.7
    assert (latest.round, latest.relabelled, latest.metrics) == (2, 0, second.metrics)
    client.force_login(lead)
    assert "name=curve" in client.get(reverse("runs", args=[study.pk])).text
    assert b"<svg" in figure(client, second, name="curve").content


@pytest.mark.parametrize(
    ("gain", "advice"),
    [
        (Estimate(0.08, 0.02, 0.14), "looks worth it"),
        (Estimate(0.0, -0.01, 0.01), "unlikely to help"),
        (Estimate(0.03, -0.05, 0.11), "cannot be told from chance"),
        (Estimate(None), "cannot be told from chance"),
    ],
)
def test_advice_on_labelling_follows_the_interval_of_the_gain(gain, advice):
    assert advice in str(results.labelling_advice({"auc": gain}))


def test_the_best_on_the_latest_folds_serves_until_an_admin_rolls_back(study, lead, admin, client):
    (old,) = helpers.train(study)
    worse, better = helpers.train(study, "tfidf-svm", "tfidf-svm+oversample")
    study.runs.filter(pk=better.pk).update(merit=0.2)
    study.runs.filter(pk=worse.pk).update(merit=0.1)
    assert serving.in_service(study) == better
    with pytest.raises(PermissionDenied):
        serving.pin(by=lead, run=old)

    client.force_login(admin)
    roll_back = reverse("run-pin", args=[old.pk])
    assert roll_back in client.get(reverse("runs", args=[study.pk])).text
    client.post(roll_back)
    (newest,) = helpers.train(study)
    assert serving.in_service(study) == old

    client.post(reverse("unpin", args=[study.pk]))
    assert serving.in_service(study) == newest


def test_queries_do_not_grow_with_pages_rounds_or_runs(study, lead, client):
    def queries(run):
        with CaptureQueriesContext(connection) as captured:
            client.get(reverse("runs", args=[study.pk]))
            for name in TABS:
                tab(client, run, name)
        return len(captured)

    client.force_login(lead)
    few = queries(helpers.train(study, high=14, misleading=3)[0])
    pairs = ["tfidf-svm", "tfidf-svm+oversample", "tfidf-svm+random"]

    assert queries(helpers.train(study, *pairs, high=20, low=20, misleading=7)[0]) == few


def test_the_models_page_warns_when_the_one_in_service_may_be_guessing(study, lead, client):
    (run,) = helpers.train(study)
    client.force_login(lead)
    models = reverse("runs", args=[study.pk])
    assert "better than guessing" not in client.get(models).text

    study.runs.update(metrics=run.metrics | {"balanced_accuracy": Estimate(0.55, 0.45, 0.65)})

    assert "better than guessing" in client.get(models).text


def test_a_model_of_the_items_serves_unless_another_is_clearly_better(study, encoder):
    helpers.choose_rubric(study, encoder)
    trained = {str(run): run for run in helpers.train(study, "rubric", "tfidf-svm")}
    full, plain = trained["rubric"], trained["tfidf-svm"]
    study.runs.filter(pk=plain.pk).update(merit=2)
    assert serving.in_service(study) == full

    guessing = full.metrics | {"balanced_accuracy": Estimate(0.55, 0.45, 0.65)}
    study.runs.filter(pk=full.pk).update(metrics=guessing)
    assert serving.in_service(study) == plain
    study.runs.filter(pk=full.pk).update(metrics=full.metrics)

    worse = {"mcc": Estimate(-0.3, -0.5, -0.1)}
    Comparison.objects.update(first=full, second=plain, differences=worse)

    assert serving.in_service(study) == plain


def test_a_test_share_locked_by_site_is_resampled_by_site_whatever_the_folds(study, lead, client):
    helpers.choose(study, split="page")
    (run,) = helpers.train(study, high=16, low=20, sites=12)
    results.look_at_test(by=lead, run=run)
    client.force_login(lead)

    groups = {prediction.group for prediction in results.on_test_share(lead, run).predictions}

    sites = {row.page.site for row in run.version.pages.filter(side="test")}
    assert len(groups) == len(sites) < run.version.test_size
    assert "each site as one unit" in tab(client, run, "test").text
