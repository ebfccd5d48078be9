"""A study's unlabelled texts, for continued pretraining."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db import transaction

from annotator import access
from annotator.domain.batches import batches
from annotator.models.accounts import User
from annotator.models.pages import CorpusDocument
from annotator.models.studies import Study
from annotator.services import history
from annotator.services.collection import pages
from annotator.tables.pages import read_pages
from annotator.tables.reader import Table
from crawler.contract import site_of
from language.messages import message


class Document(NamedTuple):
    text: str
    url: str
    site: str


def documents(study: Study) -> Iterator[Document]:
    """Streamed in a fixed order. The caller leaves out any copies of test pages."""
    rows = study.corpus.order_by("pk").values_list("text", "url", "site")
    return map(Document._make, rows.iterator(chunk_size=200))


def keep(study: Study, texts: Sequence[tuple[str, str]]) -> None:
    """Takes each text with its address. A text that the corpus has is passed over."""
    rows = [
        CorpusDocument(
            study=study,
            digest=pages.digest(text),
            text=text,
            words=len(text.split()),
            url=url,
            site=site_of(url),
        )
        for text, url in texts
    ]
    CorpusDocument.objects.bulk_create(rows, ignore_conflicts=True)


def add_table(*, by: User, study: Study, table: Table) -> int:
    """How many texts are new. Every row is checked before any is kept."""
    access.require_lead(by, study)
    texts = [(row.text, pages.address_in(table, row)) for row in read_pages(table)]
    before = study.corpus.count()
    for batch in batches(texts):
        keep(study, batch)
    if added := study.corpus.count() - before:
        history.record(study, by, message("Texts added to the corpus: %(texts)s.", texts=added))
    return added


@transaction.atomic
def remove_site(*, by: User, study: Study, site: str) -> None:
    access.require_lead(by, study)
    count, _ = study.corpus.filter(site=site).delete()
    history.record(study, by, message("Texts removed from the corpus: %(texts)s.", texts=count))
