"""Running one spider for one job."""

from collections.abc import AsyncIterator
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import scrapy
from scrapy.crawler import AsyncCrawlerProcess

try:
    USER_AGENT = f"Mozilla/5.0 (compatible; Miyar/{version('miyar')}; health information research)"
except PackageNotFoundError:
    USER_AGENT = "Mozilla/5.0 (compatible; Miyar; health information research)"

SETTINGS = {
    "USER_AGENT": USER_AGENT,
    # Each of these opens a local port that runs Python.
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "COOKIES_ENABLED": False,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_HANDLERS": dict.fromkeys(("file", "ftp", "s3", "data")),
    "DOWNLOAD_WARNSIZE": 0,
    # Scrapy would drop a long address without a word; `clean_address` names the limit.
    "URLLENGTH_LIMIT": 0,
    # Lanes bound the memory instead, and a page holds its response while its images load.
    "RESPONSE_MAX_ACTIVE_SIZE": 0,
    "DOWNLOADER_STATS": False,
}


class JobSpider(scrapy.Spider):
    """Awaits its requests one by one, so that each ends in exactly one result or error."""

    error: Exception | None = None

    async def work(self) -> None:
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        try:
            await self.work()
        except Exception as error:
            # Scrapy would log it and report a finished crawl.
            self.error = error
        return
        yield

    async def download(self, request: scrapy.Request) -> scrapy.http.Response:
        assert self.crawler.engine
        return await self.crawler.engine.download_async(request)


def crawl(spider: type[JobSpider], settings: dict[str, Any], **attributes: Any) -> None:
    """Twisted's reactor runs only once, so a process can call this only once."""
    process = AsyncCrawlerProcess(SETTINGS | settings)
    crawler = process.create_crawler(spider)
    running = process.crawl(crawler, **attributes)
    process.start(install_signal_handlers=False)
    running.result()
    assert isinstance(crawler.spider, JobSpider)
    if crawler.spider.error:
        raise crawler.spider.error
