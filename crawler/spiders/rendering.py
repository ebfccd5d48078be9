"""Running a page's scripts in Chromium.

The browser has no network of its own. Each request that it makes is answered by Scrapy's
downloader, and so meets the same guard, robots.txt and limits as any other.
"""

import asyncio
import contextlib
import functools
import shutil
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.contract import Options, Outcome
from crawler.markup import Document, decode
from crawler.outcomes import Failure, timed_out, too_large
from crawler.spiders.base import USER_AGENT
from language.messages import Refused, message

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
MAX_REQUESTS = 150
_TABS = 2
_HTML = "text/html; charset=utf-8"
_NO_NETWORK = [
    # Whatever escapes interception, such as a WebSocket, goes to a proxy that has no address.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-quic",
]
# Images and fonts are stored afterwards, within the view's limits.
_NEEDED = ("script", "stylesheet", "xhr", "fetch")
_FORWARDED = ("accept", "content-type", "x-requested-with")
# Rules that a script added to a sheet are not in the element's text until written there.
_DOCUMENT = """limit => {
    for (const style of document.querySelectorAll("style:empty"))
        style.textContent = [...style.sheet?.cssRules ?? []].map(rule => rule.cssText).join("");
    const doctype = document.compatMode === "BackCompat" ? "" : "<!doctype html>";
    const html = doctype + document.documentElement.outerHTML;
    return html.slice(0, limit + 1).toWellFormed();
}"""

Download = Callable[[Request], Awaitable[Response]]


class Renderer:
    def __init__(self, browser: Any, download: Download, options: Options) -> None:
        self._browser = browser
        self._download = download
        self._options = options
        self._tabs = asyncio.Semaphore(_TABS)

    async def render(self, document: Document) -> Document:
        from playwright.async_api import Error

        try:
            async with self._tabs, await self._new_context() as context:
                html = await asyncio.wait_for(self._run(context, document), self._options.timeout)
        except TimeoutError:
            raise timed_out(self._options.timeout) from None
        except Error:
            cause = message("Chromium could not render the page.")
            raise Failure(Outcome.UNREADABLE, cause) from None
        if len(body := str(html).encode(errors="replace")) > self._options.max_bytes:
            raise too_large(self._options.max_bytes)
        return Document(body, _HTML, document.url)

    async def _new_context(self) -> Any:
        return await self._browser.new_context(
            user_agent=USER_AGENT,
            locale=self._options.language or None,
            service_workers="block",
            accept_downloads=False,
        )

    async def _run(self, context: Any, document: Document) -> str:
        from playwright.async_api import TimeoutError as StillBusy

        await context.route("**/*", _Network(self._download, document, self._options).answer)
        page = await context.new_page()
        await page.goto(document.url, wait_until="commit", timeout=0)
        # A page that polls never falls quiet. It is taken as it stands.
        with contextlib.suppress(StillBusy):
            await page.wait_for_load_state("networkidle", timeout=self._options.timeout * 600)
        return await page.evaluate(_DOCUMENT, self._options.max_bytes)


class _Network:
    """Answers one page's requests, up to a number of them and three times the page's size limit."""

    def __init__(self, download: Download, document: Document, options: Options) -> None:
        self._download = download
        self._document: Document | None = document
        self._requests = MAX_REQUESTS
        self._bytes = 3 * options.max_bytes

    async def answer(self, route: Any) -> None:
        # The tab may have closed meanwhile.
        with contextlib.suppress(Exception):
            if reply := await self._reply(route.request):
                await route.fulfill(**reply)
            else:
                await route.abort("aborted")

    async def _reply(self, asked: Any) -> dict[str, Any] | None:
        if document := self._document:
            self._document = None
            return {"body": decode(document), "content_type": _HTML}
        self._requests -= 1
        is_needed = asked.resource_type in _NEEDED and asked.method in ("GET", "POST")
        if not is_needed or self._requests < 0 or self._bytes < 0:
            return None
        headers = {name: value for name, value in asked.headers.items() if name in _FORWARDED}
        try:
            response = await self._download(
                Request(
                    asked.url, method=asked.method, headers=headers, body=asked.post_data_buffer
                )
            )
        except Exception:
            return None
        self._bytes -= len(response.body)
        if 300 <= response.status < 400:
            return None
        content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
        return {"status": response.status, "body": response.body, "content_type": content_type}


@contextlib.asynccontextmanager
async def rendering(download: Download, options: Options) -> AsyncIterator[Renderer]:
    from playwright.async_api import Error, async_playwright

    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not path:
        raise Refused("Rendering needs Chromium. Install it where the worker runs.")
    async with async_playwright() as playwright:
        launch = functools.partial(
            playwright.chromium.launch, executable_path=path, args=_NO_NETWORK
        )
        try:
            browser = await launch(chromium_sandbox=True)
        except Error:
            print("Chromium's sandbox cannot start here. Rendering without it.", file=sys.stderr)
            browser = await launch(chromium_sandbox=False)
        try:
            yield Renderer(browser, download, options)
        finally:
            await browser.close()
