"""The published studies that a new study can follow. Each only presets what a lead can change."""

from msgspec import Struct

from language.messages import Message, message

DEFAULT = "quality"


class Protocol(Struct, frozen=True, kw_only=True):
    name: str
    title: Message
    description: Message
    source: str
    # The name of a built-in rubric.
    rubric: str
    reviewers_a_page: int = 2
    # What goes to that many reviewers: a number of pages or, if `sample_is_share`, a percentage.
    sample: int = 100
    sample_is_share: bool = True
    # A value of ConsensusRule.
    consensus_rule: str = "discussion"
    # What is trained when a round closes: a recipe, or a recipe + an augmentation.
    recipes: tuple[str, ...]
    language: str = "ar"
    terms: tuple[str, ...] = ()
    # In their place, for a study of English pages.
    english_terms: tuple[str, ...] = ()

    @property
    def pairs(self) -> list[tuple[str, str]]:
        parts = (name.partition("+") for name in self.recipes)
        return [(recipe, augmentation or "none") for recipe, _, augmentation in parts]


_PROTOCOLS = [
    Protocol(
        name="quality",
        title=message("Page quality"),
        description=message(
            "Fifteen items give a score, and the score a label. Two reviewers score a sample and "
            "settle their differences, then one scores the rest."
        ),
        source="Baqraf, Keikhosrokiani and Cheah (2026)",
        rubric="quality-15",
        sample_is_share=False,
        recipes=("rubric", "tfidf-svm", "pca", "pca+back-translation"),
        # The paper names its six terms in English. The Arabic wording is ours.
        terms=(
            "ارتفاع ضغط الدم",
            "السكتة الدماغية",
            "النوبة القلبية",
            "علاج ضغط الدم",
            "علاج السكتة الدماغية",
            "علاج الذبحة الصدرية",
        ),
        english_terms=(
            "hypertension",
            "stroke",
            "heart attack",
            "blood pressure treatment",
            "stroke treatment",
            "angina treatment",
        ),
    ),
    Protocol(
        name="credibility",
        title=message("Page credibility"),
        description=message(
            "Three reviewers call each page credible, not credible or unknown, and the majority "
            "decides. Models read the text, the page's signals, or both."
        ),
        source="Alasmari, Alhothali and Allinjawi (2022)",
        rubric="credibility",
        reviewers_a_page=3,
        consensus_rule="majority only",
        recipes=("hybrid",),
        terms=("نصائح طبية", "معلومات طبية", "معلومات صحية"),
        english_terms=("medical advice", "medical information", "health information"),
    ),
    Protocol(
        name="honcode",
        title=message("HONcode by sentence"),
        description=message(
            "Two reviewers mark the sentences that meet a HONcode principle, and a lead settles "
            "their differences. Models find such sentences on other sites."
        ),
        source="Bayani, Ayotte and Nikiema (2023)",
        rubric="honcode",
        recipes=("sentences",),
        language="en",
    ),
    Protocol(
        name="post-accuracy",
        title=message("Short health posts"),
        description=message(
            "Two reviewers call each post accurate or inaccurate, and it is kept only if both are "
            "sure and agree. Transformers are compared with a BiLSTM."
        ),
        source="Albalawi, Nikolov and Buckley (2022)",
        rubric="post-accuracy",
        consensus_rule="unanimous",
        recipes=("tfidf-svm", "bilstm", "transformer", "ensemble"),
    ),
    Protocol(
        name="health-news-10",
        title=message("Health news by criterion"),
        description=message(
            "Reviewers judge each story on ten criteria. A model for each criterion shows the "
            "features that tell most."
        ),
        source="Afsana, Kabir, Hassan and Paul (2021)",
        rubric="health-news-10",
        recipes=("criteria",),
        language="en",
    ),
]
PROTOCOLS = {protocol.name: protocol for protocol in _PROTOCOLS}


def for_rubric(name: str) -> Protocol | None:
    return next((protocol for protocol in _PROTOCOLS if protocol.rubric == name), None)
