"""Storing a page's styles, images and fonts inside its view."""

import asyncio
import base64
import re
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from crawler.markup import Document
from crawler.outcomes import Failure
from crawler.page.styles import SLOT, Asset, Assets, read_sheet
from crawler.page.view import View
from crawler.workers import Workers

MAX_ASSET = 1_500_000
"""Bytes of one style sheet, image or font."""
MAX_EMBEDDED = 5_000_000
"""Characters that all of them may add to one view."""
MOST = {"sheet": 40, "image": 80, "font": 12}
_IMPORT_DEPTH = 3
_AT_ONCE = 8
_REMEMBERED = 30_000_000
_IMAGE_TYPE = re.compile(r"image/[a-z0-9.+-]+")
_CLASS_OR_ID = re.compile(r"[.#]([\w-]+)(?![\w\\-])")


class Source(NamedTuple):
    may_have: Callable[[str], bool]
    get: Callable[[str], Awaitable[Document | None]]


class Stored(NamedTuple):
    """A data: address, or a sheet's text with the assets that it uses in turn."""

    text: str
    assets: Assets


class Embedder:
    """Pages of one site share most assets, so the latest ones are remembered."""

    def __init__(self, source: Source, workers: Workers, patience: float) -> None:
        self._source = source
        self._workers = workers
        self._patience = patience
        self._known: OrderedDict[tuple[str, str], asyncio.Future[Stored | None]] = OrderedDict()
        self._sizes: dict[tuple[str, str], int] = {}
        self._size = 0

    async def fill(self, view: View) -> str:
        """What cannot be had within the limits is left out."""
        found: dict[str, str] = {}
        if view.assets:
            gathering = asyncio.ensure_future(self._gather(view, found))
            await asyncio.wait([gathering], timeout=self._patience)
            if not gathering.cancel():
                gathering.result()
        return filled(view, found)

    async def _gather(self, view: View, found: dict[str, str]) -> None:
        assets = dict(view.assets)
        for _ in range(_IMPORT_DEPTH):
            sheets = [key for key, one in assets.items() if one.kind == "sheet"][: MOST["sheet"]]
            await self._load([key for key in sheets if key not in found], assets, found)
        for kind in ("image", "font"):
            used = [
                k for k, one in assets.items() if one.kind == kind and _is_used(one, view.names)
            ]
            await self._load(used[: MOST[kind]], assets, found)

    async def _load(self, keys: list[str], assets: Assets, found: dict[str, str]) -> None:
        async def load(key: str) -> None:
            found[key] = ""
            # Shielded, since another page may be waiting for the same asset.
            if stored := await asyncio.shield(self._remembered(assets[key])):
                found[key] = stored.text
                assets.update({k: one for k, one in stored.assets.items() if k not in assets})

        keys = [key for key in keys if self._source.may_have(assets[key].url)]
        for first in range(0, len(keys), _AT_ONCE):
            if sum(map(len, found.values())) < MAX_EMBEDDED:
                await asyncio.gather(*map(load, keys[first : first + _AT_ONCE]))

    def _remembered(self, asset: Asset) -> asyncio.Future[Stored | None]:
        name = (asset.kind, asset.url)
        if name not in self._known:
            self._known[name] = asyncio.ensure_future(self._store(asset))
        self._known.move_to_end(name)
        return self._known[name]

    async def _store(self, asset: Asset) -> Stored | None:
        stored = await self._convert(asset, await self._source.get(asset.url))
        name = (asset.kind, asset.url)
        if name in self._known and name not in self._sizes:
            # A miss takes room too, or a long job would remember every one.
            self._sizes[name] = 5000 + (len(stored.text) if stored else 0)
            self._size += self._sizes[name]
        while self._size > _REMEMBERED:
            self._size -= self._sizes.pop(self._known.popitem(last=False)[0], 0)
        return stored

    async def _convert(self, asset: Asset, document: Document | None) -> Stored | None:
        if document is None or len(document.body) > MAX_ASSET or "html" in document.content_type:
            return None
        if asset.kind == "sheet":
            try:
                return Stored(*await self._workers.run(read_sheet, document.body, document.url))
            except Failure:
                return None
        # Browsers tell fonts and bitmaps by their bytes; only SVG needs its true type.
        named = _IMAGE_TYPE.match(document.content_type.lower())
        media = "font/woff2" if asset.kind == "font" else named[0] if named else "image/png"
        return Stored(f"data:{media};base64,{base64.b64encode(document.body).decode()}", {})


def filled(view: View, found: dict[str, str]) -> str:
    """Styles get their room first, then images in the page's order."""
    room = MAX_EMBEDDED

    def put(match: re.Match[str], sheets_only: bool) -> str:
        nonlocal room
        is_sheet = match[0].startswith("/*")
        if sheets_only and not is_sheet:
            return match[0]
        # A sheet goes in once, so sheets that import each other come to an end.
        text = found.pop(match[1], "") if is_sheet else found.get(match[1], "")
        if not text or len(text) > room:
            return "" if is_sheet else "data:,"
        room -= len(text)
        return SLOT.sub(lambda inner: put(inner, True), text) if is_sheet else text

    if not view.assets:
        return view.html
    styled = SLOT.sub(lambda match: put(match, True), view.html)
    head, body_tag, body = styled.partition("</head><body")
    body = SLOT.sub(lambda match: put(match, False), body)
    return SLOT.sub(lambda match: put(match, False), head) + body_tag + body


def _is_used(asset: Asset, names: frozenset[str]) -> bool:
    """A theme's sheet names hundreds of images, nearly all for classes that this page lacks."""
    selectors = re.sub(r"\([^)]*\)|\[[^]]*\]", "", asset.selector).split(",")
    return any(names.issuperset(_CLASS_OR_ID.findall(selector)) for selector in selectors)
