"""How forms look, and fields that read what people really type."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.forms.renderers import DjangoTemplates

from annotator.web.tags import say
from language.messages import Refused
from language.normalise import western_digits, without_direction_marks


class Renderer(DjangoTemplates):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


@contextmanager
def refusals(form: forms.BaseForm) -> Iterator[None]:
    """Show a service's refusal on the form, so that nothing typed is lost."""
    try:
        yield
    except Refused as refusal:
        form.add_error(None, say(refusal.message))


class CountField(forms.IntegerField):
    """A whole number, in either kind of digits: a number input drops Arabic-Indic ones."""

    def __init__(self, *, min_value: int = 0, max_value: int = 10**9, **options: Any) -> None:
        options["widget"] = forms.TextInput({"inputmode": "numeric", "class": "short"})
        super().__init__(min_value=min_value, max_value=max_value, **options)

    def to_python(self, value: Any) -> int | None:
        typed = western_digits(without_direction_marks(value)) if isinstance(value, str) else value
        return super().to_python(typed)


class LongTextField(forms.CharField):
    def __init__(self, *, rows: int = 3, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows, "dir": "auto"}), **options)

    def to_python(self, value: Any) -> str | None:
        # A form post turns every line end into CRLF, whatever was typed.
        return (super().to_python(value) or "").replace("\r\n", "\n")
