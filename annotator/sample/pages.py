"""The sample's pages. Each is put together to fit its answers, which are drawn at random."""

import random
import tomllib
from dataclasses import dataclass
from importlib import resources
from typing import Any

from annotator.domain.rubric import Answers, Rubric

SITES = 18
NOTICE = "صفحة مختلَقة لتجربة معيار، وليست نصيحة طبية."


@dataclass(frozen=True)
class SamplePage:
    url: str
    title: str
    text: str
    term: int
    answers: Answers


def invent(rubric: Rubric, count: int, rng: random.Random) -> list[SamplePage]:
    sentences = tomllib.loads((resources.files(__package__) / "sentences.toml").read_text("utf-8"))
    care = [(site + 0.5) / SITES for site in range(SITES)]
    pages = []
    for number in range(count):
        site, topic = number % SITES, rng.choice(sentences["topics"])
        answers = _draw_answers(rubric, care[site] ** 1.5, rng)
        pages.append(
            SamplePage(
                url=f"https://site-{site + 1}.example/article-{number + 1}",
                title=rng.choice(topic["titles"]),
                text=_write(sentences["items"], topic, answers, rng),
                term=rng.choice(topic["terms"]),
                answers=answers,
            )
        )
    return pages


def misread(rubric: Rubric, answers: Answers, rng: random.Random) -> Answers:
    """The answers as a careful reviewer might give them: now and then, one step off."""
    given = dict(answers)
    for item in rubric.items:
        if rng.random() < (0.1 if item.scale == "ordinal" else 0.03):
            place = item.choices.index(answers[item.key])
            steps = [p for p in (place - 1, place + 1) if 0 <= p < len(item.choices)]
            given[item.key] = item.choices[rng.choice(steps)]
    return given


def _draw_answers(rubric: Rubric, care: float, rng: random.Random) -> Answers:
    def draw(scale: str) -> str:
        is_met = rng.random() < 0.1 + 0.8 * care
        return rng.choice("45" if is_met else "1112") if scale == "ordinal" else str(int(is_met))

    return {item.key: draw(item.scale) for item in rubric.items}


def _write(items: Any, topic: Any, answers: Answers, rng: random.Random) -> str:
    def on(*keys: str) -> str:
        return " ".join(filter(None, map(sentence, keys)))

    def sentence(key: str) -> str:
        if key in items:
            return rng.choice(items[key]["met" if answers[key] == "1" else "unmet"])
        return " ".join(topic[key][: int(answers[key]) // 2])

    paragraphs = [
        on("authorship", "currency"),
        rng.choice(topic["openings"]),
        on("treatment_works", "treatment_benefits", "justifiability"),
        on("treatment_risks", "no_treatment"),
        on("quality_of_life", "uncertainty"),
        on("evidence_based", "attribution"),
        on("emergency_guidance", "complementarity"),
        on("website_type", "advertising_policy"),
        NOTICE,
    ]
    return "\n".join(filter(None, paragraphs))
