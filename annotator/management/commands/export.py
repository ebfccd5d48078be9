import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.utils import translation

from annotator.management.study_command import StudyCommand
from annotator.models.accounts import User
from annotator.models.datasets import DatasetVersion
from annotator.models.studies import RubricVersion, Study
from annotator.services.archive import studies as archives
from annotator.services.exporting import downloads
from annotator.services.exporting.report import document
from language.messages import Refused

FORMATS = {**downloads.FORMATS, "report": ("docx",), "archive": ("miyar",)}


class Command(StudyCommand):
    help = "Write a study's dataset, reviews, pages, report or whole archive to a file."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        formats = dict.fromkeys(each for some in FORMATS.values() for each in some)
        add = parser.add_argument
        add("--what", choices=FORMATS, help="default: dataset, or what the file's ending implies")
        add("--format", choices=formats, help="default: by the file's ending, or else csv")
        add("-o", "--output", help="a file, a folder, or - for standard output (default: here)")
        add("--force", action="store_true", help="replace the file if it exists")
        add("--rubric", default="", help="a rubric's name (default: the study's main one)")
        add("--dataset", type=int, metavar="N", help="a dataset version (default: the latest)")
        add("--no-text", action="store_true", help="leave out the pages' text and quotes")
        add("--names", action="store_true", help="name the reviewers, in place of R1, R2, ...")
        add("--revisions", action="store_true", help="include revisions that were corrected")
        add("--by-page", action="store_true", help="of a rubric for sentences: a row a page")
        add("--language", choices=dict(settings.LANGUAGES), default="en", help="of the report")

    def handle(self, *, output: str | None, force: bool, **options: Any) -> None:
        user, study = self.user_and_study(options)
        target = Path(output or ".")
        is_named = output != "-" and not target.is_dir()
        if is_named:
            # First, as making the content counts as seeing its answers.
            _require_folder(target if output and output.endswith("/") else target.parent)
            _require_new(target, force)
        what, format = _kind(options, target.suffix.lower()[1:] if is_named else "")
        name, chunks = _content(user, study, what, format, options)
        if output == "-":
            sys.stdout.buffer.writelines(chunks)
            return
        path = target if is_named else target / name
        _require_new(path, force)
        _write(path, chunks)
        if options["json"]:
            self.print_json({"file": str(path), "bytes": path.stat().st_size})
        else:
            self.stdout.write(str(path))


def _kind(options: dict[str, Any], ending: str) -> tuple[str, str]:
    given = options["format"] or ending
    what = options["what"] or next((w for w, some in FORMATS.items() if given in some), "dataset")
    formats = FORMATS[what]
    zipped = next((each for each in formats if each in ("parquet", "long")), "")
    format = options["format"] or (ending == "zip" and zipped) or ending or formats[0]
    if format not in formats:
        raise Refused("Choose one of these formats: %(formats)s.", formats=", ".join(formats))
    if what == "archive" and options["no_text"]:
        raise Refused("An archive holds the whole study, so --no-text cannot apply to it.")
    return what, format


def _content(
    user: User, study: Study, what: str, format: str, options: dict[str, Any]
) -> tuple[str, Iterable[bytes]]:
    if what == "archive":
        return archives.file_name(study), archives.export_study(by=user, study=study)
    version = _numbered(study, options["dataset"])
    rubric_version = version.rubric_version if version else study.rated_rubric(options["rubric"])
    if what == "report":
        with translation.override(options["language"]):
            content = document.in_word(by=user, rubric_version=rubric_version, version=version)
        return f"report-{options['language']}.docx", [content]
    chosen = downloads.Options(not options["no_text"], options["names"], options["revisions"])
    asked: dict[str, Any] = {"by": user, "format": format, "options": chosen}
    if what == "dataset":
        version = version or _latest(rubric_version)
        made = downloads.dataset(version=version, by_page=options["by_page"], **asked)
    else:
        made = downloads.of_study(rubric_version=rubric_version, what=what, **asked)
    return made.name, made.chunks


def _numbered(study: Study, number: int | None) -> DatasetVersion | None:
    if number is None:
        return None
    if not (version := study.dataset_versions.filter(number=number).first()):
        raise Refused("This study has no dataset version %(number)s.", number=number)
    return version


def _latest(rubric_version: RubricVersion) -> DatasetVersion:
    versions = rubric_version.study.dataset_versions.order_by("number")
    if version := versions.filter(rubric_version__name=rubric_version.name).last():
        return version
    raise Refused("There is no dataset version yet. Close a round, or add --what pages.")


def _require_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise Refused("There is no folder %(folder)s.", folder=str(folder))


def _require_new(path: Path, force: bool) -> None:
    if path.exists() and not force:
        raise Refused("%(path)s exists. Add --force to replace it.", path=str(path))


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    """A failure halfway leaves no half of a file, and whatever was there before."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(chunks)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
