import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from msgspec.structs import replace

from annotator.domain import presets
from annotator.domain.rubric import Condition
from annotator.services import agreement, rubrics
from tests import factories as make

pytestmark = pytest.mark.django_db
QUALITY = presets.built_in("quality-15")


class Editor:
    def __init__(self, client):
        self.client, self.study = client, make.make_study()
        self.lead = make.lead_of(self.study)
        client.force_login(self.lead)

    def url(self, name, query=""):
        return reverse(name, args=[self.study.pk]) + query

    def post(self, name, **data):
        return self.client.post(self.url(name), data, follow=True, HTTP_REFERER=self.url("rubrics"))

    def fill(self, name, query="", **changed):
        """Submit the form as it is shown, but for these fields."""
        form = self.client.get(self.url(name, query)).context["form"]
        options = getattr(form, "options", None)
        shown = [form, options.management_form, *options] if options else [form]
        data = {field.html_name: field.value() for each in shown for field in each}
        data |= {name.replace("__", "-"): value for name, value in changed.items()}
        typed = {name: value for name, value in data.items() if value is not None}
        return self.client.post(self.url(name, query), typed, follow=True)

    @property
    def draft(self):
        return rubrics.draft_of(self.study)

    def save(self):
        self.post("rubric-save")
        return self.study.current_rubric()


@pytest.fixture
def editor(client):
    return Editor(client)


def reviewed_round(study, pages):
    people = [make.make_user(name, study=study) for name in ("Huda", "Omar")]
    make.make_pages(study, pages + 1)
    round_ = make.start_round(study, people, sample_size=pages)
    for assignment in round_.assignments.filter(reviewer__isnull=False):
        make.submit(assignment, make.answers(QUALITY, assignment.round_page_id % 2))
    return round_


def test_rewording_after_50_reviews_keeps_every_answer(editor):
    round_ = reviewed_round(editor.study, 25)

    editor.fill("rubric-item", "?key=authorship", label_ar="اسم الكاتب")
    version = editor.save()

    round_.refresh_from_db()
    assert str(version) == "quality-15 v1.2"
    assert round_.rubric.items[0].label["ar"] == "اسم الكاتب"
    assert len(agreement.select(by=editor.lead, rubric_version=version).reviews) == 50
    assert "v1.2" in str(editor.study.changes.latest("pk").what)


def test_a_stale_form_does_not_undo_a_change_unawares(editor):
    seen = editor.client.get(editor.url("rubric-item", "?key=authorship")).context["seen"]
    editor.fill("rubric-item", "?key=currency", label_en="Dated")
    editor.fill("rubric-item", "?key=authorship", label_en="Signed", seen=seen)

    told = editor.fill("rubric-item", "?key=authorship", label_en="Named", seen=seen)

    assert "changed in another tab" in told.text
    assert editor.draft.items[0].label["en"] == "Signed"
    editor.fill("rubric-item", "?key=authorship", label_en="Named", seen=told.context["seen"])
    assert editor.draft.items[0].label["en"] == "Named"


def test_the_form_of_an_item_that_was_removed_says_so(editor):
    editor.client.post(editor.url("rubric-arrange"), {"item-remove": "currency"})

    told = editor.client.post(editor.url("rubric-item", "?key=currency"), follow=True)

    assert "no longer in the rubric" in told.text and len(editor.draft.items) == 14


def test_a_new_scale_is_a_new_version_and_leaves_rounds_on_theirs(editor):
    round_ = reviewed_round(editor.study, 2)
    first = round_.rubric_version

    shown = editor.fill("rubric-item", "?key=currency", weight="٢٫٥")
    version = editor.save()

    round_.refresh_from_db()
    assert "with new scales" in shown.text
    assert (str(version), version.rubric.items[1].weight) == ("quality-15 v2.1", 2.5)
    assert round_.rubric_version == first
    assert editor.client.get(editor.url("agreement")).context["selection"].pages == 2

    editor.client.post(reverse("rubric-restore", args=[first.pk]))
    assert str(editor.save()) == "quality-15 v1.2"


def test_submitting_forms_unchanged_makes_no_draft(editor):
    editor.fill("rubric-details")
    editor.fill("rubric-group", "?key=source")
    response = editor.fill("rubric-item", "?key=uncertainty")

    assert response.redirect_chain
    assert editor.draft is None
    assert "no changes" in editor.post("rubric-save").text


def test_a_rubric_is_built_from_nothing(editor):
    editor.post("rubric-start", preset="custom")
    assert "at least one item" in editor.post("rubric-save").text

    editor.fill("rubric-group", label_ar="العلاج")
    editor.fill("rubric-item", "?group=general", label_en="Names a drug")
    editor.fill(
        "rubric-item",
        "?group=group_1&scale=nominal",
        label_ar="نوع الدواء",
        shown_if=["names_a_drug:1"],
        allows_not_applicable="on",
        option__0__label_en="Herbal remedy",
        option__1__label_ar="بوصفة",
    )
    version = editor.save()

    child = version.rubric.items[1]
    assert str(version) == "custom v1.1"
    assert (child.key, child.shown_if) == ("item_1", Condition("names_a_drug", ["1"]))
    assert child.choices == ["herbal_remedy", "answer_1", "na"]
    assert (
        "depends on this item"
        in editor.post("rubric-arrange", **{"item-remove": "names_a_drug"}).text
    )


def test_a_new_item_can_depend_only_on_items_that_will_come_before_it(editor):
    shown = editor.client.get(editor.url("rubric-item", "?group=source")).text

    assert 'value="website_type:1"' in shown
    assert 'value="attribution:1"' not in shown


def test_an_added_step_takes_its_place_by_points_and_a_removed_one_goes(editor):
    added = {"option__5__label_en": "Misleading", "option__5__points": "0"}

    editor.fill(
        "rubric-item", "?key=uncertainty", option__TOTAL_FORMS=6, option__2__DELETE="on", **added
    )

    assert editor.draft.items[-1].choices == ["0", "1", "2", "4", "5"]


def test_a_draft_that_cannot_be_scored_says_why_and_cannot_be_saved(editor):
    shown = editor.fill("rubric-item", "?key=currency", allows_not_applicable="on")

    assert "does not always apply" in shown.text
    assert editor.save().number == 1
    editor.fill("rubric-details", rule="share")
    assert editor.save().number == 2


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"label_en": ""}, "Write this in Arabic"),
        ({"key": "currency"}, "used twice"),
        ({"key": "two words"}, "cannot be a key"),
        ({"weight": "-1"}, "from 0 to 100"),
        ({"option__1__label_en": "no"}, "both called"),
        ({"option__1__DELETE": "on"}, "exactly two"),
        ({"option__0__points": "many"}, "whole number"),
        ({"option__TOTAL_FORMS": ""}, "Correct the answers"),
        ({"shown_if": ["currency:1", "authorship:1"]}, "one item only"),
    ],
)
def test_a_bad_item_is_refused_and_what_was_typed_stays(editor, changed, said):
    typed = {"label_en": "Privacy", "guidance_en": "Look in the footer."} | changed

    response = editor.fill("rubric-item", "?group=source", **typed)

    assert said in response.text
    assert "Look in the footer." in response.text
    assert editor.draft is None


def test_items_and_groups_move_without_changing_the_scales(editor):
    editor.post("rubric-arrange", **{"item-up": "currency"})
    editor.post("rubric-arrange", **{"item-up": "attribution"})
    editor.post("rubric-arrange", **{"group-down": "source"})
    version = editor.save()

    assert [item.key for item in version.rubric.items][:6:5] == ["attribution", "currency"]
    assert (version.number, version.wording) == (1, 2)


def test_an_exported_rubric_imports_into_another_study(editor, client):
    editor.fill("rubric-details", title_en="<b>Ours</b>")
    exported = client.get(reverse("rubric-download", args=[editor.save().pk])).content
    other = Editor(client)

    shown = other.post("rubric-start", file=SimpleUploadedFile("ours.json", exported))

    assert other.draft == editor.study.current_rubric().rubric
    assert "<b>Ours" not in shown.text


def test_an_import_never_overwrites_a_draft_and_a_bad_file_is_refused(editor):
    bad = editor.post("rubric-start", file=SimpleUploadedFile("pages.json", b"id,text"))
    editor.fill("rubric-details", title_en="Ours")

    assert "not a rubric file" in bad.text
    assert "discard the draft first" in editor.post("rubric-start", preset="health-news-10").text
    editor.post("rubric-discard")
    assert editor.draft is None


def test_the_preview_scores_trial_answers(editor):
    answers = {f"item-{key}": value for key, value in make.answers(QUALITY, 1).items()}

    assert editor.client.get(editor.url("rubric-preview"), answers).context["score"] == "39"


def test_a_changed_built_in_rubric_is_no_longer_credited_as_published(editor):
    def shorter(rubric):
        return replace(rubric, items=rubric.items[:-1])

    rubrics.edit(by=editor.lead, study=editor.study, change=shorter)
    changed = editor.save().rubric
    editor.fill("rubric-item", "?key=authorship", label_ar="اسم الكاتب")

    assert editor.save().rubric.source == f"{presets.ADAPTED} {QUALITY.source}"
    assert changed.title == {"en": "Quality of health pages", "ar": "جودة الصفحات الصحية"}
    assert not changed.description
    assert presets.owning_up(QUALITY) == QUALITY
