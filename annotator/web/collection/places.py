"""The names of the countries and languages in which one can search."""

import iso3166
from babel import Locale
from django.utils.translation import get_language

from language.normalise import fold


def countries() -> list[tuple[str, str]]:
    names = Locale(get_language()).territories
    known = [(code, names[code]) for code in iso3166.countries_by_alpha2 if code in names]
    return sorted(known, key=lambda country: fold(country[1]))


def place_name(language: str, country: str) -> str:
    locale = Locale(get_language())
    names = [locale.languages.get(language, language), locale.territories.get(country, country)]
    return " · ".join(filter(None, names))
