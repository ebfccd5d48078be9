import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_limits

from language.messages import Refused
from tests.training.running import balanced_accuracy, run
from tests.training.test_rubric import TARGET, reviewed
from training.assessing import assess
from training.contract import AssessJob, Page
from training.criteria import categories, features, item

LIWC = "%\r\n1\tmoney\r\n2\tbody (Body)\r\n%\r\ncost*\t1\r\nأَدْوِية\t1\t2\r\n\r\nkind of\t2\r\n"


@pytest.fixture(autouse=True)
def _one_core():
    with threadpool_limits(1):
        yield


def learn(output="", **options):
    chosen = tuple(sorted(options.items()))
    return run(
        reviewed(60), recipe="criteria", target=TARGET, folds=2, options=chosen, output=output
    )


@pytest.mark.parametrize(
    ("selection", "classifier", "sampling"),
    [("correlation", "svm", "under"), ("logistic", "bayes", "over"), ("logistic", "svm", "smote")],
)
def test_each_item_is_learnt_and_names_its_telling_features(selection, classifier, sampling):
    report = learn(selection=selection, classifier=classifier, sampling=sampling)

    for key in ("sources", "kind", "dated"):
        assert report.folds.items[key]["auc"].value > 0.85, key
    assert balanced_accuracy(report) > 0.65
    first = report.features["dated"][0]
    assert (first.name, first.weight) == ("signal: date", pytest.approx(1, abs=1e-3))
    assert "always" not in report.features


def test_a_saved_vote_needs_no_dictionary_file(tmp_path, monkeypatch):
    monkeypatch.setattr("training.criteria.item._TREES", 10)
    dictionary = tmp_path / "own.dic"
    dictionary.write_text("%\n1\tscience\n%\nدراس*\t1\n", encoding="utf-8")
    model = str(tmp_path / "model")
    report = learn(model, selection="forest", classifier="vote", dictionary=str(dictionary))
    dictionary.unlink()
    new = reviewed(20, seed=1)

    pages = [Page(id=one.id, text=one.text, signals=one.signals) for one in new]
    verdicts = assess(AssessJob(model=model, pages=pages))

    assert "category: science" in [feature.name for feature in report.features["sources"]]
    said = [verdict.items[0].answer for verdict in verdicts]
    assert said == [one.answers["sources"] for one in new]


def test_an_unknown_signal_counts_as_the_usual_one_and_not_as_absent():
    table = features.Table.fit([{"signal: date": shown} for shown in (1, 1, 1, 0)])

    assert table([{}, {"signal: date": 0}]).toarray().tolist() == [[0.75], [0]]


def test_a_feature_that_never_varies_tells_nothing():
    constants = np.tile(np.linspace(0.1, 1, 50, dtype=np.float32), (21, 1))

    assert not item.correlations(sparse.csr_matrix(constants), np.arange(21) % 2).any()


def test_english_has_every_family_and_arabic_all_but_parts_of_speech():
    def families(title, text):
        read = features.of_text(f"{title}\n{text}", categories.built_in())
        return features.of_page(Page(id="1", title=title, text=text, signals={"rank": 4}), read)

    english = families(
        "Drug costs", "Dr. Lee of the University said that the drug costs $40. See www.example.org"
    )
    arabic = families(
        "تكلفة الدواء", "قال الدكتور علي من جامعة دمشق إن الدواء بالتكلفة نفسها www.example.org"
    )

    for found in (english, arabic):
        assert found["category: money"] > 0
        assert found["title: likeness to the text"] > 0.2
        assert (found["names: people"], found["names: organisations"]) == (1, 1)
        assert (found["links: addresses"], found["signal: rank"]) == (1, 0.25)
    assert english["tagged: said/VBD"] == 1
    assert not [name for name in arabic if name.startswith(("tagged", "part of"))]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_liwc_dictionary_is_read_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "own.dic"
    path.write_bytes(LIWC.encode(encoding))

    dictionary = categories.read(path)

    assert categories.of_word("costly", dictionary) == ["money"]
    assert categories.of_word("والادويه", dictionary) == ["money", "body"]
    assert categories.of_word("cos", dictionary) == []


def test_a_dictionary_in_a_code_page_is_refused_and_not_guessed_at(tmp_path):
    path = tmp_path / "own.dic"
    path.write_bytes("%\n1\tmoney\n%\nتكلفة\t1\nسعر\t1\n".encode("cp1256"))

    with pytest.raises(Refused, match="UTF-8"):
        categories.read(path)


@pytest.mark.parametrize(
    ("text", "line"), [("", 1), ("cost\t1\n", 1), ("%\n1\tmoney\n%\ncost\t1\npay\t7\n", 5)]
)
def test_a_bad_dictionary_names_its_line(tmp_path, text, line):
    path = tmp_path / "own.dic"
    path.write_text(text)

    with pytest.raises(Refused, match=f"Line {line} "):
        categories.read(path)
