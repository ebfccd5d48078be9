from django.utils import translation

from annotator.figures import feature_names
from annotator.services.learning.names import titled
from training.contract import AUGMENTATIONS, LONG_PAGES, RECIPES
from training.criteria import categories, features


def test_every_recipe_and_augmentation_has_its_own_arabic_name():
    with translation.override("ar"):
        for listed in (RECIPES, AUGMENTATIONS, LONG_PAGES):
            names = {titled(one) for one in listed.values()}
            assert len(names) == len(listed)
            assert not any(name.isascii() for name in names)


def test_every_feature_of_an_arabic_page_is_named_in_arabic():
    dictionary = categories.built_in()
    text = "الدكتور سعد من جامعة، 5% $ «نعم» (لا)؟ ! www. 10.1000/x "
    names = {*features.of_text(text, dictionary)}
    names |= {f"category: {name}" for found in dictionary.values() for name in found}

    with translation.override("ar"):
        for name in names - {name for name in names if name.startswith("word: ")}:
            assert not any(part.isascii() for part in feature_names.said(name).split(": ")), name
        assert feature_names.said("word: harm") == "كلمة: harm"
