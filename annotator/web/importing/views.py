"""Importing a file. The browser sends it again for each preview, so nothing waits on the server."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.domain.rubric import in_language
from annotator.models.studies import Study
from annotator.services.importing import files
from annotator.services.posts.arriving import takes_posts
from annotator.tables import limits, mapping
from annotator.tables.faults import Fault, Faults
from annotator.tables.given import LONGEST_NAME
from annotator.tables.reader import SUFFIXES
from annotator.web.collection.adding import report_added
from annotator.web.collection.shared import show_notes
from annotator.web.http import Request, posted
from annotator.web.importing import columns
from language.messages import Refused


class ImportForm(forms.Form):
    file = forms.FileField(
        label=_("File"),
        help_text=_("CSV, TSV, XLSX or JSON Lines, plain or gzipped, or a zip of HTML pages."),
        widget=forms.FileInput({"accept": ",".join([*SUFFIXES, ".zip"])}),
        allow_empty_file=True,
    )
    reviewer = forms.CharField(
        label=_("Reviewer, if the whole file is one person's"),
        help_text=_("Answers that are credited to nobody are taken as final."),
        max_length=LONGEST_NAME,
        required=False,
        widget=forms.TextInput({"dir": "auto"}),
    )

    def __init__(self, study: Study, *data: Any) -> None:
        super().__init__(*data)
        self.versions = {version.name: version for version in study.current_rubrics()}
        if len(self.versions) > 1:
            titles = {name: version.rubric.title for name, version in self.versions.items()}
            choices = [(name, in_language(title, get_language())) for name, title in titles.items()]
            self.fields["rubric"] = forms.ChoiceField(
                label=_("Rubric"), choices=choices, required=False
            )


def index(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    form = ImportForm(study, posted(request), request.FILES or None)
    context = _attempt(request, study, form, dry_run=False) if form.is_valid() else {}
    if imported := context.get("imported"):
        return _onward(request, study, imported)
    context |= {
        "study": study,
        "section": "pages",
        "form": form,
        "rubric": study.current_rubric().rubric,
        "takes_posts": takes_posts(study),
        "most_bytes": limits.MAX_BYTES,
        "most_megabytes": limits.MAX_BYTES // limits.MEGABYTE,
    }
    return render(request, "importing/index.html", context)


@require_POST
def preview(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    form = ImportForm(study, request.POST, request.FILES)
    context = _attempt(request, study, form, dry_run=True) if form.is_valid() else {}
    return render(request, "importing/preview.html", context)


def _attempt(request: Request, study: Study, form: ImportForm, *, dry_run: bool) -> dict[str, Any]:
    """What was imported, or else the faults, beside the columns as they were read."""
    given, context = form.cleaned_data, dict[str, Any]()
    version = form.versions[given.get("rubric") or next(iter(form.versions))]
    file, reviewer, by = given["file"], given["reviewer"], request.user
    try:
        if (table := files.table_in(file, file.name)) is None:
            return {"imported": files.import_pages(by=by, study=study, file=file, dry_run=dry_run)}
        file.close()  # A large upload is freed before as much again is stored.
        chosen = columns.chosen(request.POST, table, version.rubric)
        roles = mapping.roles_of(table, version.rubric, chosen, has_reviewer=bool(reviewer))
        context = columns.described(table, version.rubric, roles)
        if columns.in_other_script(table, roles, study.language):
            context["misfits"] = study
        context["imported"] = files.import_table(
            by=by, version=version, table=table, roles=roles, reviewer=reviewer, dry_run=dry_run
        )
    except Faults as found:
        context |= {"faults": found.faults, "is_cut": found.is_cut}
    except Refused as refusal:
        context["faults"] = [Fault(0, "", refusal.message)]
    return context


def _onward(request: Request, study: Study, imported: files.Imported) -> HttpResponse:
    report_added(request, imported.added, imported.known)
    if "mapped" not in request.POST:  # Or else the preview has just shown them.
        show_notes(request, imported.notes)
    if imported.answers_waiting:
        said = _("Pages whose answers will be imported once they are fetched: %(pages)s.")
        messages.info(request, said % {"pages": imported.answers_waiting})
    if imported.round:
        messages.success(request, _("The answers are in this round. Close it to freeze a dataset."))
        return redirect("round", imported.round.pk)
    return redirect("posts" if takes_posts(study) else "pages", study.pk)
