"""Importing a file: all of it or, with every fault named, none."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import IO

from annotator import access
from annotator.domain import presets
from annotator.domain.batches import batches
from annotator.domain.rubric import Rubric
from annotator.models.accounts import User
from annotator.models.pages import Page
from annotator.models.rounds import Round
from annotator.models.studies import RubricVersion, Study
from annotator.services.archive.container import is_archive
from annotator.services.collection import fetching, texts
from annotator.services.importing import answers, passages, returning, saved_pages
from annotator.services.importing.additions import Addition, additions
from annotator.services.importing.reviewers import Reviewers
from annotator.services.posts import arriving
from annotator.tables import mapping, packed
from annotator.tables.cells import excerpt, trimmed
from annotator.tables.entries import Entry, read_entries
from annotator.tables.faults import FaultList
from annotator.tables.reader import Table, read_table
from annotator.tables.saved_pages import holds_pages, read_saved_pages
from language.messages import Message, Refused, message


@dataclass(frozen=True)
class Imported:
    """What was new or, after a dry run, would be."""

    added: int
    known: int
    reviews: int = 0
    settled: int = 0
    """Pages whose final answers the file gave."""
    answers_waiting: int = 0
    """Pages whose answers are imported once they have been fetched."""
    round: Round | None = None
    columns: dict[str, str] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)
    wrong_rubric: Message | None = None
    """The first of the notes, if the file's answers are to another rubric."""


def import_file(
    *,
    by: User,
    study: Study,
    file: IO[bytes],
    name: str = "",
    rubric_version: RubricVersion | None = None,
    columns: Mapping[str, str] | None = None,
    reviewer: str = "",
    dry_run: bool = False,
) -> Imported:
    """A table, or a zip of saved pages. `columns` gives headings a role other than the guessed."""
    access.require_lead(by, study)
    with packed.measured(file) as file:
        if (table := table_in(file, name)) is None:
            return import_pages(by=by, study=study, file=file, dry_run=dry_run)
    version = rubric_version or study.current_rubric()
    roles = mapping.roles_of(table, version.rubric, columns or {}, has_reviewer=bool(reviewer))
    return import_table(
        by=by, version=version, table=table, roles=roles, reviewer=reviewer, dry_run=dry_run
    )


def table_in(file: IO[bytes], name: str = "") -> Table | None:
    """None for a zip of saved pages."""
    with packed.measured(file) as file:
        if is_archive(file):
            raise Refused(
                "This is a whole study's archive. It becomes a study of its own: import it from "
                "the list of studies, or by `miyar import FILE`."
            )
        return None if holds_pages(file) else read_table(file, name)


def import_pages(*, by: User, study: Study, file: IO[bytes], dry_run: bool = False) -> Imported:
    access.require_lead(by, study)
    if arriving.takes_posts(study):
        raise Refused("A study of posts takes a table, so that handles can be removed first.")
    saved, notes = read_saved_pages(file)
    new = saved_pages.unknown(study, saved)
    if not dry_run:
        saved_pages.add(by=by, study=study, new=new, file=file)
    return Imported(len(new), len(saved) - len(new), notes=notes)


def import_table(
    *,
    by: User,
    version: RubricVersion,
    table: Table,
    roles: mapping.Roles,
    reviewer: str = "",
    dry_run: bool = False,
) -> Imported:
    """Texts are included at once. Posts wait for screening, as addresses do once fetched."""
    study, faults, people = version.study, FaultList(), Reviewers(version.study)
    access.require_lead(by, study)
    entries = read_entries(
        table, version.rubric, roles, faults, trimmed(reviewer.replace("\0", ""))
    )
    if arriving.takes_posts(study):
        entries = arriving.anonymous(entries, table.notes, faults)
    found, new = _pages_of(study, entries, table.notes, faults)
    offsets = [at for at, role in roles.items() if role.kind in ("evidence", "marks")]
    passages.check(version.rubric, found, ", ".join(table.columns[at] for at in offsets), faults)
    answered = [(page, entry.given) for page, entry in found if entry.given]
    expected = additions(by, version, answered, people, faults)
    faults.refuse()
    wrong_rubric = _other_rubric(version, table, roles)
    described = Imported(
        added=len(new),
        known=len(found) - len(new),
        columns={name: str(roles.get(at, "")) for at, name in enumerate(table.columns) if name},
        notes=[*filter(None, [wrong_rubric]), *table.notes, *people.notes()],
        wrong_rubric=wrong_rubric,
    )
    if dry_run:
        has_text = {page.key for page, text in new if text}
        waiting = [o for o in expected if not (o.page.snapshot_id or o.page.key in has_text)]
        return _counted(described, expected, waiting)
    source = arriving.screened(study, new) if arriving.takes_posts(study) else Page.Source.TABLE
    with texts.adding(by=by, study=study, new=new, source=source):
        _keep_sides(found)
        # Checked again under the lock, where others may have changed what the study has.
        stored = answers.store(by=by, version=version, answered=answered if expected else [])
        if stored.waiting:
            answers.store_once_fetched(by=by, version=version, waiting=stored.waiting)
        fetching.fetch_new(by, study)
    counted = _counted(described, [*stored.new, *stored.waiting], stored.waiting)
    return replace(counted, round=stored.round)


def _other_rubric(version: RubricVersion, table: Table, roles: mapping.Roles) -> Message | None:
    unused = [name for at, name in enumerate(table.columns) if name and at not in roles]
    if not unused or any(role.item for role in roles.values()):
        return None
    own = [other.rubric for other in version.study.current_rubrics()]
    for rubric in [*own, *presets.built_in_rubrics()]:
        if rubric.name != version.name and len(rubric.items) > 1 and _answers_all(table, rubric):
            return message(
                "The answers are left out, as they are to the rubric %(rubric)s. To import them, "
                "add that rubric to the study if need be, and choose it for this file.",
                rubric=rubric.name,
            )
    return None


def _answers_all(table: Table, rubric: Rubric) -> bool:
    with suppress(Refused):
        found = {role.item for role in mapping.roles_of(table, rubric, {}).values()}
        return found.issuperset(item.key for item in rubric.items)
    return False


def _counted(imported: Imported, new: Sequence[Addition], waiting: Sequence[Addition]) -> Imported:
    return replace(
        imported,
        reviews=sum(len(one.reviews) for one in new),
        settled=sum(bool(one.final) for one in new),
        answers_waiting=len(waiting),
    )


def _pages_of(
    study: Study, entries: Sequence[Entry], notes: list[Message], faults: FaultList
) -> tuple[list[tuple[Page, Entry]], list[tuple[Page, str]]]:
    """Each entry's page, and those that are new with their texts."""
    named = _named_by_id(study, [entry for entry in entries if not entry.text], faults)
    named |= returning.pages_of(study, entries, notes)
    others = [entry for entry in entries if entry.row not in named and (entry.text or entry.url)]
    planned = texts.plan(study, [texts.Text(e.text, e.title, e.url, e.id) for e in others])
    named |= {entry.row: page for entry, page in zip(others, planned.pages, strict=True)}
    return [(named[entry.row], entry) for entry in entries if entry.row in named], planned.new


def _named_by_id(study: Study, bare: Sequence[Entry], faults: FaultList) -> dict[int, Page]:
    """Pages of an earlier file that entries with no text name, by the entry's row."""
    earlier: dict[str, list[Page]] = defaultdict(list)
    if bare:
        # Read in one pass, as no index serves a search by id.
        wanted = {entry.id for entry in bare}
        ids = study.pages.exclude(given_id="").values_list("pk", "given_id")
        for page in Page.objects.in_bulk([pk for pk, name in ids if name in wanted]).values():
            earlier[page.given_id].append(page)
    named = {}
    for entry in bare:
        fits = [page for page in earlier[entry.id] if entry.url in ("", page.url)]
        if len(fits) == 1:
            named[entry.row] = fits[0]
        elif not entry.url:
            unknown = message(
                "Row %(row)s has no text or address, and its id “%(page)s” does not name exactly "
                "one page of this study.",
                row=entry.row,
                page=excerpt(entry.id),
            )
            faults.add(unknown)
    return named


def _keep_sides(found: Sequence[tuple[Page, Entry]]) -> None:
    """A page keeps the side that it was first given."""
    by_side = defaultdict(list)
    for page, entry in found:
        by_side[entry.split].append(page.pk)
    by_side.pop("", None)
    for side, ids in by_side.items():
        for batch in batches(ids):
            Page.objects.filter(pk__in=batch, given_side="").update(given_side=side)
