"""The forms for training settings, pretraining and assessing."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from msgspec.structs import asdict, replace

from annotator.models.datasets import DatasetVersion
from annotator.models.runs import Plan
from annotator.services.learning import encoders, to_assess
from annotator.web.collection.shared import TableField
from annotator.web.forms import CountField, LongTextField
from annotator.web.tags import say
from language.normalise import without_direction_marks
from training.contract import AUGMENTATIONS, LONG_PAGES, RECIPES, TRANSLATORS, Choice, Setup

ADMIN_FIELDS = ["kind", "url", "key"]
_TRANSLATOR_FIELDS = ["kind", "url", "outward", "back"]


def pair_value(recipe: str, augmentation: str) -> str:
    return f"{recipe}+{augmentation}"


_PAIRS = {pair_value(r, a): (r, a) for r in RECIPES for a in AUGMENTATIONS}


def _described(choices: Mapping[str, Choice]) -> Any:
    return lambda: [(name, say(choice.description)) for name, choice in choices.items()]


class NameField(forms.CharField):
    """A model's name or a server's address, which reads from left to right in any language."""

    def __init__(self, *, suggestions: str = "", required: bool = False, **options: Any) -> None:
        attributes = {"dir": "ltr", "spellcheck": "false"}
        widget = forms.TextInput(attributes | ({"list": suggestions} if suggestions else {}))
        super().__init__(max_length=500, widget=widget, required=required, **options)

    def to_python(self, value: Any) -> str | None:
        return super().to_python(without_direction_marks(value or ""))


class PlanForm(forms.Form):
    pairs = forms.MultipleChoiceField(choices=[(value, value) for value in _PAIRS], required=False)
    encoder = NameField(
        label=_("Encoder"),
        help_text=_("A Hugging Face hub name or a pretrained encoder. Admins can give a folder."),
        suggestions="encoders",
        required=True,
    )
    long_pages = forms.ChoiceField(
        label=_("Long pages"), choices=_described(LONG_PAGES), widget=forms.RadioSelect
    )
    summariser = NameField(label=_("Summarising model"), help_text=_("Only for summaries."))
    kind = forms.ChoiceField(label=_("Translator"), choices=_described(TRANSLATORS))
    url = NameField(label=_("Server address"), help_text=_("Only for LibreTranslate."))
    key = forms.CharField(
        label=_("Key"),
        required=False,
        max_length=500,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("Never shown again. Leave it empty to keep the saved key for the same server."),
    )
    outward = NameField(
        label=_("Local model that translates out"),
        help_text=_("Left empty, it is the opus-mt pair for the pages' language."),
    )
    back = NameField(
        label=_("Local model that translates back"),
        help_text=_("Left empty, the model above goes both ways."),
    )
    paraphraser = NameField(label=_("Paraphrasing model"), help_text=_("Only for paraphrases."))
    split = forms.ChoiceField(label=_("Split"), choices=DatasetVersion.Unit.choices)
    folds = CountField(label=_("Folds"))
    repeats = CountField(label=_("Repeats"))
    seed = CountField(label=_("Seed"), max_value=2**31 - 1)
    error_percent = CountField(
        label=_("Errors allowed without a human (%)"),
        help_text=_(
            "Of the verdicts that do not say “needs a human”, at most this share should be wrong. "
            "The lower it is, the more pages need a human."
        ),
        min_value=1,
        max_value=50,
    )
    is_exact = forms.BooleanField(
        label=_("Repeat exactly: always use the CPU and float32, which is slower"), required=False
    )

    def __init__(self, data: QueryDict | None, *, plan: Plan, is_admin: bool) -> None:
        self.common = plan.common
        initial = asdict(plan.common) | asdict(plan.common.translator)
        initial["pairs"] = [pair_value(*pair) for pair in plan.pairs]
        initial["error_percent"] = round(100 * plan.common.error_rate)
        initial["is_exact"] = plan.common.precision == "float32"
        super().__init__(data, initial=initial)
        if not is_admin:
            for name in ADMIN_FIELDS:
                del self.fields[name]

    def clean_url(self) -> str:
        url = self.cleaned_data["url"]
        try:
            parts = urlsplit(url)
        except ValueError:
            raise forms.ValidationError(_("This is not a server's address.")) from None
        # The address is stored with every run, so it must carry no secret.
        if "@" in parts.netloc or parts.query:
            raise forms.ValidationError(_("Give the address alone, and the key in its own field."))
        return url

    def choices(self) -> dict[str, Any]:
        """The arguments of `plans.choose`."""
        data = self.cleaned_data
        translating = {name: data[name] for name in _TRANSLATOR_FIELDS if name in data}
        plain = {name: data[name] for name in Setup.__struct_fields__ if name in data}
        common = replace(
            self.common,
            translator=replace(self.common.translator, **translating),
            error_rate=data["error_percent"] / 100,
            precision="float32" if data["is_exact"] else "auto",
            device="cpu" if data["is_exact"] else "auto",
            **plain,
        )
        pairs = [_PAIRS[value] for value in data["pairs"]]
        return {"pairs": pairs, "common": common, "key": data.get("key", "")}


class PretrainingForm(forms.Form):
    base = NameField(label=_("Start from the encoder"), required=True)
    epochs = CountField(label=_("Epochs"), min_value=1, max_value=encoders.MOST_EPOCHS, initial=3)


class AssessForm(forms.Form):
    given = LongTextField(
        label=_("Address or text"),
        help_text=_("For a list, put one address on each line."),
        rows=5,
        required=False,
    )
    table = TableField(required=False)

    def __init__(self, *data: Any) -> None:
        super().__init__(*data)
        limit = gettext(
            "CSV, TSV, XLSX or JSON Lines with a url or a text column. Row limit: %(most)s."
        )
        self.fields["table"].label = gettext("Or a file of many pages")
        self.fields["table"].help_text = limit % {"most": f"{to_assess.MOST_PAGES:,}"}

    def clean(self) -> None:
        filled = [bool(self.cleaned_data.get(name)) for name in self.fields]
        if not self.errors and sum(filled) != 1:
            raise forms.ValidationError(gettext("Either paste something or choose a file."))
