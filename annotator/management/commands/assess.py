import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotator.management.options import TABLE_HELP, table_from
from annotator.management.study_command import StudyCommand
from annotator.services.learning import assessments, to_assess, verdicts
from annotator.services.learning.verdicts import ItemAnswer, PageVerdict
from annotator.tables import packed, saved_pages
from annotator.tables.lines import encoding_of, lines
from language.messages import Refused, message


class Command(StudyCommand):
    help = "Assess addresses or texts with a study's model in service."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("pages", nargs="*", metavar="PAGE", help="an address, or a quoted text")
        parser.add_argument(
            "--file",
            action="append",
            default=[],
            help="a file with one page's text; - reads standard input",
        )
        parser.add_argument("--table", help=f"pages in a url or a text column: {TABLE_HELP}")
        parser.add_argument("--rubric", default="", help="default: the study's main rubric")
        parser.add_argument("--sort", choices=["given", "quality"], default="given")
        parser.add_argument(
            "--items", action="store_true", help="print each item's answer for a list too"
        )

    def handle(self, *, pages: list[str], file: list[str], **options: Any) -> None:
        # Its name would be fetched as an address, or judged as a text.
        if name := next(filter(os.path.isfile, pages), None):
            raise Refused("%(name)s is a file. Put --file or --table before it.", name=name)
        given = [page for typed in pages for page in _read(typed, "")]
        given += [page for path in file for page in _read(_text_of(path), path)]
        given += self._rows(options["table"]) if options["table"] else []
        if not given:
            raise Refused("Give an address, a text, a --file or a --table.")
        user, study = self.user_and_study(options)
        batch = assessments.ask(by=user, study=study, pages=given, rubric=options["rubric"])
        try:
            self.finish(batch.job)
        finally:
            assessments.warm.close()
        found = verdicts.of_batch(user, batch, by_quality=options["sort"] == "quality")
        if options["json"]:
            self.print_json({"run": batch.run_id, "verdicts": found})
        else:
            self._print(found, with_items=options["items"] or len(found) == 1)
        if any(not (verdict.label or verdict.cause) for verdict in found):
            raise Refused.because(batch.job.cause or message("The job was cancelled."))
        if failed := sum(not verdict.label for verdict in found):
            raise Refused("Pages that could not be assessed: %(count)s.", count=failed)

    def _rows(self, path: str) -> list[to_assess.Given]:
        table = table_from(path)
        pages = to_assess.in_table(table)
        for note in table.notes:
            self.note(note)
        return pages

    def _print(self, found: list[PageVerdict], *, with_items: bool) -> None:
        rows = [[_name(v), v.label, v.probability, _score(v), _remarks(v)] for v in found]
        self.print_table(["page", "verdict", "probability", "score [90%]", "remarks"], rows)
        answers = [
            [_name(verdict)[:24], item.item, item.answer_label, item.probability, _cited(item)]
            for verdict in found
            for item in verdict.items
        ]
        if with_items and answers:
            self.stdout.write("")
            self.print_table(["page", "item", "answer", "probability", "evidence"], answers)
        self.stdout.write(f"\n{verdicts.CAVEAT}")


def _name(verdict: PageVerdict) -> str:
    return (verdict.id or verdict.url or verdict.title)[:60]


def _score(verdict: PageVerdict) -> str | None:
    score = verdict.score
    if not score:
        return None
    return (
        f"{score.value:.2f} [{score.low:.2f}, {score.high:.2f}] {verdict.band_name or ''}".strip()
    )


def _remarks(verdict: PageVerdict) -> str:
    human = ["Needs a human:", *verdict.needs_human] if verdict.needs_human else []
    unclear = ["Unclear."] if verdict.is_unclear else []
    return verdict.cause or " ".join([*unclear, *human, *verdict.warnings])


def _cited(item: ItemAnswer) -> str:
    if not item.evidence:
        return "none found"
    return ("" if item.evidence[0].supports else "against: ") + item.evidence[0].text[:100]


def _read(typed: str, path: str) -> list[to_assess.Given]:
    """One page that cannot be read does not lose the verdicts on the others."""
    try:
        return to_assess.pasted(typed, path)
    except Refused as refusal:
        return [to_assess.unreadable(path, typed, refusal)]


def _text_of(path: str) -> str:
    if path.lower().endswith(saved_pages.SUFFIXES):
        raise Refused(
            "%(name)s is a saved page. Give its address, or its text in a plain text file.",
            name=path,
        )
    opened = nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb")  # noqa: SIM115
    with opened as given, packed.measured(given) as file:
        if not (encoding := encoding_of(file)):
            raise Refused("%(name)s is not a text file.", name=path)
        return "".join(lines(file, encoding))
