"""Finding a site's privacy, contact, funding and advertising pages by keywords."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from crawler.addresses import site_of
from crawler.contract import Policy, PolicyLink
from crawler.page.outline import Link, Outline, fold_short, pattern
from language.normalise import fold

# A link is named by the whole of its text or file name, so that an article on "contact lenses"
# or "خصوصية المراهق" is not taken for a policy.
_NAMES = {
    Policy.PRIVACY: pattern(
        r"(?:(?:سياسة|بيان|إشعار|اتفاقية|سياسات) )?الخصوصية(?: و.*)?|.* والخصوصية|سياسة خصوصية.*"
        r"|(?:سياسة )?(?:حماية البيانات|سرية المعلومات).*|(?:.* )?privacy ?(?:policy|notice"
        r"|statement|practices).*|(?:\w+ (?:and )?)?privacy(?: (?:and )?\w+)?|data protection.*"
    ),
    Policy.CONTACT: pattern(
        r"(?:اتصل|اتصلوا|الاتصال|للاتصال) بنا|(?:تواصل|تواصلوا|التواصل|للتواصل)(?: معنا| معي)?"
        r"|راسلنا|راسلونا|اتصال|(?:معلومات|بيانات) (?:الاتصال|التواصل)|contacts?|contact ?(?:us|me"
        r"|info|information|form|details)|get in touch|e ?mail us"
    ),
    Policy.FUNDING: pattern(
        r"(?:(?:مصادر|مصدر|سياسة) )?(?:التمويل|تمويل الموقع|تمويلنا)|من يمولنا|الرعاة|الداعمون"
        r"|الجهات (?:الداعمة|الراعية|الممولة)|الإفصاح المالي|(?:our |site )?(?:funding|funders"
        r"|sponsors)(?: sources| policy)?|financial disclosures?|how (?:we are|we re) funded"
    ),
    Policy.ADVERTISING: pattern(
        r"(?:ال)?سياسة (?:الإعلان|الإعلانات|الإعلانية)(?: و.*)?|(?:أعلن|أعلنوا|للإعلان|الإعلان)"
        r" (?:معنا|لدينا|في الموقع|على الموقع)|للإعلان|الإعلانات|(?:our )?(?:advertising|ads?"
        r"|sponsor|sponsorship)(?: and \w+)? (?:policy|guidelines|disclosure)|advertising"
        r"|advertise(?: with us| here)?"
    ),
}
_ABOUT = pattern(
    r"من نحن|(?:نبذة )?(?:عنا|عن الموقع)"
    r"|حول الموقع|(?:شروط|سياسة|اتفاقية) الاستخدام|الشروط والأحكام"
    r"|إخلاء (?:ال)?مسؤولية|(?:ال)?سياسة (?:التحرير|التحريرية)"
    r"|about(?: ?us)?|who we are|disclaimer"
    r"|terms(?: .*)?|editorial (?:policy|process)|legal|policies"
)
_ANY = re.compile("|".join(f"(?:{one.pattern})" for one in (*_NAMES.values(), _ABOUT)))
_STATEMENTS = {
    Policy.PRIVACY: pattern(
        r"سياسة الخصوصية|(?:نجمع|نحمي|نشارك) (?:\w+ )?(?:بيانات|معلومات)\w*|privacy policy"
        r"|we (?:do not |never )?(?:collect|share|sell) (?:\w+ ){0,2}(?:data|information)"
    ),
    Policy.CONTACT: pattern(r"(?:للتواصل|التواصل|تواصل) معنا|راسلنا|اتصل بنا|contact us"),
    Policy.FUNDING: pattern(
        r"(?:يمول|ممول|بتمويل|نمول) (?:من|هذا|الموقع)|تمويل الموقع|مصادر (?:ال)?تمويل\w*"
        r"|funded (?:by|through)|funding (?:comes|sources)|financial support from"
    ),
    Policy.ADVERTISING: pattern(
        r"سياسة الإعلان\w*|(?:نقبل|يقبل الموقع|نعرض|يعرض الموقع) (?:أي )?(?:ال)?إعلانات"
        r"|advertising policy|(?:accepts?|hosts?|displays?) (?:any |no )?advertis\w+"
    ),
}
_POLICY_IN_ADDRESS = re.compile(r"priva|contact|fund|spons|advert|about|terms|polic|%d[89]", re.I)
_SUFFIX = re.compile(r"(?:/index|/default)?\.\w{2,5}$|/$")
_NOT_WORDS = re.compile(r"[\W_]+")


def find_policy_links(page: Outline) -> tuple[list[PolicyLink], list[str]]:
    """The policy links on a page, one for each kind, and links to pages that may state one.

    On a saved page of unknown address, a relative link is found but has "" for its address.
    """
    found: dict[Policy, PolicyLink] = {}
    leads = []
    site = site_of(page.url)
    for link, name in _named_links(page):
        url = page.resolve(link.href)
        # "Privacy" under a captcha or a video player is that company's policy.
        if (page.base and not url) or (site and site_of(url) != site):
            continue
        kind = next((kind for kind, names in _NAMES.items() if names.fullmatch(name)), None)
        if kind is None:
            leads.append(url)
        elif kind not in found or (_says_policy(name) and not _says_policy(found[kind].text)):
            found[kind] = PolicyLink(kind, url, link.text[:100] or name)
    return list(found.values()), list(dict.fromkeys(leads))


def stated_policies(url: str, text: str) -> list[PolicyLink]:
    """The policies that a page such as "About us" states in its own text."""
    folded = fold(text)
    found = ((kind, words.search(folded)) for kind, words in _STATEMENTS.items())
    return [PolicyLink(kind, url, match[0]) for kind, match in found if match]


def _named_links(page: Outline) -> Iterator[tuple[Link, str]]:
    for link in page.links:
        if link.href.startswith("#"):
            continue
        if len(link.text) < 60 and _ANY.fullmatch(name := _words(link.text)):
            yield link, name
        elif _POLICY_IN_ADDRESS.search(link.href):
            file = _SUFFIX.sub("", link.href.partition("?")[0].partition("#")[0]).rpartition("/")[2]
            if len(file) < 200 and _ANY.fullmatch(name := _words(unquote(file))):
                yield link, name


def _words(text: str) -> str:
    return _NOT_WORDS.sub(" ", text.lower() if text.isascii() else fold_short(text)).strip()


def _says_policy(name: str) -> bool:
    return bool(re.search("سياس|policy", name, re.IGNORECASE))
