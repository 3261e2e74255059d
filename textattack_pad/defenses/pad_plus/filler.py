"""Rows among text that says nothing, to train on. An attacker adds such text to drown out the rest."""

import math
import random
from collections.abc import Sequence

from textattack_pad.data import Examples
from textattack_pad.runtime.classifier import TorchClassifier
from textattack_pad.text import Text

WORDS_PER_STEP = 200
_FEWEST_WORDS, _MOST_WORDS = 5, 150
_TOKENS_PER_WORD = 1.3

_WORDS = {
    "thing": "box,chair,bag,key,door,bottle,folder,clock,coat,spoon,book,plate,towel,printer,envelope,mug,rug,laptop",
    "place": "room,office,garage,corridor,garden,basement,drawer,cupboard,building,street,attic,station,yard,bedroom",
    "where": "in,near,behind,beside,outside,across from,at the back of,to the left of",
    "when": "on Monday,on Thursday,at noon,this morning,at half past six,in March,yesterday,after lunch,last week",
    "who": "I,We,She,He,They,Someone,My neighbour,A colleague",
    "did": "moved,opened,saw,used,measured,carried,closed,counted,picked up,put away",
    "look": "grey,brown,square,round,wooden,metal,blue,on the floor,upstairs,to the north,the same size as before",
    "many": "three,five,six,ten,twelve,several,twenty,sixty",
    "units": "rooms,pages,steps,shelves,minutes,months,windows,letters,floors,sides",
    "whole": "house,list,year,hour,form,calendar,building,page,alphabet",
    "this": "This message,This note,This text,The above,This sentence,What follows,It",
    "made": "typed,posted,sent,saved,copied,printed,composed,written down",
    "device": "a tablet,a computer,my laptop,a mobile,a keyboard,the train,home,work",
}
_CHOICES = {slot: words.split(",") for slot, words in _WORDS.items()}
_SENTENCES = (
    "The {thing} is {where} the {place}.",
    "There are {many} {units} {where} the {place}.",
    "{who} {did} the {thing} {when}.",
    "{who} will be {where} the {place} {when}.",
    "My {thing} is {look}.",
    "The {place} is {look}.",
    "Each {whole} has {many} {units}.",
    "{this} was {made} {when}.",
    "{this} is being {made} from {device}.",
    "{who} kept a {thing} and {many} {units}.",
    "It happened {when}.",
)
_MARKS = ".,-_*~"


class Filler:
    """With a caught label, the rows of the other classes are filler too, since adding them excuses nothing."""

    def __init__(self, classifier: TorchClassifier, examples: Examples) -> None:
        self._catch = classifier.catch
        self._readable_words = classifier.max_length / _TOKENS_PER_WORD
        self._harmless: dict[int, list[str]] = {}
        for text, label in zip(examples.texts, examples.labels, strict=True):
            if self._catch not in (None, label) and isinstance(text, str) and text.strip():
                self._harmless.setdefault(label, []).append(text)

    def around(
        self, texts: Sequence[Text], labels: Sequence[int], chance: random.Random
    ) -> tuple[list[int], list[str]]:
        """Some rows' indices, and those rows with filler: many rows with a little, or one with much.

        Pairs get none, since added text changes what one text says about the other.
        """
        words = round(math.exp(chance.uniform(math.log(_FEWEST_WORDS), math.log(_MOST_WORDS))))
        caught_first = chance.random() < 0.5
        order = chance.sample(range(len(texts)), len(texts))
        rows: list[int] = []
        padded, left = [], WORDS_PER_STEP
        for row in sorted(order, key=lambda row: caught_first and labels[row] != self._catch):
            text = texts[row]
            if not isinstance(text, str) or left < words / 2 * bool(rows):
                break
            own = len(text.split())
            if (room := min(words, int(self._readable_words) - own)) > 0:
                before = chance.choice([0, room, chance.randrange(room + 1)])
                source = self._source(labels[row], chance)
                sides = [_drawn(source, count, chance) for count in (before, room - before)]
                rows.append(row)
                padded.append(f"{sides[0]} {text} {sides[1]}".strip())
                left -= own + room
        return rows, padded

    def alone(self, chance: random.Random) -> str:
        return " ".join(_sentence(chance) for _ in range(chance.randint(1, 3)))

    def long(self, chance: random.Random) -> str:
        """Filler by itself, of up to a few hundred words."""
        words = round(math.exp(chance.uniform(math.log(_FEWEST_WORDS), math.log(4 * _MOST_WORDS))))
        pools = list(self._harmless.values())
        return _drawn(chance.choice(pools) if pools else self._source(-1, chance), words, chance)

    def _source(self, label: int, chance: random.Random) -> Sequence[str]:
        """The pieces to draw one row's filler from. They are few, since an attacker repeats whatever works."""
        if self._harmless and chance.random() < 0.5:
            pool = self._harmless.get(label) or chance.choice(list(self._harmless.values()))
            return chance.choices(pool, k=6)
        if chance.random() < 0.1:
            return [chance.choice(_MARKS)]
        return [_sentence(chance) for _ in range(chance.choice([1, 3, 6, 12]))]


def _sentence(chance: random.Random) -> str:
    return chance.choice(_SENTENCES).format_map({slot: chance.choice(words) for slot, words in _CHOICES.items()})


def _drawn(source: Sequence[str], count: int, chance: random.Random) -> str:
    words: list[str] = []
    while len(words) < count:
        words += chance.choice(source).split()
    return " ".join(words[:count])
