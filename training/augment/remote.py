"""Translating through a service, with deep-translator."""

import re
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

from deep_translator import DeeplTranslator, GoogleTranslator, LibreTranslator
from deep_translator.exceptions import AuthorizationException, ServerException

from language.messages import Refused, message
from training.augment.checks import is_garbled
from training.jobs import Translator
from training.workspace import Workspace

DEADLINE = 30.0
# Seconds to wait before each attempt. The last outlasts a limit on requests a minute.
PAUSES = (0, 1, 5, 60)

_ERROR_PAGE = re.compile(r"<(?:!doctype|html)|\bError \d{3}\b", re.IGNORECASE)


class _BadReply(Exception):
    pass


def translate(pieces: list[str], source: str, target: str, workspace: Workspace) -> list[str]:
    """A translation of each piece. One that stays garbled or untranslated comes back empty."""
    translator = workspace.setup.translator

    def compute(texts: list[str]) -> Iterator[tuple[str, bytes]]:
        for text in workspace.progress(message("Translating"), len(texts)).over(texts):
            yield text, _checked(translator, text, source, target).encode()

    scope = ["translation", translator.kind, translator.url.rstrip("/"), source, target]
    return [reply.decode() for reply in workspace.cache.fetch(scope, pieces, compute)]


def _checked(translator: Translator, text: str, source: str, target: str) -> str:
    # Asked only twice, and no failure: a name rightly translates as itself.
    for _ in range(2):
        translation = _with_retries(translator, text, source, target)
        if not is_garbled(text, translation) and translation.strip() != text:
            return translation
    return ""


def _with_retries(translator: Translator, text: str, source: str, target: str) -> str:
    # The library's errors quote the key, or the address that holds it, so none is passed on.
    for pause in PAUSES:
        time.sleep(pause)
        try:
            return _within_deadline(_client(translator, source, target), text)
        except AuthorizationException:
            raise Refused("The translator refused its key. Check the key.") from None
        except ServerException as error:
            cause = str(error)
        except Exception as error:
            cause = type(error).__name__.lstrip("_")
    raise Refused(
        "The translator failed %(attempts)s times running (%(cause)s). "
        "Check its address and key, then retry: what was translated is kept.",
        attempts=len(PAUSES),
        cause=cause,
    )


def _within_deadline(client: Any, text: str) -> str:
    """The library takes no timeout, so a request that hangs is left behind in its thread."""
    reply: Future[object] = Future()

    def ask() -> None:
        try:
            reply.set_result(client.translate(text))
        except Exception as error:
            reply.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    # Google's client gives None for a text that translates as itself.
    translation = reply.result(DEADLINE) or ""
    if not isinstance(translation, str):
        raise _BadReply
    if _ERROR_PAGE.search(translation) and not _ERROR_PAGE.search(text):
        raise _BadReply
    return translation


def _client(translator: Translator, source: str, target: str) -> Any:
    if translator.kind == "google":
        return GoogleTranslator(source, target)
    if translator.kind == "deepl":
        client = DeeplTranslator(
            api_key=translator.key, use_free_api=translator.key.endswith(":fx")
        )
        # The constructor checks a list of languages that predates DeepL's Arabic.
        client.source, client.target = source, target
        return client
    # The client insists on a key, which a server that needs none ignores.
    url = translator.url.rstrip("/") + "/"
    return LibreTranslator(source, target, api_key=translator.key or "none", custom_url=url)
