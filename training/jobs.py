"""What the training child can be asked to do."""

from typing import Literal

from msgspec import Struct, field

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

NOT_APPLICABLE = "na"

Side = Literal["develop", "test", "left out"]
Split = Literal["site", "page"]
Unit = Literal["page", "sentence"]

# The item under which a sentence on complementarity has its stance.
STANCE = "stance"


class Page(Struct, frozen=True, kw_only=True):
    """What a model may read. `text` is the original; training prepares its own copy.

    `signals` are facts about the page by any names, such as whether it shows a date. One that
    is absent is unknown.
    """

    id: str
    text: str
    title: str = ""
    signals: dict[str, float] = field(default_factory=dict)


class Highlight(Struct, frozen=True):
    """A reviewer's evidence for an item. Offsets count code points in the page's text."""

    start: int
    end: int
    item: str


class Example(Page, frozen=True, kw_only=True):
    """A labelled page.

    Pages with the same `group` are near-duplicates; an empty `group` or `site` is shared with
    nobody. `answers` holds an option's key, or "na", by item key. Folds are cut from the
    "develop" side, the saved model learns from that side alone, and "left out" is never read.
    """

    label: str
    site: str = ""
    group: str = ""
    score: float | None = None
    answers: dict[str, str] = field(default_factory=dict)
    highlights: list[Highlight] = field(default_factory=list)
    side: Side = "develop"


class ItemScale(Struct, frozen=True):
    """A rubric item: its points by option key, in the scale's order, and what it asks.

    `guidance` holds the item's name and guidance, and `examples` each option's example, in
    every language that they were written in.
    """

    key: str
    scale: Literal["binary", "ordinal", "nominal"]
    points: dict[str, int]
    weight: float = 1
    guidance: list[str] = field(default_factory=list)
    examples: dict[str, list[str]] = field(default_factory=dict)


class Target(Struct, frozen=True, kw_only=True):
    """What is learnt: the classes in order, and the rubric that the label came from, if any.

    Where the `unit` is a sentence, an example's `group` is its page, and `items` are further
    questions that only some sentences answer, such as STANCE.
    """

    classes: list[str] = field(default_factory=lambda: ["low", "high"])
    positive: str = "high"
    cutoff: float | None = None
    items: list[ItemScale] = field(default_factory=list)
    unit: Unit = "page"


PIVOTS = {"ar": "en", "en": "de"}


class Translator(Struct, frozen=True, kw_only=True):
    """How back-translation is done. `kind` is a key of TRANSLATORS.

    Arabic goes through English and English through German. For "local", `outward` and `back`
    are hub names or folders; left empty they are the opus-mt pair for each language, and `back`
    alone left empty is `outward` again, which suits a prompted model such as flan-t5.
    `url` is a LibreTranslate server's. `key` is never written to a report, log or model.
    """

    kind: str = "local"
    outward: str = ""
    back: str = ""
    url: str = ""
    key: str = ""

    def models(self, language: str) -> tuple[str, str]:
        """The local models that take a text in this language out, and bring it back."""
        pivot, usual = PIVOTS[language], "Helsinki-NLP/opus-mt"
        outward = self.outward or f"{usual}-{language}-{pivot}"
        return outward, self.back or self.outward or f"{usual}-{pivot}-{language}"


class Setup(Struct, frozen=True, kw_only=True):
    """A run's choices. The first three are keys of RECIPES, AUGMENTATIONS and LONG_PAGES.

    Models are hub names or folders. `split`, `folds`, `repeats` and `seed` fix the folds, so
    runs that agree on them and on their examples are tested on the same folds. `error_rate`
    is the share of wrong labels allowed among the verdicts that need no human. `options`
    are the recipe's own, as pairs of a name and a value: see `with_options` and `options_of`.
    """

    recipe: str = "rubric"
    augmentation: str = "none"
    long_pages: str = "whole"
    encoder: str = DEFAULT_ENCODER
    translator: Translator = field(default_factory=Translator)
    paraphraser: str = ""
    summariser: str = ""
    split: Split = "site"
    folds: int = 5
    repeats: int = 1
    seed: int = 0
    error_rate: float = 0.2
    # "auto" takes bfloat16 where the hardware has it. Only "float32" on a CPU repeats exactly.
    precision: Literal["auto", "float32"] = "auto"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    options: tuple[tuple[str, str], ...] = ()


class Job(Struct, tag=True, frozen=True, kw_only=True):
    pass


class TrainJob(Job, frozen=True, kw_only=True):
    """Evaluate a set-up on the folds, then train it on the develop side. Sends one `Trained`.

    The model and its card (README.md) are written as plain files into the folder `output`;
    with no `output` and no test side, only the folds are run. `cache` is a folder that all jobs
    may share, at the same time too; left empty, nothing outlasts the job. `dataset` names the
    dataset version, for the record. A recipe that `needs_corpus` first pretrains on `corpus`,
    which may be empty if the encoder is already the result of a PretrainJob.
    """

    examples: list[Example]
    target: Target = field(default_factory=Target)
    setup: Setup = field(default_factory=Setup)
    # What the test share was locked by, and so what its intervals are drawn over.
    test_unit: Split = "page"
    dataset: str = ""
    corpus: list[str] = field(default_factory=list)
    cache: str = ""
    output: str = ""


class PretrainJob(Job, frozen=True, kw_only=True):
    """Continue an encoder's pretraining on a corpus. Sends one `Pretrained`.

    The folder `output` becomes an encoder for any Setup. Sending the same job again resumes
    from the checkpoint kept there. Texts that nearly repeat one in `keep_out`, which should
    hold the test pages, are dropped.
    """

    corpus: list[str]
    output: str
    keep_out: list[str] = field(default_factory=list)
    encoder: str = DEFAULT_ENCODER
    epochs: int = 3
    seed: int = 0


class AssessJob(Job, frozen=True, kw_only=True):
    """Judge pages with the model in a TrainJob's `output` folder. Sends one `Assessed`.

    The child keeps the models that it used last in memory, by folder. If the model was
    trained on an encoder folder that has since moved, `encoder` says where it is now.
    """

    model: str
    pages: list[Page]
    encoder: str = ""


Jobs = TrainJob | PretrainJob | AssessJob
