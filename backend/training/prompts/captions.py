"""Synthetic captions, composed from a shape's measured attributes."""

import tomllib
from pathlib import Path

import numpy as np

_PHRASES = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))
NOUNS = {category: names.split("|") for category, names in _PHRASES["nouns"].items()}
OTHERS = _PHRASES["others"].split("|")
ONLY_FOR: dict[str, list[str]] = _PHRASES["only_for"]
WEIGHTS: dict[str, float] = _PHRASES["weights"]
TOPICS = list(_PHRASES["topics"])


def phrases(category: str, topic: str, sign: int) -> list[str]:
    """Return the phrases that say that a shape has an attribute or proportion (1), or its opposite (-1)."""
    return [
        phrase
        for key, entries in _PHRASES["topics"][topic].items()
        if key.split()[0] == ("yes" if sign > 0 else "no") and category in (key.split()[1:] or [category])
        for phrase in entries.split("|")
    ]


def compose(noun: str, chosen: list[str], random: np.random.Generator) -> str:
    """Return a caption of a noun and some phrases, with random words of style and material added."""
    extra = [random.choice(_PHRASES[key].split("|")) for key in ("fillers", "looks") if random.random() < 0.3]
    before, after, replaced = [], [], False
    for phrase in map(str, random.permutation([*chosen, *extra])):
        if phrase.startswith("="):
            noun, replaced = f"{phrase[1:]} {noun}" if replaced else phrase[1:], True
        elif phrase.startswith("+"):
            after.append(phrase[1:])
        else:
            before.append(phrase)
    if after and random.random() < 0.3:
        after = [", " + each.removeprefix("with ").removeprefix("a ") for each in after]
    elif len(after) > 1 and after[1].startswith("with ") and after[0].startswith("with "):
        after[1] = "and" + after[1].removeprefix("with")
    if before and random.random() < 0.15:
        after.append(", " + before.pop())
    words = [random.choice(_PHRASES["openings"].split("|")), *before, noun, *after]
    return " ".join(words).strip().replace(" ,", ",")
