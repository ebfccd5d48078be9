"""The Arabic catalogue, and stored messages in the active language."""

from django.utils.translation import gettext

from language.messages import Message


def said(sentence: Message) -> str:
    return sentence.fill(gettext(sentence.text))
