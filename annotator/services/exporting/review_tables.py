"""A rubric's raw reviews as tables: by review, by answer, by passage of evidence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from annotator import access
from annotator.domain import sentences
from annotator.domain.batches import batches
from annotator.domain.rubric import Answers, in_language
from annotator.domain.scoring import Scorer
from annotator.exports.sheets import Column, Row, Sheet
from annotator.models.accounts import User
from annotator.models.pages import Snapshot
from annotator.models.rounds import Assignment, Review, Round, RoundPage
from annotator.models.studies import RubricVersion
from annotator.services.exporting import columns
from annotator.services.exporting.columns import ID, ROUND, Options

REVIEWER = Column("reviewer", "text", "The reviewer.")
REVISION = Column("revision", "integer", "1, and one more for each correction.")
BLIND = Column(
    "blind",
    "integer",
    "Whether its reviewer had yet to see other answers. Unknown for an imported review.",
    {"0": "Had seen other answers", "1": "Blind"},
)
WHICH = [ID, columns.URL, REVIEWER, ROUND, REVISION, BLIND]
ABOUT = [
    Column("assisted", "integer", "1 if the reviewer was shown a model's suggestions."),
    Column("seconds", "integer", "The time spent up to the first submission."),
    Column("submitted_at", "code", "When it was submitted, in UTC."),
]
NOTE = Column("note", "text", "The reviewer's note.")
PASSAGES = Column("evidence", "json", "The passages marked as evidence, with items and offsets.")
OF_AN_ANSWER = [
    Column("answer", "code", "The answer's key, or na for not applicable."),
    Column("points", "integer", "The answer's points, before the item's weight."),
    Column("blind_answer", "code", "The answer in the last blind revision, as agreement uses it."),
    Column("final_answer", "code", "The page's settled answer, if it has one."),
    Column("evidence", "code", "The offsets of the passages marked for it, as 12-40;80-95."),
]
LANGUAGES = {"en": "English", "ar": "Arabic"}
OF_A_SCALE = [
    Column("key", "code", "The item's key."),
    Column("scale", "code", "Whether its answers are binary, ordinal or nominal."),
    Column("weight", "number", "What its points are multiplied by in the score."),
    Column("option", "code", "The key of one of its answers."),
    Column("points", "integer", "That answer's points."),
    *(Column(f"item_{code}", "text", f"The item in {name}.") for code, name in LANGUAGES.items()),
    *(Column(f"option_{c}", "text", f"The answer in {name}.") for c, name in LANGUAGES.items()),
]
FIELDS = {
    "page": "assignment__round_page__page",
    "given_id": "assignment__round_page__page__given_id",
    "url": "assignment__round_page__page__url",
    "title": "assignment__round_page__page__title",
    "snapshot": "assignment__round_page__snapshot",
    "state": "assignment__round_page__state",
    "final": "assignment__round_page__consensus__answers",
    "round": "assignment__round__number",
    "kind": "assignment__round__kind",
    "user": "assignment__reviewer",
    "assisted": "assignment__is_assisted",
    "seconds": "assignment__seconds",
    "while_blind": "assignment__blind_review__answers",
    **{name: name for name in ("revision", "is_blind", "submitted_at", "answers", "highlights")},
    "note": "note",
}


class Reviews:
    """Those that `by` may see. Practice, validation and carried answers are nobody's review."""

    def __init__(self, by: User, rubric_version: RubricVersion, options: Options) -> None:
        study, self.rubric, self.options = rubric_version.study, rubric_version.rubric, options
        access.require_lead(by, study)
        submitted = Assignment.objects.filter(
            round__rubric_version__in=rubric_version.wordings(),
            review__isnull=False,
            is_carried=False,
        ).exclude(round__kind__in=Round.ASIDE)
        self._seen = access.reveal(by, submitted, page="round_page__page")
        self._reviews = Review.objects.filter(assignment__in=self._seen)
        if not options.revisions:
            self._reviews = Review.objects.filter(pk__in=self._seen.values("review"))
        self._ids, self._names = columns.PageIds(study), columns.reviewer_names(study, options)
        self._study = study

    def by_review(self) -> Sheet:
        rubric = self.rubric
        named = [
            *(*WHICH[:2], columns.TITLE, *WHICH[2:], *ABOUT),
            *columns.answer_columns(rubric),
            *columns.score_columns(rubric),
            *(NOTE, PASSAGES, columns.TEXT),
        ]
        return self._sheet("reviews", named, self._with_answers())

    def by_answer(self, *, with_prose: bool = True) -> Sheet:
        """A note is on its review's first row, and a title and a text on their page's."""
        if self.rubric.unit == "sentence":
            item = Column("item", "code", "The sentence, by its offsets.")
        else:
            labels = {item.key: columns.both(item.label) for item in self.rubric.items}
            item = Column("item", "code", "The item's key.", labels)
        prose = [NOTE, columns.TITLE, columns.TEXT] if with_prose else []
        named = [*WHICH, item, *OF_AN_ANSWER, *prose]
        return self._sheet("answers", named, self._answers(with_prose))

    def by_passage(self) -> Sheet:
        named = [
            *(ID, REVIEWER, ROUND, REVISION, Column("item", "code", "The item that it is for.")),
            *(columns.START, columns.END, Column("quote", "text", "The passage.")),
        ]
        rows = ({**one, **each} for one in self._read(text=True) for each in self._passages(one))
        return self._sheet("evidence", named, rows)

    def notes(self) -> Sheet:
        rows = (review for review in self._read(text=False) if review["note"])
        return self._sheet("remarks", [ID, REVIEWER, ROUND, REVISION, NOTE], rows)

    def scales(self) -> Sheet:
        rows = (
            {
                "key": item.key,
                "scale": item.scale,
                "weight": float(item.weight),
                "option": option.key,
                "points": option.points,
                **{f"item_{code}": in_language(item.label, code) for code in LANGUAGES},
                **{f"option_{code}": in_language(option.label, code) for code in LANGUAGES},
            }
            for item in self.rubric.items
            for option in item.options
        )
        return self._sheet("scales", OF_A_SCALE, rows)

    def texts(self) -> Sheet:
        """As each round had them, for a page that was saved again in between."""
        pages = RoundPage.objects.filter(pk__in=self._seen.values("round_page")).order_by("pk")
        found = pages.values_list("page", "page__given_id", "round__number", "snapshot__text")
        rows = (
            {"id": self._ids(pk, given), "round": number, "text": text}
            for pk, given, number, text in found.iterator(columns.BATCH)
        )
        return self._sheet("texts", [ID, ROUND, columns.TEXT], rows)

    def _sheet(self, name: str, named: Sequence[Column], rows: Iterator[Row]) -> Sheet:
        return columns.sheet(name, named, rows, self.options)

    def _read(self, *, text: bool) -> Iterator[Row]:
        for row in self._stored(text and self.options.text):
            is_imported = row["kind"] == Round.Kind.IMPORTED
            yield row | {
                "id": self._ids(row["page"], row["given_id"]),
                "reviewer": self._name(row["user"]),
                "blind": None if is_imported else int(row["is_blind"]),
                "assisted": int(row["assisted"]),
                "seconds": row["seconds"] or None,
                "submitted_at": row["submitted_at"].strftime("%Y-%m-%dT%H:%M:%SZ"),
            }

    def _name(self, user: int) -> str:
        # They may have submitted their first review since the download began.
        if user not in self._names:
            self._names = columns.reviewer_names(self._study, self.options)
        return self._names[user]

    def _stored(self, text: bool) -> Iterator[dict[str, Any]]:
        """Texts are read apart, or the database would carry them all through its sort."""
        reviews = self._reviews.order_by("assignment__round_page__page", "assignment", "revision")
        found = reviews.values_list(*FIELDS.values()).iterator(columns.BATCH)
        for batch in batches(found, columns.BATCH):
            rows = [dict(zip(FIELDS, values, strict=True)) for values in batch]
            wanted = Snapshot.objects.filter(pk__in=[row["snapshot"] for row in rows if text])
            texts = dict(wanted.values_list("pk", "text"))
            yield from (row | {"text": texts.get(row["snapshot"], "")} for row in rows)

    def _with_answers(self) -> Iterator[Row]:
        rubric = self.rubric
        scorer = Scorer(rubric) if columns.is_scored(rubric) else None
        for review in self._read(text=True):
            yield {
                **review,
                **columns.answer_cells(rubric, review["answers"]),
                **columns.score_cells(rubric, scorer and scorer(review["answers"])),
                "evidence": self._passages(review) or None,
            }

    def _passages(self, review: Row) -> list[Row]:
        return [
            {"item": one.item, "start": one.start, "end": one.end}
            | ({"quote": one.quote(review["text"])} if self.options.text else {})
            for one in review["highlights"]
        ]

    def _answers(self, with_prose: bool) -> Iterator[Row]:
        items, last_page = self.rubric.items, None
        points = {(item.key, o.key): o.points for item in items for o in item.kept_options}
        for review in self._read(text=with_prose):
            answers, spans = review["answers"], defaultdict(list)
            for one in review["highlights"]:
                spans[one.item].append(f"{one.start}-{one.end}")
            final = review["final"] if review["state"] == RoundPage.State.SETTLED else {}
            which = {column.name: review[column.name] for column in WHICH}
            once = ["note"] if review["page"] == last_page else ["note", "title", "text"]
            for key in self._keys(answers):
                yield {
                    **which,
                    **{name: review[name] for name in once},
                    "item": key,
                    "answer": answers.get(key),
                    "points": points.get((key, answers.get(key))),
                    "blind_answer": (review["while_blind"] or {}).get(key),
                    "final_answer": final.get(key),
                    "evidence": ";".join(spans[key]) or None,
                }
                once, last_page = [], review["page"]

    def _keys(self, answers: Answers) -> list[str]:
        if self.rubric.unit == "sentence":
            return sorted(answers, key=sentences.span_of)
        return [item.key for item in self.rubric.items]
