import pytest
from django.apps import apps

from annotator.services import rounds
from annotator.services.collection import flow, screening
from annotator.services.learning import plans
from annotator.services.posts import filters, lexicons
from language.messages import Refused
from tests import factories
from tests.collection.helpers import import_rows
from tests.posts.helpers import of_kind, post_study, posts, screen


def everything_stored():
    return str([list(table._base_manager.values()) for table in apps.get_models()])


def test_no_table_ever_holds_a_posts_author(db):
    study = post_study()
    rows = [*posts("accurate", 2), {"tweet_id": "x", "tweet": "@someone7 @someone8"}]
    rows += [{"link": "https://x.com/someone9/status/9", "tweet": "دواء", "title": "by @someone9"}]

    imported = import_rows(study, rows)

    assert imported.added == 3 and "someone" not in everything_stored()
    assert "Posts with nothing but handles were left out (1). Rows: 4" in map(str, imported.notes)
    assert import_rows(study, rows).added == 0
    later = [{"link": "https://x.com/someone9/status/9", "label": "Accurate"}]
    assert import_rows(study, later).round.pages.get().snapshot.text == "دواء"


@pytest.mark.django_db(transaction=True)
def test_a_new_lexicon_brings_back_what_the_old_one_shut_out_but_not_what_the_lead_did(client):
    study = post_study()
    client.force_login(lead := factories.lead_of(study))
    import_rows(study, [*posts("accurate", 1), *posts("wordless", 3)])
    client.post(f"/studies/{study.pk}/posts/exclude/")
    assert (flow.flow_of(study).exclusions, screening.waiting(study).count()) == (
        [("No health word", 3)],
        1,
    )
    read = study.pages.filter(given_id="wordless-0")
    for verdict in [("undecided",), ("excluded", read.get().reason_id)]:
        screening.decide(by=lead, study=study, chosen=read, verdict=screening.Verdict(*verdict))

    lexicons.save(by=lead, study=study, words="قهوة")
    factories.run_jobs()

    assert dict(screening.waiting(study).values_list("given_id", "proposal")) == {
        "accurate-0": "no health word",
        "wordless-1": "",
        "wordless-2": "",
    }


def test_the_filter_never_learns_from_proposals_that_nobody_read(db):
    study = post_study()
    lead = factories.lead_of(study)
    import_rows(study, [*posts("accurate", 25), *posts("wordless", 25)])
    screen(study, "accurate", 2)
    screening.accept_proposals(by=lead, study=study)

    with pytest.raises(Refused, match="So far: 2 and 0"):
        filters.start(by=lead, study=study)


@pytest.mark.django_db(transaction=True)
def test_posts_go_from_a_file_through_two_filters_and_two_reviewers_to_a_model(client):
    study = post_study()
    client.force_login(lead := factories.lead_of(study))
    sizes = {"accurate": 24, "inaccurate": 24, "figurative": 30, "wordless": 10}
    import_rows(study, [post for kind, size in sizes.items() for post in posts(kind, size)])
    for kind, count in [("accurate", 10), ("inaccurate", 10), ("figurative", 20)]:
        screen(study, kind, count)

    client.post(f"/studies/{study.pk}/posts/train/")
    factories.run_jobs()
    client.post(f"/studies/{study.pk}/screening/accept/")

    assert list(study.jobs.exclude(state="done").values_list("cause", "log")) == []
    assert "28 of 38" in client.get(f"/studies/{study.pk}/posts/").text
    counted = flow.flow_of(study)
    assert (counted.sources, counted.included) == ([("Posts", 88)], 48)
    assert counted.exclusions == [("Off topic", 30), ("No health word", 10)]

    huda, omar = (factories.make_user(name, study=study) for name in ("Huda", "Omar"))
    round_ = factories.start_round(
        study, [huda, omar], sample_size=48, consensus_rule=study.consensus_rule
    )
    omars = {"accurate-0": "inaccurate", "inaccurate-0": "accurate", "inaccurate-1": "unsure"}
    for reviewer, own in [(huda, {}), (omar, omars)]:
        factories.review_all(
            round_,
            reviewer,
            lambda page, own=own: {"accuracy": own.get(page.given_id, page.given_id.split("-")[0])},
        )
    plans.choose(by=lead, study=study, pairs=[("tfidf-svm", "none")])
    version = rounds.close_round(by=lead, round_=round_)
    factories.run_jobs()

    assert (version.size, version.left_out) == (45, {"not unanimous": 2, "ruled out": 1})
    assert not version.pages.filter(page__in=of_kind(study, "figurative")).exists()
    run = study.runs.get()
    assert run.trained_at and run.metrics["accuracy"].value > 0.9
    assert "Not unanimous" in client.get(f"/runs/{run.pk}/").text


def test_the_list_shows_what_a_post_says(db, client):
    study = post_study()
    import_rows(study, [{"tweet_id": "17", "tweet": "الملح يرفع <b>الضغط</b>"}])
    client.force_login(factories.lead_of(study))

    assert "الملح يرفع &lt;b&gt;الضغط" in client.get(f"/studies/{study.pk}/pages/").text
