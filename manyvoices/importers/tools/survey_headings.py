"""What the wording of a survey's heading says about its column."""

import re
from collections.abc import Sequence
from itertools import takewhile

from manyvoices.text.strings import fold

_TRAITS = (
    "age|gender|sex|race|ethnicity|education|degree|occupation|profession|nationality|country"
    "|income|religion|major|pronouns|mother tongue|(native|first) languages?|l1|proficiency"
    "|experience|background|alter|geschlecht|muttersprache|âge|sexe|edad|sexo|género|idade"
    "|gênero|età|sesso|leeftijd|geslacht|usia|umur|jenis kelamin|возраст|пол|年齢|性別|年龄|性别"
    "|나이|성별"
)
_TRAIT = re.compile(
    rf"(\w+ ){{0,2}}({_TRAITS})( (group|range|level|identity|in years|of \w+))?"
    rf"|.*\b(your|ihre?|deine?|votre|ton|tu|su|sua|tua|je|uw|ваш) (\w+ ){{0,4}}({_TRAITS})\b.*"
    r"|.*\b(how old are you|wie alt|do you (speak|identify|live)|you (born|assigned at birth)"
    r"|are you an? |are you (fluent|over|at least)|how (familiar|fluent) are you"
    r"|years of (education|experience)|consent|agree to (take part|participate)|i have read).*"
)
_CROWD_ID = re.compile(r".*\b(prolific|mturk|worker) ?(worker )?p?id\b.*")
_NAMES = "name|surname|initials|e ?mail( address)?|phone( number)?|address|username|ip"
_NAMES += "|nombre|nom|nome|naam|nama|имя|名前|氏名|姓名|이름"
_IDENTIFIER = re.compile(
    rf"(\w+ ){{0,2}}({_NAMES})( optional)?|.*\byour (\w+ ){{0,2}}({_NAMES}|id|code)\b.*"
    r"|(\w+ )?(annotator|rater|evaluator|participant|respondent|student|subject|session|study"
    r"|completion|roll)( ?(id|number|no|code))?|.*\b(zip|post(al)?) ?code.*|date of birth"
)
_CHECK = re.compile(r".*\b(attention check|paying attention|quality check).*")
_REMARK = re.compile(
    r".*\b(why|comments?|feedback|explain|justify|reasons?|remarks?|suggestions?|specify)\b.*"
)
_CRITERION = re.compile(
    r"\b(fluen|adequa|coheren|consisten|relevan|grammatical|natural|informative|accura|correct"
    r"|faithful|factual|helpful|useful|readab|clarity|clear|concise|complete|quality|similar"
    r"|appropriate|engaging|interesting|offensive|toxic|polite|plausib|acceptab|confiden|simpl"
    r"|meaning|overall|creativ|intelligib|funny|sensible|specific|safe|harm|prefer|style)"
)
_NUMBERING = re.compile(r"\A\s*Q?\d+(\.\d+)*[.):]\s+(?=\S)")
# Where a heading names its item: a quotation, a number, or a capital letter on its own.
_PLACEHOLDER = re.compile(r"\"[^\"]+\"|“[^”]+”|«[^»]+»|「[^」]+」|\d+|\b[A-HJ-Z]\b")
_SENTENCE_END = re.compile(r"(?<=[.?!:])\s+|(?<=[.?!][\"”'’])\s+|(?<=[。？：])|\n| [-–] ")


def is_trait(heading: str) -> bool:
    """Whether it asks about the respondent, and not about an item."""
    return bool(_TRAIT.fullmatch(_words(heading)))


def is_crowd_id(heading: str) -> bool:
    return bool(_CROWD_ID.fullmatch(_words(heading)))


def is_identifier(heading: str) -> bool:
    return is_crowd_id(heading) or bool(_IDENTIFIER.fullmatch(_words(heading)))


def is_attention_check(heading: str) -> bool:
    return bool(_CHECK.fullmatch(_words(heading)))


def asks_for_remark(heading: str) -> bool:
    return bool(_REMARK.fullmatch(_words(heading)))


def names_criterion(text: str) -> bool:
    return len(text) < 200 and bool(_CRITERION.search(fold(text)))


def template(heading: str) -> str:
    """What "How clear is sentence 1?" and "How clear is sentence 2?" have in common."""
    return _words(_PLACEHOLDER.sub(" 0 ", _NUMBERING.sub("", heading)), None)


def sentences(heading: str) -> list[str]:
    return [x.strip() for x in _SENTENCE_END.split(_NUMBERING.sub("", heading)) if x.strip()]


def split_shared(headings: Sequence[str]) -> tuple[str, list[str], str]:
    """The words that all begin with, what is each one's own, and the words that all end with."""
    words = [re.findall(r"\d+|[^\W\d]+|\W", _NUMBERING.sub("", x)) for x in headings]
    start, own, end = split_ends(words)
    return "".join(start), ["".join(x).strip() for x in own], "".join(end)


def split_ends(lists: Sequence[Sequence[str]]) -> tuple[list[str], list[list[str]], list[str]]:
    start = shared_start(lists)
    end = shared_start([x[len(start) :][::-1] for x in lists])[::-1]
    return start, [list(x[len(start) : len(x) - len(end)]) for x in lists], end


def shared_start(lists: Sequence[Sequence[str]]) -> list[str]:
    return [x[0] for x in takewhile(lambda x: len(set(x)) == 1, zip(*lists, strict=False))]


def _words(heading: str, most: int | None = 500) -> str:
    return " ".join(re.findall(r"[^\W_]+", fold(_NUMBERING.sub("", heading[:most]))))
