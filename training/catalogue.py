"""What a run can be made of, as data."""

from language.messages import message
from training import families
from training.choices import Recipe, Service, Titled
from training.jobs import Setup, Translator

_HEAD = "training.learners.reduced.ReducedHead"
_FINE_TUNED = "training.learners.fine_tuned.FineTuned"

_RECIPES = [
    Recipe(
        "rubric",
        message("Learns every item, cites its evidence and says when a page needs a human."),
        title=message("Item-by-item model"),
        learner="training.rubric.learner.RubricLearner",
    ),
    Recipe(
        "tfidf-svm",
        message("A linear SVM on words and word pairs. Trains in seconds and downloads nothing."),
        title=message("Word model"),
        learner="training.learners.tfidf.TfidfSvm",
        needs_encoder=False,
        pace=0.003,
    ),
    Recipe(
        "pca",
        message("A frozen encoder, principal components and a small network."),
        title=message("Principal components"),
        learner=_HEAD,
        settings={"reduction": "pca", "components": (100, 200, 300, 400, 500), "epochs": 25},
    ),
    Recipe(
        "ica",
        message("A frozen encoder, independent components and a small network."),
        title=message("Independent components"),
        learner=_HEAD,
        settings={"reduction": "ica", "batch_size": 4, "weight_decay": 0.01, "patience": None},
    ),
    Recipe(
        "umap",
        message("A frozen encoder, UMAP and a small network."),
        title=message("Non-linear projection"),
        learner=_HEAD,
        settings={"reduction": "umap", "weight_decay": 0.01},
    ),
    Recipe(
        "base",
        message("The whole encoder, fine-tuned on the labels."),
        title=message("Fine-tuned encoder"),
        learner=_FINE_TUNED,
        heavy=True,
    ),
    Recipe(
        "entropy",
        message("Fine-tuning with a penalty on uncertain predictions."),
        title=message("Fine-tuning against uncertainty"),
        learner=_FINE_TUNED,
        settings={"entropy_weights": (0.1, 0.5)},
        heavy=True,
    ),
    Recipe(
        "medical",
        message("Further pretraining on a medical corpus, then fine-tuning."),
        title=message("Medical encoder"),
        learner=_FINE_TUNED,
        needs_corpus=True,
        heavy=True,
    ),
    *families.CREDIBILITY,
    *families.HONCODE,
    *families.POSTS,
    *families.NEWS,
]
_AUGMENTATIONS = [
    Titled("none", message("Train on the pages as they are."), title=message("No copies")),
    Titled(
        "oversample",
        message("Top up the smaller class with plain copies."),
        title=message("Plain copies"),
    ),
    Titled(
        "back-translation",
        message("Top it up with pages translated out and back."),
        title=message("Back-translation"),
    ),
    Titled(
        "paraphrase",
        message("Top it up with pages reworded by a model that you name."),
        title=message("Paraphrasing"),
    ),
    Titled(
        "random",
        message("Top it up by shuffling sentences and adding words and synonyms."),
        title=message("Random edits"),
    ),
]
_LONG_PAGES = [
    Titled("whole", message("Read the whole page, window by window."), title=message("Whole page")),
    Titled("first", message("Read the first 512 tokens."), title=message("Start of the page")),
    Titled(
        "summary",
        message("Summarise pages over 512 tokens with a model that you name."),
        title=message("Summary of the page"),
    ),
]
_TRANSLATORS = [
    Service("local", message("Models on this machine. No text leaves it."), remote=False),
    Service("libretranslate", message("A LibreTranslate server."), needs_url=True),
    Service("google", message("Google Translate. Page text is sent to Google.")),
    Service("deepl", message("DeepL. Page text is sent to DeepL."), needs_key=True),
]

RECIPES = {recipe.name: recipe for recipe in _RECIPES}
OPTIONS = {option.name: option for recipe in _RECIPES for option in recipe.options}
AUGMENTATIONS = {choice.name: choice for choice in _AUGMENTATIONS}
LONG_PAGES = {choice.name: choice for choice in _LONG_PAGES}
TRANSLATORS = {service.name: service for service in _TRANSLATORS}

# Why a copy was discarded.
DISCARDS = {
    "number": message("Changed a number"),
    "negation": message("Dropped or added a negation"),
    "garbled": message("Came back empty, cut short or in another language"),
    "unchanged": message("Came back unchanged"),
}

# The best set-up of Baqraf, Keikhosrokiani and Cheah (2026).
PUBLISHED = Setup(
    recipe="pca",
    augmentation="back-translation",
    long_pages="summary",
    encoder="asafaya/bert-base-arabic",
    summariser="moussaKam/AraBART",
    translator=Translator(kind="local"),
)
