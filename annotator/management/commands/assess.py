import sys
from pathlib import Path
from typing import Any

import charset_normalizer
from django.core.exceptions import PermissionDenied
from django.core.management.base import CommandParser

from annotator.management.study_command import StudyCommand
from annotator.models.accounts import User
from annotator.models.studies import Study
from annotator.services.learning import assessments
from annotator.tables.formats import ENCODINGS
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

    def handle(self, *, pages: list[str], file: list[str], **options: Any) -> None:
        inputs = [(page, page) for page in pages] + [(path, _read(path)) for path in file]
        if not inputs:
            raise Refused("Give an address, a text or a --file.")
        user, study = self.user_and_study(options)
        try:
            verdicts = [{"input": name} | self._assess(user, study, text) for name, text in inputs]
        finally:
            assessments.warm.close()
        self._print(verdicts, options["json"])
        if failed := sum(one["label"] is None for one in verdicts):
            raise Refused("Pages that could not be assessed: %(count)s.", count=failed)

    def _assess(self, user: User, study: Study, given: str) -> dict[str, Any]:
        """One page that fails does not lose the verdicts on the others."""
        try:
            assessment = assessments.ask(by=user, study=study, given=given)
            self.finish(assessment.job)
            assessment.refresh_from_db()
            assessments.reveal(user, assessment)
            if not (verdict := assessment.verdict):
                raise Refused.because(assessment.job.cause or message("The job was cancelled."))
        except (Refused, PermissionDenied) as refusal:
            return {"label": None, "probability": None, "cause": str(refusal), "warnings": []}
        return {
            "label": verdict.label,
            "probability": verdict.probability,
            "probabilities": verdict.probabilities,
            "title": assessment.title,
            "run": assessment.run_id,
            "cause": None,
            "warnings": [str(warning) for warning in assessments.warnings(assessment)],
        }

    def _print(self, verdicts: list[dict[str, Any]], as_json: bool) -> None:
        if as_json:
            self.print_json({"verdicts": verdicts, "caveat": str(assessments.CAVEAT)})
            return
        rows = [
            [v["input"][:60], v["label"], v["probability"], v["cause"] or " ".join(v["warnings"])]
            for v in verdicts
        ]
        self.print_table(["page", "verdict", "probability", "remarks"], rows)
        self.stdout.write(f"\n{assessments.CAVEAT}")


def _read(path: str) -> str:
    # Four bytes a letter at most, so a longer file is sure to be refused as too long.
    with sys.stdin.buffer if path == "-" else Path(path).open("rb") as file:
        content = file.read(4 * assessments.MOST_LETTERS + 4)
    text = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS).best()
    if text is None:
        raise Refused("%(name)s is not a text file.", name=path)
    return str(text)
