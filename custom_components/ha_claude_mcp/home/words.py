"""Splits names into words, in scripts with and without spaces, and tells what they mean."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
import re
import tomllib
from typing import NamedTuple
import unicodedata

# Thai, kana, Han and Hangul.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_PUNCTUATION = r"\s!-/:-@\[-`{-~\u2010-\u2027\u3001-\u3003\u3008-\u3011"
_WORD = re.compile(rf"[{_UNSPACED}]+|[^{_UNSPACED}{_PUNCTUATION}]+")
_IS_UNSPACED = re.compile(rf"[{_UNSPACED}]")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_STRUCK_LETTERS = str.maketrans({"ø": "o", "ł": "l", "æ": "ae", "œ": "oe"})
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_PLURAL = re.compile(r"(?<=ss)es$|(?<=[cs]h)es$|(?<=x)es$|(?<=\w\w[^s])s$|(?<=^tv)s$")
_LONGEST_PHRASE = 3
_LONGEST_COMPOUND = 40
# A shorter word is inside too many others.
_SHORTEST_PART = 5
_MOST_NAMES = 20_000


def fold_name(name: str) -> str:
    """Return what names are compared by: no case, accents, width or spacing."""
    folded = name.casefold()
    if not folded.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", name).casefold())
        folded = unicodedata.normalize("NFC", bare).translate(_STRUCK_LETTERS)
    return " ".join(folded.replace("_", " ").replace(",", " , ").split())


def singular(word: str) -> str:
    """Return an English plural's singular. Both sides of a comparison go through this."""
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return _PLURAL.sub("", word)


class _Vocabulary:
    """`vocabulary.toml`, by spelling."""

    def __init__(self, sections: dict[str, dict[str, str]]) -> None:
        self.names = frozenset(sections["names"])
        self.meanings: defaultdict[str, frozenset[str]] = defaultdict(frozenset)
        # The spellings that more may come before in a compound, and after.
        self.open_before: set[str] = set()
        self.open_after: set[str] = set()
        for meaning, entry in (sections["names"] | sections["signs"]).items():
            own_name = [meaning] if meaning in self.names else []
            for word in (*own_name, *entry.replace(";", " ").split()):
                self._add(word, meaning)
                self._add(word.translate(_UMLAUTS), meaning)
        self.meanings.default_factory = None

    def _add(self, word: str, meaning: str) -> None:
        spelling = fold_name(word.strip("*")).replace(" ", "")
        self.meanings[spelling] |= {meaning}
        if word.startswith("*") or _IS_UNSPACED.match(word):
            self.open_before.add(spelling)
        if word.endswith("*") or _IS_UNSPACED.match(word):
            self.open_after.add(spelling)


# Home Assistant imports an integration in a worker, so this does not block the event loop.
_VOCABULARY = _Vocabulary(
    tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text("utf-8"))
)


class Word(NamedTuple):
    """A word, a phrase such as `washing machine`, or one part of a compound."""

    text: str
    # Keys of the vocabulary.
    meanings: frozenset[str] = frozenset()
    is_plural: bool = False

    @property
    def names(self) -> frozenset[str]:
        """Return the meanings that other words can stand for too."""
        return self.meanings & _VOCABULARY.names


@dataclass(frozen=True, slots=True)
class Name:
    """A text as words."""

    words: tuple[Word, ...]
    meanings: frozenset[str]
    # Its words both whole and in parts, between spaces.
    _spelt: str
    # Those that the vocabulary lacks, which may be compounds of anything.
    _unknown: str

    @classmethod
    def of_words(cls, words: Iterable[Word], whole: Iterable[str] = ()) -> Name:
        """Return a name with some words. `whole` has the compounds that they are parts of."""
        words = tuple(words)
        return cls(
            words,
            frozenset(meaning for word in words for meaning in word.meanings),
            f" {' '.join((*whole, *(word.text for word in words)))} ",
            f" {' '.join(word.text for word in words if not word.meanings)} ",
        )

    def __add__(self, other: Name) -> Name:
        return Name(
            self.words + other.words,
            self.meanings | other.meanings,
            self._spelt + other._spelt,
            self._unknown + other._unknown,
        )

    def holds(self, word: Word) -> bool:
        """Tell whether it has a word, in any language."""
        text = word.text
        if f" {text} " in self._spelt or (word.meanings and self._means(word)):
            return True
        if _IS_UNSPACED.match(text):
            return _is_made_of(text, self._spelt)
        return len(text) >= _SHORTEST_PART and (
            f" {text}" in self._unknown or f"{text} " in self._unknown
        )

    def _means(self, word: Word) -> bool:
        names = word.names
        return bool(names) and names <= self.meanings


@lru_cache(maxsize=_MOST_NAMES)
def read_name(text: str) -> Name:
    """Return the words of a name, or of what somebody typed."""
    tokens = _WORD.findall(fold_name(text))
    return Name.of_words(_words(tokens), map(singular, tokens))


def _is_made_of(word: str, text: str) -> bool:
    """Tell whether a text has a run with no spaces, whole or in pieces of two or more."""
    starts = {0}
    for start in range(len(word)):
        for end in range(start + 2, len(word) + 1) if start in starts else ():
            if word[start:end] not in text:
                break
            starts.add(end)
    return len(word) in starts or word in text


def _words(tokens: list[str]) -> Iterator[Word]:
    start = 0
    while start < len(tokens):
        for end in range(min(start + _LONGEST_PHRASE, len(tokens)), start + 1, -1):
            # Fillers and single letters would join into words by chance, as `e` and `au` do.
            if len(tokens[start]) > 2 and (phrase := _known("".join(tokens[start:end]))):
                yield phrase
                start = end
                break
        else:
            yield from _parts(tokens[start])
            start += 1


def _known(token: str) -> Word | None:
    """Look a whole word up, also in the plural."""
    known, one = _VOCABULARY.meanings, singular(token)
    if token in known:
        return Word(one, known[token], is_plural=one != token and one in known)
    stems = (one, token.removesuffix("s"), token.removesuffix("n"), token.removesuffix("en"))
    stem = next((it for it in stems if it in known and (it == one or len(it) > 3)), None)
    return Word(singular(stem), known[stem], is_plural=True) if stem else None


@lru_cache(maxsize=_MOST_NAMES)
def _parts(token: str) -> tuple[Word, ...]:
    """Split a compound at its longest known part: `Kühlschranktür` is a fridge and a door."""
    if word := _known(token):
        return (word,)
    size, vocabulary = len(token), _VOCABULARY
    shortest = 1 if _IS_UNSPACED.match(token) else 3
    for length in range(size - 1 if size <= _LONGEST_COMPOUND else 0, shortest - 1, -1):
        for start in range(size - length, -1, -1):
            end = start + length
            if (part := token[start:end]) not in vocabulary.meanings:
                continue
            if (start == 0 or part in vocabulary.open_before) and (
                end == size or part in vocabulary.open_after
            ):
                return (*_rest(token[:start]), *_parts(part), *_rest(token[end:]))
    return (Word(singular(token), is_plural=singular(token) != token),)


def _rest(text: str) -> tuple[Word, ...]:
    """Return what a compound holds beside a known part. A letter or two only join or inflect."""
    is_ending = len(text) <= 2 and text.isascii() and text.isalpha()
    return _parts(text) if text and not is_ending else ()
