"""What one word may have been before it was damaged, judged without its context."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import OSA

from textattack_pad.repair import costs, folding, language
from textattack_pad.repair.lexicon import COMMON, Lexicon
from textattack_pad.repair.neighbours import MAX_WORD_LENGTH, WILDCARD

_QUANTITY = re.compile(r"\d+(?:st|nd|rd|th|s|[ap]m|[kmgt]b|[kmc]?[gml]|[a-z]|ft|lbs?|oz|hz|min|mph)?", re.IGNORECASE)
_BRAND_CASE = re.compile(r"[ie][A-Z][a-z]{2,}|(?:Mc|De|La|Py)?(?:[A-Z][a-z]{2,})+|[A-Z]{2,}s")
_SYMBOL = re.compile(r"\d*×\d*|\d*[µμ][gml]|[A-Z]{2,5}[α-ω]")
_STRETCH = re.compile(r"([a-z])\1{2,}")
_ACRONYM = re.compile(r"[A-Z]{1,5}|[A-Z]{3,5}[a-z]")
_SURE_OF_ITSELF = -8.0  # a word with a higher log share is never taken for a typo
_NAME_CEILING = -10.0  # first names such as "jose" have lower log shares than this
_SHORTEST_TWICE_EDITED = 6  # most shorter names and terms are two edits from some word
_SHORTEST_TELLING_WORD = 6  # shorter words of other languages are often one edit from an English one


class Option(NamedTuple):
    word: str  # in lower case; several words where spaces were lost
    text: str  # as it would be written
    score: float
    edited: bool = False  # more than folded


class Verdict(NamedTuple):
    options: tuple[Option, ...]  # the first leaves the spelling alone
    vote: float  # see `language`


@dataclass(frozen=True)
class WordReader:
    lexicon: Lexicon
    fold: bool
    spelling: bool

    def read(self, written: str, editable: bool = True) -> Verdict:
        """The options for a run of letters, digits and their look-alikes."""
        plain = written.replace("’", "'")
        if _QUANTITY.fullmatch(plain) and plain.isascii():
            return _kept(written)
        if not (plain.isascii() and plain.isprintable()):
            return self._read_unicode(written, editable) if self.fold else _kept(written, vote=language.UNKNOWN)
        if not plain.replace("'", "").isalpha():
            return self._read_with_digits(written, editable) if self.fold else _kept(written)
        if self.fold and "I" in plain and not plain.isupper() and plain.lower() not in self.lexicon.log_shares:
            folded = folding.fold(plain, self.lexicon)  # as in "duII"
            if folded != plain and (plain[0] != "I" or self.lexicon.is_common(folded.lower())):
                return self._read_letters(folded, folded, editable)
        return self._read_letters(written, plain, editable)

    def _read_unicode(self, written: str, editable: bool) -> Verdict:
        if number := folding.fold_number(written):
            return _kept(number)
        folded = folding.fold(written, self.lexicon)
        word = folded.lower()
        if not folded or _SYMBOL.fullmatch(written) or folding.is_loanword(written):
            return _kept(written if folded else "", word)
        if folding.is_other_script(written):
            return self._read_other_script(written, folded)
        if re.search("[0-9]", written) and word not in self.lexicon.log_shares and len(word) < _SHORTEST_TELLING_WORD:
            return _kept(written)
        everyday = folding.has_everyday_accents(written)
        accents = sum(not letter.isascii() for letter in written)
        if everyday and written.istitle() and accents <= 2 and self.lexicon.log_shares.get(word, -99) < _NAME_CEILING:
            return _kept(written, word)
        known = word in self.lexicon.log_shares
        keep_accents = WILDCARD in word or (everyday and not known)
        return self._read_letters(written if keep_accents else _even_case(folded, written), folded, editable)

    def _read_other_script(self, written: str, folded: str) -> Verdict:
        """A word wholly in one other script is a disguise only if it looks just like a common word amid English."""
        word = folded.lower()
        if not self.lexicon.is_common(word):
            return _kept(written, vote=language.FOREIGN)
        if len(written) == 1 and "α" <= written <= "ω":  # a symbol, unless the context asks for the word
            return Verdict((Option("", written, COMMON), Option(word, folded, COMMON - costs.GREEK_LETTER)), 0.0)
        return _kept(folded, word, vote=language.UNKNOWN)

    def _read_with_digits(self, written: str, editable: bool) -> Verdict:
        """Tell `g00d` and `terrib1e` from `B12`, `mp3` and `user1`."""
        digits = sum(character.isdigit() for character in written)
        letters = len(written) - digits
        if len(written) > MAX_WORD_LENGTH or digits > letters + 1 or (written.isupper() and letters < 3):
            return _kept(written)
        folded = folding.fold(written, self.lexicon)
        word = folded.lower()
        numbered = written[-1].isdigit() and written.rstrip("0123456789").lower() in self.lexicon.log_shares
        if self.lexicon.is_common(word) and (not numbered or written[-1] in "01"):
            return self._read_letters(_even_case(folded, written), folded, editable=False)
        if written[-1].isdigit() or written.isupper() or letters < 3:
            return _kept(written)
        if word in self.lexicon.log_shares:
            return self._read_letters(_even_case(folded, written), folded, editable)
        leading_count = written[0].isdigit() and written.lstrip("0123456789").lower() in self.lexicon.log_shares
        if leading_count or digits > 2:
            return _kept(written)
        return self._read_letters(written, folded, editable, max_edits=1)

    def _read_letters(self, unedited: str, letters: str, editable: bool, max_edits: int = 2) -> Verdict:
        """The options for `letters`, which are ASCII. `unedited` is what to write if no edit is made."""
        lexicon, word = self.lexicon, letters.lower()
        known = word in lexicon.log_shares
        vote = language.vote_of(word)
        if vote == language.UNKNOWN and word in lexicon.domain.words:
            vote = language.ENGLISH
        score = lexicon.score_as_written(word)
        stray_capitals = not (letters.isupper() or letters[1:] == word[1:])
        if not (self.spelling and editable) or _ACRONYM.fullmatch(letters):
            return Verdict((Option(word, unedited, score),), vote if known or not letters.isupper() else 0.0)
        if stray_capitals and _BRAND_CASE.fullmatch(letters):
            stray_capitals = not known
        elif stray_capitals:
            score -= costs.STRAY_CAPITAL + costs.NEW_LETTER
            if lexicon.is_common(word):
                unedited = letters[0] + word[1:]
        contraction = f"{word[:-1]}'t"
        if not known and word.endswith("nt") and contraction in lexicon.log_shares:
            found = {contraction: lexicon.log_shares[contraction]}
        elif known and not stray_capitals:
            found = self._real_word_corrections(word, score)
        else:
            found = self._corrections(letters, stray_capitals, max_edits, score)
        if vote == language.UNKNOWN and (letters[0].isupper() or self._is_near_miss(word, found)):
            vote = 0.0
        floor = max([score, *found.values()]) - costs.BEAM
        edited = [Option(fix, _cased_like(fix, letters), fit, True) for fix, fit in found.items() if fit > floor]
        options, familiar = (Option(word, unedited, score), *edited), lexicon.domain.familiar
        return Verdict(tuple(o._replace(text=familiar[o.text]) if o.text in familiar else o for o in options), vote)

    def _real_word_corrections(self, word: str, score: float) -> dict[str, float]:
        if self.lexicon.log_shares[word] > _SURE_OF_ITSELF:
            return {}
        found = self.lexicon.common_words.search(word, 1, score - costs.BEAM)
        # Another form of the same word means the same, and is as often wrong as right.
        return {fix: fit for fix, fit in found.items() if len(word) < 4 or word not in (fix + "s", fix[:-1], fix + "d")}

    def _corrections(self, letters: str, stray_capitals: bool, max_edits: int, score: float) -> dict[str, float]:
        word = letters.lower()
        wildcards = word.count(WILDCARD)
        if 2 * wildcards > len(word):
            return {}
        limit = min(max(1 if len(word) < _SHORTEST_TWICE_EDITED else max_edits, wildcards + (wildcards > 0)), 4)
        found = self.lexicon.all_words.search(word, limit, score - costs.BEAM)
        if _STRETCH.search(word):  # goooood, baaaad
            for short in (_STRETCH.sub(r"\1\1", word), _STRETCH.sub(r"\1", word)):
                if len(short) > 1 and self.lexicon.is_common(short):
                    found[short] = self.lexicon.log_shares[short]
        if stray_capitals:  # a stray capital shows where an edit was made
            marked = letters[0].lower() + re.sub("[A-Z]", WILDCARD, letters[1:])
            found = {fix: fit - costs.STRAY_CAPITAL for fix, fit in found.items()}
            for fix, fit in self.lexicon.all_words.search(marked, limit, score - costs.BEAM).items():
                found[fix] = max(fit - costs.NEW_LETTER, found.get(fix, -math.inf))
        elif len(word) <= 2 * MAX_WORD_LENGTH:
            found.update(self._respaced(word))
        return found

    def _respaced(self, word: str) -> dict[str, float]:
        """The best way to read `word` as several common words."""
        shares = self.lexicon.log_shares
        best: dict[int, tuple[float, list[str]]] = {0: (costs.LOST_SPACE, [])}
        for start in range(len(word)):
            if start not in best:
                continue
            score, parts = best[start]
            for end in range(start + 1, min(len(word), start + MAX_WORD_LENGTH) + 1):
                part = word[start:end]
                share = shares.get(part, -math.inf)
                if share > (_SURE_OF_ITSELF if len(part) < 3 else COMMON):
                    total = score + share - costs.LOST_SPACE + (self.lexicon.affinity(parts[-1], part) if parts else 0)
                    if end not in best or total > best[end][0]:
                        best[end] = total, [*parts, part]
        return {" ".join(best[len(word)][1]): best[len(word)][0]} if len(word) in best else {}

    def _is_near_miss(self, word: str, found: dict[str, float]) -> bool:
        return len(word) >= _SHORTEST_TELLING_WORD and any(
            OSA.distance(word, fix) == 1 and language.vote_of(fix.partition(" ")[0]) > 0 for fix in found
        )


def _kept(text: str, word: str = "", vote: float = 0.0) -> Verdict:
    return Verdict((Option(word, text, COMMON),), vote)


def _even_case(folded: str, written: str) -> str:
    """`folded` in the case of the word's real letters: a twin's own case means little."""
    real = "".join(letter for letter in written if letter.isascii() and letter.isalpha())
    if len(folded) > 1 and (real if len(real) > 1 else folded).isupper():
        return folded.upper()
    return folded[0] + folded[1:].lower()


def _cased_like(word: str, model: str) -> str:
    if model.isupper():
        return word.upper()
    return word.capitalize() if model[0].isupper() else word
