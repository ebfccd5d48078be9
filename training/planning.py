"""What can be said of a job before it starts: whether it can run, and for how long."""

from collections.abc import Collection, Sequence

from language.messages import Message, message
from training.catalogue import AUGMENTATIONS, LONG_PAGES, RECIPES, TRANSLATORS
from training.jobs import Example, Setup, Target
from training.options import models_in, options_of, wrong_option

# Enough for every training part, and every part inside it, to hold each class.
FEWEST_IN_A_CLASS = 4
MOST_FOLDS = 20
MOST_REPEATS = 20

# Seconds for a thousand words on two cores, with an encoder of the default one's size.
_ENCODING = 0.6
_GENERATING = 40.0
_PRETRAINING = 5.0
_WORDS_IN_A_WINDOW = 350


def what_is_needed(examples: Sequence[Example], target: Target, folds: int = 5) -> Message | None:
    """What these pages lack for training, or None. Reads no text, so texts may be left empty."""
    develop = [example for example in examples if example.side == "develop"]
    if stray := {example.label for example in examples} - set(target.classes):
        return message("The label “%(label)s” is not one of the classes.", label=min(stray))
    if len({example.label for example in develop}) == 1:
        return message(
            "Every page to learn from is “%(label)s”. Training needs at least %(needed)s pages "
            "of each class: label more pages.",
            label=develop[0].label,
            needed=FEWEST_IN_A_CLASS,
        )
    for label in target.classes:
        found = _distinct([example for example in develop if example.label == label])
        if found < FEWEST_IN_A_CLASS:
            return message(
                "Training needs at least %(needed)s different pages of each class outside the "
                "test share, and “%(label)s” has %(found)s. Label more pages.",
                needed=FEWEST_IN_A_CLASS,
                label=label,
                found=found,
            )
    if _distinct(develop) < folds:
        return message(
            "%(folds)s folds need as many different pages, and there are %(found)s. "
            "Label more pages or use fewer folds.",
            folds=folds,
            found=_distinct(develop),
        )
    return None


def _distinct(examples: Sequence[Example]) -> int:
    return len({(example.group, "" if example.group else example.id) for example in examples})


def what_is_wrong(setup: Setup) -> Message | None:
    """Why this set-up cannot run, or None. Loads no model."""
    choices: list[tuple[str, Collection[str]]] = [
        (setup.recipe, RECIPES),
        (setup.augmentation, AUGMENTATIONS),
        (setup.long_pages, LONG_PAGES),
        (setup.translator.kind, TRANSLATORS),
    ]
    for name, known in choices:
        if name not in known:
            return message(
                "“%(name)s” is not one of: %(known)s.", name=name, known=", ".join(known)
            )
    if not 2 <= setup.folds <= MOST_FOLDS:
        return message("Use from 2 to %(most)s folds.", most=MOST_FOLDS)
    if not 1 <= setup.repeats <= MOST_REPEATS:
        return message("Use from 1 to %(most)s repeats.", most=MOST_REPEATS)
    if not 0 <= setup.seed < 2**31:
        return message("The seed must be from 0 to %(most)s.", most=2**31 - 1)
    if not 0.01 <= setup.error_rate <= 0.5:
        return message("The error rate must be from 0.01 to 0.5.")
    return wrong_option(setup) or _missing_model(setup)


def _missing_model(setup: Setup) -> Message | None:
    if RECIPES[setup.recipe].needs_encoder:
        if not setup.encoder:
            return message("This recipe needs an encoder: a hub name or a folder.")
        if setup.long_pages == "summary" and not setup.summariser:
            return message("Summaries need a summarising model: a hub name or a folder.")
    if setup.augmentation == "paraphrase" and not setup.paraphraser:
        return message("Paraphrasing needs a paraphrasing model: a hub name or a folder.")
    if setup.augmentation == "back-translation":
        service = TRANSLATORS[setup.translator.kind]
        if service.needs_url and not setup.translator.url.startswith(("http://", "https://")):
            return message("This translator needs its server's address, with http:// or https://.")
        if service.needs_key and not setup.translator.key:
            return message("This translator needs a key.")
    return None


def expected_seconds(setup: Setup, *, pages: int, words: int) -> float:
    """A rough time on two CPU cores with nothing cached, for `pages` of `words` in all."""
    recipe = RECIPES[setup.recipe]
    fits = setup.folds * setup.repeats + 1
    thousands = words / 1000
    seconds = 3.0
    # A remote translator is asked twice for each sentence, one at a time, so it is slow too.
    if setup.augmentation in ("paraphrase", "back-translation"):
        seconds += _GENERATING * thousands / 4
    options = options_of(setup)
    trials = int(options.get("trials", 1))
    seconds += recipe.pace * thousands * fits * trials
    if not recipe.needs_encoder:
        return seconds
    if setup.long_pages == "summary":
        seconds += _GENERATING * thousands / 4
    if setup.long_pages != "whole" and setup.recipe != "rubric":
        thousands = min(thousands, pages * _WORDS_IN_A_WINDOW / 1000)
    if recipe.heavy:
        # Three epochs on two thirds of the pages, each costing about four forward passes.
        tries = 2 if "entropy_weights" in recipe.settings else trials
        tries *= len(models_in(options.get("encoders", ""))) or 1
        return seconds + 10 + 8 * _ENCODING * thousands * fits * tries
    per_page = {"rubric": 0.02, "ica": 0.3, "umap": 0.2}.get(setup.recipe, 0.01)
    return seconds + 10 + _ENCODING * thousands + per_page * pages * fits


def expected_pretraining_seconds(*, words: int, epochs: int = 3) -> float:
    """A rough time on two CPU cores for a corpus of `words` in all."""
    return 20 + _PRETRAINING * words / 1000 * epochs
