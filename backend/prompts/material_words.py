"""The materials and colours that a prompt names, and the parts that it names them for."""

import re

from PIL import ImageColor

from ..records import MaterialRule
from ..vocabulary import Vocabulary

_COLOURS = {name: name for name in ImageColor.colormap if name not in ("linen", "snow")} | {
    # The web's names are for screens, and too loud for furniture.
    "red": "#a82420", "green": "#3c6b40", "blue": "#2f5596", "yellow": "#e0b830", "orange": "#d9731f",
    "golden": "#d4a537", "grey": "#7d7f82", "gray": "#7d7f82",
    "purple": "#633a85", "pink": "#e39aac", "brown": "#63402a", "black": "#1c1c1e", "white": "#ecebe6",
    "cream": "#eadfc3", "burgundy": "#661c2b", "mustard": "#c7981f", "charcoal": "#38393c",
}  # fmt: skip
_SHADES = {"dark": 0.4, "light": 1.7, "pale": 1.7}


def parse_material_rules(prompt: str, vocabulary: Vocabulary) -> list[MaterialRule]:
    """Return a rule for each material or colour in the words. Those for the whole piece come first."""
    materials = vocabulary.all_materials
    finishes = {word: name for name, material in materials.items() for word in material.words}
    general = {word: name for name, material in materials.items() for word in material.general_words}
    phrases = "".join(
        rf"{re.escape(each)}\b|" for each in sorted(finishes, key=len, reverse=True) if " " in each
    )
    roles = {word: name for name, label in vocabulary.labels.items() for word in label.words}
    nouns = {noun for category in vocabulary.categories.values() for noun in category.nouns}
    rules = []
    for phrase in re.split(r"[,;.+]|\b(?:with|and|on|but)\b", prompt.lower()):
        rule = MaterialRule()
        words = re.findall(rf"{phrases}[^\W\d_]+", phrase.replace("-", " "))
        for word, following in zip(words, [*words[1:], ""], strict=False):
            if word in finishes:
                rule["finish"] = finishes[word]
            elif word in general:
                rule.setdefault("finish", general[word])
            elif word in _COLOURS:
                red, green, blue = (
                    round((value / 255) ** 2.2, 4) for value in ImageColor.getrgb(_COLOURS[word])[:3]
                )
                rule["colour"] = red, green, blue
            elif word in _SHADES:
                rule["shade"] = _SHADES[word]
            elif (
                word in roles
                and "role" not in rule
                and nouns.isdisjoint(words[words.index(word) :][: 2 + (following in roles)])
            ):
                rule["role"] = roles[word]
            if word in nouns or (word in roles and len(rule) > 1):
                rules.append(rule)
                rule = {}
        rules.append(rule)
    return sorted(
        (rule for rule in rules if {"finish", "colour"} & set(rule)), key=lambda rule: "role" in rule
    )
