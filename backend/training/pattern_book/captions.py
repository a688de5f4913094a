"""Captions that say, in varied words, only what is true of a design."""

from collections.abc import Mapping
from random import Random

from .choices import Choices, read_table

_WORDS = read_table("words")
_NUMBERS = ["no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]


def _counted(random: Random, count: int, noun: str) -> str:
    number = _NUMBERS[count] if count < len(_NUMBERS) and random.random() < 0.7 else str(count)
    return f"{number} {_WORDS['plurals'][noun] if count != 1 else noun}"


def _listed(phrases: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def captions(
    c: Choices, kind: str, counts: Mapping[str, int], size: tuple[float, float, float], material: str
) -> list[str]:
    """Return four captions, from a few words to a full description.

    `counts` has the number of parts with each label, and `material` is what most of the surface is made of.
    """
    random, features = c.random, []
    for key, phrases in _WORDS["features"].items():
        if key in c.drawn and (options := phrases.get(str(c.drawn[key]).lower())):
            features.append(options)
    countable = [noun for noun in _WORDS["plurals"] if counts.get(noun)]

    def caption(details: int) -> str:
        name = random.choice([kind.replace("_", " "), *_WORDS["kinds"].get(kind, [])])
        made_of = random.choice(_WORDS["materials"].get(material, [material.replace("_", " ")]))
        place = random.choice(["before", "after", "nowhere"])
        words = [random.choice(_WORDS["styles"][c.style])] * (random.random() < 0.65)
        words += [made_of] * (place == "before") + [name] + [f"in {made_of}"] * (place == "after")
        phrases = [random.choice(each) for each in features] + [
            _counted(random, counts[each], each) for each in countable
        ]
        if phrases := random.sample(phrases, min(details, len(phrases))):
            words += ["with", _listed(phrases)]
        text = " ".join(words)
        if details and random.random() < 0.3:
            axis = random.randrange(3)
            text += f", {round(100 * size[axis])} cm {('wide', 'deep', 'high')[axis]}"
        return ("an " if text[0] in "aeiou" else "a ") + text if random.random() < 0.6 else text

    return [caption(details) for details in range(4)]
