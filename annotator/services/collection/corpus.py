"""A study's unlabelled texts, for continued pretraining."""

from collections.abc import Iterator
from typing import NamedTuple

from annotator.models.studies import Study


class Document(NamedTuple):
    text: str
    url: str
    site: str


def documents(study: Study) -> Iterator[Document]:
    """Streamed in a fixed order. The caller leaves out any copies of test pages."""
    rows = study.corpus.order_by("pk").values_list("text", "url", "site")
    return map(Document._make, rows.iterator(chunk_size=200))
