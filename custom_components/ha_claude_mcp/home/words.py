"""Compares names, and finds plain words in them, in scripts with and without spaces."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
import re
import unicodedata

from .items import Facet
from .listing import Listing

# Thai, kana, Han and Hangul.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_PUNCTUATION = r"\s!-/:-@\[-`{-~\u2010-\u2027\u3001-\u3003\u3008-\u3011"
_WORD = re.compile(rf"[{_UNSPACED}]+|[^{_UNSPACED}{_PUNCTUATION}]+")
_IS_UNSPACED = re.compile(rf"[{_UNSPACED}]")
_FILLERS = frozenset({"the", "my", "our", "all", "in", "of", "s", "的"})
_PLURAL = re.compile(r"(?<=ss)es$|(?<=[cs]h)es$|(?<=x)es$|(?<=\w\w[^s])s$|(?<=^tv)s$")

# What else people call a class or a domain.
OTHER_WORDS = {
    "battery": ("電池", "電量"),
    "climate": ("thermostat", "heating", "空調", "暖氣"),
    "door": ("門",),
    "energy": ("electricity", "用電"),
    "garage": ("garage door", "車庫門"),
    "garage_door": ("車庫門",),
    "humidity": ("濕度", "溼度"),
    "light": ("電燈",),
    "lock": ("門鎖",),
    "moisture": ("leak", "flood", "漏水"),
    "person": ("people",),
    "power": ("electricity", "功率"),
    "smoke": ("煙霧",),
    "temperature": ("溫度",),
    "window": ("窗戶",),
}


def fold_name(name: str) -> str:
    """Return what names are compared by: no case, width or spacing."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return " ".join(folded.replace("_", " ").replace(",", " , ").split())


def singular(word: str) -> str:
    """Return an English plural's singular. Both sides of a comparison go through this."""
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return _PLURAL.sub("", word)


def split_words(text: str) -> list[str]:
    """Return a text's words. A run of a script with no spaces is one word."""
    return _WORD.findall(fold_name(text))


@lru_cache(maxsize=4096)
def words_in(text: str) -> tuple[str, ...]:
    """Return a text's words as they are compared."""
    return tuple(map(singular, split_words(text)))


def text_of(names: Iterable[str]) -> str:
    """Return the form in which some names are searched."""
    return f" {' '.join(word for name in names for word in words_in(name))} "


def searched_text(listing: Listing) -> str:
    """Return the words of an entity's names, device, area, floor, class and domain."""
    names = list(listing.names)
    for group in listing.groups:
        if group.facet is not Facet.LABEL:
            names += (group.name, *group.aliases)
    for kind in (listing.device_class, listing.domain if listing.state else None):
        if kind:
            names += (kind, *OTHER_WORDS.get(kind, ()))
    return text_of(names)


@dataclass(frozen=True, slots=True)
class Phrase:
    """Words that must all be there."""

    words: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Phrase:
        """Read what somebody typed."""
        words = words_in(text)
        return cls(tuple(word for word in words if word not in _FILLERS))

    def is_in(self, text: str, *, may_split: bool = True) -> bool:
        """Tell whether a searched text holds every word."""
        return bool(self.words) and all(_holds(text, word, may_split) for word in self.words)


def _holds(text: str, word: str, may_split: bool) -> bool:
    if not _IS_UNSPACED.match(word):
        return f" {word} " in text
    if word in text or not may_split:
        return word in text
    # 客廳溫度 is an area and a name. Only the last piece may be one character, as in 客廳燈.
    starts = {0}
    for start in range(len(word)):
        if start not in starts:
            continue
        if word[start] == "的":
            starts.add(start + 1)
        for end in range(min(start + 2, len(word)), len(word) + 1):
            if word[start:end] not in text:
                break
            starts.add(end)
    return len(word) in starts
