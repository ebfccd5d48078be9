"""Tiny local models, and invented pages with a planted signal. Nothing here downloads."""

import random
import string

from training.contract import Example

ARABIC = "ضغط الدم القلب المريض الجسم الغذاء النوم الماء الصحة الرياضة الملح الوزن اليوم الحياة"
ENGLISH = "blood pressure heart patient body food sleep water health sport salt weight day life"
SIGNALS = {
    "ar": {
        "high": "الطبيب دراسة مراجع مخاطر الطوارئ",
        "low": "معجزة سحري اشتر عرض مضمون",
        "unsure": "ربما أحيانا يقال شائعة لعل",
    },
    "en": {
        "high": "doctor study sources risks emergency",
        "low": "miracle magic buy offer guaranteed",
        "unsure": "perhaps sometimes rumour maybe reportedly",
    },
}


def planted(language="ar", *, sentences=4, sites=0, seed=0, **sizes):
    """Pages whose words give their class away: `planted(high=15, low=25)`."""
    draw, pages = random.Random(seed), []
    filler = (ARABIC if language == "ar" else ENGLISH).split()
    for label, size in (sizes or {"high": 16, "low": 24}).items():
        for _ in range(size):
            lines = []
            for _ in range(sentences):
                words = draw.choices(filler, k=5) + draw.sample(SIGNALS[language][label].split(), 3)
                lines.append(" ".join(draw.sample(words, len(words))).capitalize() + ".")
            site = f"site{len(pages) % sites}.example" if sites else ""
            pages.append(Example(id=f"p{len(pages)}", text=" ".join(lines), label=label, site=site))
    return pages


def _tokenizer():
    """Whole words for the planted pages, and any other Arabic or English word letter by letter."""
    from transformers import BertTokenizer

    from training.preparation import prepare

    letters = [*string.ascii_lowercase, *string.digits, *map(chr, range(0x621, 0x64B))]
    signals = [words for language in SIGNALS.values() for words in language.values()]
    words = prepare(" ".join([ARABIC, ENGLISH, *signals])).split()
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, "،", "؟", *letters]
    tokens += [f"##{letter}" for letter in letters] + words
    vocabulary = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
    return BertTokenizer(vocab=vocabulary, strip_accents=False, model_max_length=512)


def tiny_encoder(folder, seed=0):
    """Write a one-layer BERT with random weights into `folder`, and return its path as text."""
    import torch
    from transformers import BertConfig, BertModel

    tokenizer = _tokenizer()
    config = BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
    )
    torch.manual_seed(seed)
    BertModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def tiny_writer(folder):
    """Write a T5 that answers any prompt about a planted text with a sentence of its class."""
    import torch
    from transformers import T5Config, T5ForConditionalGeneration

    from training.preparation import prepare

    tokenizer, draw = _tokenizer(), random.Random(0)
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2}
    ids = {"decoder_start_token_id": 0, "pad_token_id": 0, "eos_token_id": tokenizer.sep_token_id}
    torch.manual_seed(0)
    model = T5ForConditionalGeneration(
        T5Config(vocab_size=len(tokenizer), dropout_rate=0, **sizes, **ids)
    )
    optimizer = torch.optim.AdamW(model.parameters(), 1e-2)
    prompts = ["translate English to German: ", "paraphrase: ", "summarize: "]
    for step in range(120):
        pages = planted("en", sentences=1, seed=step, high=4, low=4)
        asked = [draw.choice(prompts) + prepare(page.text) for page in pages]
        answers = [f"{SIGNALS['en'][page.label]}." for page in pages]
        inputs = tokenizer(asked, padding=True, return_tensors="pt", return_token_type_ids=False)
        labels = tokenizer(answers, return_tensors="pt")["input_ids"][:, 1:].contiguous()
        model(**inputs, labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
