"""Matches answers through WordNet, read from a folder in Princeton's database format.

Both answers are cut into runs of words. Two runs pair when they are equal or share a synset, each
run at most once. The likeness is the pairs over the runs of the answer that has more, under the
best cuts, and the answers match when it is above a half.
"""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import regex

from manyvoices.errors import InputError
from manyvoices.scoring.commonsense.questions import WRONG, Clustering
from manyvoices.text.strings import fold

VARIABLE = "MANYVOICES_WORDNET"
HOW_TO_SUPPLY = (
    "Install Debian's wordnet-base, whose folder is /usr/share/wordnet, or unpack the database "
    f"from wordnet.princeton.edu. Name the folder in {VARIABLE}, or with a command's --wordnet."
)
# By part of speech: regular endings, and what each is replaced by in the base form.
_ENDINGS = {
    "noun": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
    "verb": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "adj": "er: est: er:e est:e",
    "adv": "",
}
_RULES = {part: [x.split(":") for x in rules.split()] for part, rules in _ENDINGS.items()}
# These neither pair nor count as unpaired. Words that negate are not among them.
_STOP_WORDS = frozenset(
    regex.findall(
        r"\w+",
        "a an the some any this that these those i you he she it we they me him them my your his "
        "her its our their am is are was were be been and or to of for with by in on at from as",
    )
)
# The search doubles with each word, so longer answers match only when their words are equal.
MOST_WORDS = 10

# A run: its first word, the one after its last, and its synsets with its own spelling.
_Run = tuple[int, int, frozenset[str]]


class WordNetUnavailable(InputError):
    """The message says why, and what to do."""


@dataclass(frozen=True)
class WordNet:
    # Its version and a hash of its files, for signatures.
    name: str
    # By part of speech, then by word: the rest of its line in the index, or its base forms.
    index: dict[str, dict[str, str]]
    irregular: dict[str, dict[str, str]]

    def synsets(self, words: Sequence[str]) -> set[str]:
        """Finds the synsets of the phrase, also with its first or last word in a base form."""
        found = set()
        for part, index in self.index.items():
            phrases = [words]
            phrases += [[base, *words[1:]] for base in self._bases(words[0], part)]
            phrases += [[*words[:-1], base] for base in self._bases(words[-1], part)]
            for phrase in {joint.join(x) for x in phrases for joint in "_-"} & index.keys():
                found |= {part + offset for offset in re.findall(r"\d{8}", index[phrase])}
        return found

    def likeness(self, one: str, other: str) -> float:
        return _likeness(self._runs(one), self._runs(other))

    def match(self, texts: Sequence[str], clustering: Clustering) -> list[list[str]]:
        """Returns the cluster of each text's nearest answer, or several if they tie, or WRONG."""
        placed = [(self._runs(answer), key) for answer, key in clustering.placement.items()]
        matches = []
        for runs in map(self._runs, texts):
            scores = [(_likeness(runs, theirs), key) for theirs, key in placed]
            best = max((score for score, _ in scores), default=0)
            keys = {key for score, key in scores if score == best > 0.5}
            matches.append([key for key in clustering.keys if key in keys] or [WRONG])
        return matches

    def _bases(self, word: str, part: str) -> list[str]:
        if word in self.irregular[part]:
            return self.irregular[part][word].split()
        return [word.removesuffix(old) + new for old, new in _RULES[part] if word.endswith(old)]

    def _runs(self, text: str) -> list[_Run]:
        words = regex.findall(r"\w+(?:'\w+)*", fold(text).replace("’", "'"))
        places = [n for n, x in enumerate(words) if x not in _STOP_WORDS] or list(range(len(words)))
        if len(places) > MOST_WORDS:
            return [(0, 1, frozenset([" ".join(words[n] for n in places)]))]
        runs = []
        for start, first in enumerate(places):
            for end, last in enumerate(places[start:], start + 1):
                phrase = words[first : last + 1]
                runs.append((start, end, frozenset([" ".join(phrase), *self.synsets(phrase)])))
        return runs


def _likeness(ours: list[_Run], theirs: list[_Run]) -> float:
    """Searches for the best cuts. Neighbouring words that pair with nothing form one run, a gap."""
    pairs = [(a, b, (1 << d) - (1 << c)) for a, b, x in ours for c, d, y in theirs if x & y]
    if not pairs:
        return 0.0
    # After each of our words: their words used, as bits; pairs; our gaps; whether one is open.
    states: list[set[tuple[int, int, int, bool]]] = [set() for _ in range(ours[-1][1] + 1)]
    states[0].add((0, 0, 0, False))
    for at, reached in enumerate(states[:-1]):
        onward = [(end, bits) for start, end, bits in pairs if start == at]
        for used, paired, gaps, within in reached:
            states[at + 1].add((used, paired, gaps + (not within), True))
            for end, bits in onward:
                if not used & bits:
                    states[end].add((used | bits, paired + 1, gaps, False))
    everything, best = (1 << theirs[-1][1]) - 1, 0.0
    for used, paired, gaps, _ in states[-1]:
        free = everything & ~used
        best = max(best, paired / (paired + max(gaps, (free & ~(free << 1)).bit_count())))
    return best


def wordnet_is_set() -> bool:
    return bool(os.environ.get(VARIABLE))


def load_wordnet(folder: str | None = None) -> WordNet:
    """Loads WordNet from this folder, by default the one in MANYVOICES_WORDNET."""
    if not (folder := folder or os.environ.get(VARIABLE)):
        raise WordNetUnavailable(f"Matching by WordNet needs its files. {HOW_TO_SUPPLY}")
    try:
        return _load(Path(folder).expanduser())
    except (OSError, ValueError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else error
        raise WordNetUnavailable(
            f"WordNet cannot be read from {folder} ({cause}). {HOW_TO_SUPPLY}"
        ) from error


@lru_cache(1)
def _load(folder: Path) -> WordNet:
    if (folder / "dict").is_dir():  # As Princeton's archives unpack.
        folder /= "dict"
    index, hashed, version = {}, hashlib.sha256(), None
    irregular: dict[str, dict[str, str]] = {part: {} for part in _RULES}
    for part in _RULES:
        names = f"index.{part}", f"{part}.exc"
        words, forms = ((folder / x).read_text("utf-8-sig", "replace") for x in names)
        index[part] = dict(re.findall(r"^(\S+) [nvar] (.* \d{8}) *$", words, re.M))
        if not index[part]:
            raise ValueError(f"{names[0]} lists no word with its synsets")
        for form, bases in re.findall(r"^(\S+) (.+)$", forms, re.M):
            irregular[part][form] = f"{irregular[part].get(form, '')} {bases}"
        hashed.update((words + forms).encode())
        version = version or re.search(r"WordNet (\d[\d.]*\d)", words)
    name = f"{version[1]}-" if version else ""
    return WordNet(name + hashed.hexdigest()[:8], index, irregular)
