"""All that the app may know of training. Importing it loads NumPy and nothing heavier.

    with Child(MODULE, Events, log=print) as child:
        for event in child.run(TrainJob(examples=examples, setup=Setup(recipe="pca"))):
            ...  # Progress, and at the end one Trained

A job that cannot be done raises Refused with the cause and the remedy. Killing the child cancels
it. One child can serve any number of jobs, and so keeps an AssessJob's model warm.
"""

from training.catalogue import (
    AUGMENTATIONS,
    DISCARDS,
    LONG_PAGES,
    OPTIONS,
    PUBLISHED,
    RECIPES,
    TRANSLATORS,
)
from training.choices import Cell, Choice, Option, Recipe, Service, Titled
from training.families import POST_ENCODERS
from training.item_metrics import ITEM_METRICS, SCORE_METRICS
from training.jobs import (
    DEFAULT_ENCODER,
    STANCE,
    AssessJob,
    Example,
    Highlight,
    ItemScale,
    Page,
    PretrainJob,
    Setup,
    Side,
    Split,
    Target,
    TrainJob,
    Translator,
)
from training.metrics import LOWER_IS_BETTER, METRICS, difference, score
from training.options import models_in, options_of, with_options
from training.planning import (
    FEWEST_IN_A_CLASS,
    expected_pretraining_seconds,
    expected_seconds,
    what_is_needed,
    what_is_wrong,
)
from training.reports import (
    Assessed,
    Augmented,
    Bin,
    Copy,
    Coverage,
    Estimate,
    Events,
    Evidence,
    Feature,
    GridCell,
    ItemVerdict,
    Point,
    Prediction,
    Pretrained,
    Pretraining,
    Promise,
    Provenance,
    Reason,
    Report,
    Results,
    Scores,
    Trained,
    Verdict,
)
from training.second_look import Doubt, second_look

MODULE = "training"

__all__ = [
    "AUGMENTATIONS",
    "DEFAULT_ENCODER",
    "DISCARDS",
    "FEWEST_IN_A_CLASS",
    "ITEM_METRICS",
    "LONG_PAGES",
    "LOWER_IS_BETTER",
    "METRICS",
    "MODULE",
    "OPTIONS",
    "POST_ENCODERS",
    "PUBLISHED",
    "RECIPES",
    "SCORE_METRICS",
    "STANCE",
    "TRANSLATORS",
    "AssessJob",
    "Assessed",
    "Augmented",
    "Bin",
    "Cell",
    "Choice",
    "Copy",
    "Coverage",
    "Doubt",
    "Estimate",
    "Events",
    "Evidence",
    "Example",
    "Feature",
    "GridCell",
    "Highlight",
    "ItemScale",
    "ItemVerdict",
    "Option",
    "Page",
    "Point",
    "Prediction",
    "PretrainJob",
    "Pretrained",
    "Pretraining",
    "Promise",
    "Provenance",
    "Reason",
    "Recipe",
    "Report",
    "Results",
    "Scores",
    "Service",
    "Setup",
    "Side",
    "Split",
    "Target",
    "Titled",
    "TrainJob",
    "Trained",
    "Translator",
    "Verdict",
    "difference",
    "expected_pretraining_seconds",
    "expected_seconds",
    "models_in",
    "options_of",
    "score",
    "second_look",
    "what_is_needed",
    "what_is_wrong",
    "with_options",
]
