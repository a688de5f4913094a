"""The materials and colours that a prompt names, and the parts that it names them for."""

import re
from typing import Any

from PIL import ImageColor

_MATERIALS = {
    "wood": "wood wooden timber plywood",
    "pale wood": "pine birch maple beech ash bamboo rattan",
    "oak": "oak teak",
    "dark wood": "walnut mahogany cherry rosewood ebony",
    "metal": "metal metallic steel aluminium aluminum iron chrome chromed",
    "brass": "brass bronze copper gilded",
    "fabric": "fabric cloth upholstered velvet wool cotton felt tweed",
    "linen": "linen",
    "leather": "leather suede",
    "plastic": "plastic acrylic resin laminate lacquered",
    "ceramic": "ceramic porcelain marble stone",
}
_FINISH = {word: finish for finish, words in _MATERIALS.items() for word in words.split()}
_COLOURS = {name: name for name in ImageColor.colormap if name not in ("linen", "snow")} | {
    # The web's names are for screens, and too loud for furniture.
    "red": "#a82420", "green": "#3c6b40", "blue": "#2f5596", "yellow": "#e0b830", "orange": "#d9731f",
    "golden": "#d4a537", "grey": "#7d7f82", "gray": "#7d7f82",
    "purple": "#633a85", "pink": "#e39aac", "brown": "#63402a", "black": "#1c1c1e", "white": "#ecebe6",
    "cream": "#eadfc3", "burgundy": "#661c2b", "mustard": "#c7981f", "charcoal": "#38393c",
}  # fmt: skip
_SHADES = {"dark": 0.4, "light": 1.7, "pale": 1.7}
_ROLES = {
    "base": "legs leg legged base feet pedestal",
    "frame": "frame",
    "seat": "seat seats",
    "back": "back backrest headboard",
    "arm": "arms arm armrests",
    "top": "top tabletop",
    "cushion": "cushion cushions upholstery",
    "pillow": "pillow pillows",
    "mattress": "mattress",
    "door": "door doors",
    "drawer": "drawer drawers",
    "shelf": "shelf shelves",
}
_ROLE = {word: role for role, words in _ROLES.items() for word in words.split()}
_THINGS = {"chair", "armchair", "table", "sofa", "couch", "bed", "desk", "cabinet", "dresser", "stool"}


def named_in(prompt: str) -> list[dict[str, Any]]:
    """Rules for `finishes.material`, each with any of `finish`, `colour`, `shade` and `role`."""
    rules = []
    for phrase in re.split(r"[,;.+]|\b(?:with|and|on|but)\b", prompt.lower()):
        rule: dict[str, Any] = {}
        words = re.findall(r"[a-z]+", phrase)
        for word, following in zip(words, [*words[1:], ""], strict=False):
            if word in _FINISH and not (word.startswith("wood") and "finish" in rule):
                rule["finish"] = _FINISH[word]
            elif word in _COLOURS:
                rule["colour"] = [
                    round((value / 255) ** 2.2, 4) for value in ImageColor.getrgb(_COLOURS[word])[:3]
                ]
            elif word in _SHADES:
                rule["shade"] = _SHADES[word]
            elif (
                word in _ROLE
                and "role" not in rule
                and _THINGS.isdisjoint(words[words.index(word) :][: 2 + (following in _ROLE)])
            ):
                rule["role"] = _ROLE[word]
            if word in _THINGS or (word in _ROLE and len(rule) > 1):
                rules.append(rule)
                rule = {}
        rules.append(rule)
    return sorted(
        (rule for rule in rules if {"finish", "colour"} & set(rule)), key=lambda rule: "role" in rule
    )
