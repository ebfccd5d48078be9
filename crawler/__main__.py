"""The child process. See `crawler.contract`."""

import importlib
import os

from child.events import Emit
from child.serve import serve
from crawler.contract import CrawlJob, FetchJob, Job, SavedJob, SearchJob

# Each is imported only when needed: a search needs no extractor, and a saved file no Scrapy.
_RUNNERS = {
    FetchJob: "crawler.spiders.pages",
    SavedJob: "crawler.saved",
    CrawlJob: "crawler.spiders.sites",
    SearchJob: "crawler.spiders.providers",
}


def handle(job: Job, emit: Emit) -> None:
    importlib.import_module(_RUNNERS[type(job)]).run(job, emit)


if __name__ == "__main__":
    # The workers already fill the cores. Threads inside NumPy would only spin beside them.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    serve(Job, handle)
