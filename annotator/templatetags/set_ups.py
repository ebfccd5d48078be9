"""Filters that put set-ups and classes in the reader's words."""

from django import template

from annotator.domain.rubric import Rubric
from annotator.services.learning import names
from annotator.web.tags import say, words
from language.messages import Message

register = template.Library()
register.filter(names.titled)
register.filter(names.in_words)
register.filter(names.choices)


@register.filter
def say_of(said: Message, rubric: Rubric) -> str:
    """Training knows a class by its key alone."""
    labels = {one.key: words(one.label) for one in rubric.classes}
    if label := labels.get(str(said.values.get("label"))):
        return say(Message(said.text, said.values | {"label": label}))
    return say(said)
