"""Which language a text is in."""

import py3langid

_DIALECTS = {"ary": "ar", "arz": "ar", "zxx": ""}


def language_of(text: str) -> str:
    """An ISO 639 code, or "" where there is too little to tell by."""
    # From the first half: Arabic pages end in English sources.
    sample = text[:200] + text[max(len(text) // 3, 200) :][:300]
    if sum(map(str.isalpha, sample)) < 10:
        return ""
    language = py3langid.classify(sample)[0]
    return _DIALECTS.get(language, language)
