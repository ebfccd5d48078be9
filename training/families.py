"""The recipes of the published protocols, each family under the name of its rubric."""

from language.messages import message
from training.choices import Cell, Choice, Option, Recipe

VECTORS = Option(
    "vectors",
    message("A word2vec or fastText file. With none, vectors are learnt from the training texts."),
    label=message("Word vectors"),
    kind="file",
)
TRIALS = Option(
    "trials",
    message("How many settings the Bayesian search tries in each fold."),
    label=message("Search trials"),
    kind="number",
    default="8",
)

_CLASSICAL = "training.learners.classical.Classical"
_RECURRENT = "training.learners.recurrent.Recurrent"

# By name: the heading in the table, and the pace.
_CLASSIFIERS = {
    "logistic": (message("Logistic regression"), 0.005),
    "svm": (message("SVM"), 0.005),
    "tree": (message("Decision tree"), 0.01),
    "lstm": (message("LSTM"), 0.1),
}
_INPUTS = {
    ("tfidf",): message("TF-IDF"),
    ("vectors",): message("Word vectors"),
    ("signals",): message("Page signals"),
    ("tfidf", "signals"): message("TF-IDF and signals"),
    ("vectors", "signals"): message("Word vectors and signals"),
}


def _credibility(classifier: str, inputs: tuple[str, ...]) -> Recipe:
    (row, pace), name = _CLASSIFIERS[classifier], "-".join([classifier, *inputs])
    description = message("A cell of the credibility table, named for its classifier and inputs.")
    if name == "svm-tfidf-signals":
        name = "hybrid"
        description = message("A linear SVM on a page's words and its signals together.")
    is_network = classifier == "lstm"
    return Recipe(
        name,
        description,
        learner=_RECURRENT if is_network else _CLASSICAL,
        settings={"inputs": inputs} | ({} if is_network else {"classifier": classifier}),
        needs_encoder=False,
        family="credibility",
        cell=Cell(row, _INPUTS[inputs]),
        options=(VECTORS,) if "vectors" in inputs else (),
        pace=0.003 if inputs == ("signals",) else pace + 0.03 * ("vectors" in inputs),
    )


CREDIBILITY = [
    _credibility(classifier, inputs) for classifier in _CLASSIFIERS for inputs in _INPUTS
]

HONCODE = [
    Recipe(
        "sentences",
        message("A linear SVM on each sentence's words, tuned by Bayesian search."),
        title=message("Word model for sentences"),
        learner="training.learners.sentences.OnWords",
        settings={"classifier": "svm", "space": {"C": (0.01, 1.0, 10.0)}},
        needs_encoder=False,
        family="honcode",
        cell=Cell(message("SVM"), message("TF-IDF")),
        options=(TRIALS,),
        unit="sentence",
        pace=0.003,
    ),
    Recipe(
        "sentences-forest",
        message("A random forest on each sentence's words, tuned by Bayesian search."),
        title=message("Random forest for sentences"),
        learner="training.learners.sentences.OnWords",
        settings={"classifier": "forest", "space": {"depth": (5, 30, 100), "leaf": (1, 2, 8)}},
        needs_encoder=False,
        family="honcode",
        cell=Cell(message("Random forest"), message("TF-IDF")),
        options=(TRIALS,),
        unit="sentence",
        pace=0.03,
    ),
    Recipe(
        "sentences-encoder",
        message("The encoder, fine-tuned on sentences and tuned by Bayesian search."),
        title=message("Encoder for sentences"),
        learner="training.learners.sentence_encoder.OnEncoder",
        settings={
            "space": {
                "rate": (0.1, 1.0, 3.0),
                "epochs": (1, 3, 4),
                "weight decay": (1e-4, 0.01, 0.1),
            }
        },
        heavy=True,
        family="honcode",
        cell=Cell(message("Transformer"), message("Encoder")),
        options=(TRIALS,),
        unit="sentence",
    ),
]

POSTS = [
    Recipe(
        "bilstm",
        message("A bidirectional LSTM on word vectors."),
        title=message("BiLSTM"),
        learner=_RECURRENT,
        settings={"inputs": ("vectors",), "both_ways": True},
        needs_encoder=False,
        family="post-accuracy",
        cell=Cell(message("BiLSTM"), message("Word vectors")),
        options=(VECTORS,),
        pace=0.15,
    ),
    Recipe(
        "transformer",
        message("An encoder, fine-tuned on the labels. Run it once for each encoder to compare."),
        title=message("Transformer"),
        learner="training.learners.fine_tuned.FineTuned",
        heavy=True,
        family="post-accuracy",
        cell=Cell(message("Transformer"), message("Encoder")),
    ),
    Recipe(
        "ensemble",
        message("The mean of the BiLSTM and one or more fine-tuned encoders."),
        title=message("Ensemble"),
        learner="training.learners.ensemble.Ensemble",
        heavy=True,
        family="post-accuracy",
        cell=Cell(message("Ensemble"), message("Word vectors and encoders")),
        options=(
            Option(
                "encoders",
                message("Hub names or folders, parted by commas. With none, the run's encoder."),
                label=message("Encoders"),
                kind="models",
            ),
            VECTORS,
        ),
        pace=0.15,
    ),
]

NEWS = [
    Recipe(
        "criteria",
        message("A model for each item, on word categories, words and other features of the text."),
        title=message("Criteria model"),
        learner="training.criteria.learner.CriteriaLearner",
        needs_encoder=False,
        family="health-news-10",
        options=(
            Option(
                "dictionary",
                message("Word categories in LIWC's format. With none, Miyar's own small one."),
                label=message("Dictionary"),
                kind="file",
            ),
            Option(
                "selection",
                message("How each item's features are chosen."),
                label=message("Feature selection"),
                kind="choice",
                default="correlation",
                choices=(
                    Choice("correlation", message("Correlation")),
                    Choice("logistic", message("Logistic regression")),
                    Choice("forest", message("Random forest")),
                ),
            ),
            Option(
                "classifier",
                message("What learns each item."),
                label=message("Classifier"),
                kind="choice",
                default="svm",
                choices=(
                    Choice("svm", message("SVM")),
                    Choice("bayes", message("Naive Bayes")),
                    Choice("forest", message("Random forest")),
                    Choice("vote", message("A vote of the three")),
                ),
            ),
            Option(
                "sampling",
                message("How an item's answers are balanced for training."),
                label=message("Sampling"),
                kind="choice",
                default="none",
                choices=(
                    Choice("none", message("No sampling")),
                    Choice("under", message("Undersampling")),
                    Choice("over", message("Oversampling")),
                    Choice("smote", message("SMOTE")),
                ),
            ),
        ),
        pace=0.01,
    ),
]

# The encoders that Albalawi, Nikolov and Buckley (2022) compared, but for the two that need
# their text segmented first.
POST_ENCODERS = [
    "aubmindlab/bert-base-arabertv02",
    "aubmindlab/bert-large-arabertv02",
    "asafaya/bert-base-arabic",
    "asafaya/bert-large-arabic",
    "UBC-NLP/ARBERT",
    "UBC-NLP/MARBERT",
    "qarib/bert-base-qarib",
]
