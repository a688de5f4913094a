"""A material for each part: by its role, or as a prompt has asked."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

TEXTURES = Path(__file__).with_name("textures")


class _Finish(NamedTuple):
    colour: list[float]
    roughness: float
    texture: str | None = None
    """A grey picture in `TEXTURES`, by which the colour is multiplied."""
    metallic: float = 0.0


_FINISHES = {
    "wood": _Finish([0.42, 0.22, 0.1], 0.45, "grain"),
    "pale wood": _Finish([0.68, 0.46, 0.25], 0.45, "grain"),
    "oak": _Finish([0.52, 0.3, 0.12], 0.45, "grain"),
    "dark wood": _Finish([0.15, 0.065, 0.03], 0.4, "grain"),
    "metal": _Finish([0.55, 0.56, 0.58], 0.35, metallic=1),
    "brass": _Finish([0.78, 0.55, 0.2], 0.3, metallic=1),
    "fabric": _Finish([0.16, 0.27, 0.33], 0.9, "weave"),
    "linen": _Finish([0.86, 0.83, 0.76], 0.9, "weave"),
    "leather": _Finish([0.17, 0.07, 0.03], 0.5),
    "plastic": _Finish([0.04, 0.04, 0.045], 0.35),
    "ceramic": _Finish([0.82, 0.82, 0.8], 0.15),
}
_SOFT = {"fabric", "linen", "leather"}
_BY_LABEL = {
    "cushion": "fabric",
    "mattress": "linen",
    "pillow": "linen",
    "door": "pale wood",
    "drawer": "pale wood",
}
_BY_CATEGORY = {
    "sofa": "fabric",
    "bed": "linen",
    "monitor": "plastic",
    "toilet": "ceramic",
    "bathtub": "ceramic",
}
_UPHOLSTERED = {"seat", "back", "arm", "head"}
_PADDED, _TUBE = 0.075, 0.022
"""Metres from which a seat, a back or an arm is taken to be padded, and under which a leg is metal."""


def material(
    path: str, label: str, size: list[float], rules: Sequence[dict[str, Any]] = ()
) -> dict[str, Any]:
    """The name, linear colour, roughness, metalness and texture for a leaf.

    `rules` are from `prompts.dressing`, and later ones win.
    """
    category, *steps = (step.rstrip("_0123456789") for step in path.split("/"))
    top_level, (thinnest, middle, _) = steps[0] if steps else "", sorted(size)
    coverable = label in ("cushion", "mattress", "pillow") or (
        top_level in _UPHOLSTERED and middle > 2 * _PADDED
    )
    finish = _BY_LABEL.get(label, "fabric" if coverable and thinnest > _PADDED else "wood")
    if not steps:
        finish, rules = _BY_CATEGORY.get(category, "wood"), rules[::-1]
    elif top_level == "base" and (middle < _TUBE or (category, label) == ("chair", "column")):
        finish = "metal"
    colour = None
    for rule in rules:
        if "paths" in rule:
            applies = any(f"{path}/".startswith(f"{each}/") for each in rule["paths"])
        elif "role" in rule:
            applies = rule["role"] in steps or {"cushion": coverable, "frame": not coverable}.get(
                rule["role"], False
            )
        elif rule.get("finish") in _SOFT:
            applies = coverable
        elif category in ("sofa", "bed"):
            applies = (finish in _SOFT) != ("finish" in rule)
        else:
            applies = "finish" not in rule or label != "cushion"
        if applies or not steps:
            finish = rule.get("finish", finish)
            colour = rule.get("colour", _FINISHES[finish].colour)
            colour = [round(min(value * rule.get("shade", 1), 0.9), 4) for value in colour]
    own = _FINISHES[finish]
    tint = (
        ""
        if colour in (None, own.colour)
        else " " + bytes(round(255 * value ** (1 / 2.2)) for value in colour or ()).hex()
    )
    return own._asdict() | {
        "name": f"{label.replace('_', ' ')} ({finish}{tint})",
        "colour": colour or own.colour,
    }


def require_rules(rules: Any) -> None:
    """Raise `ValueError` unless these are rules."""
    for rule in rules:
        colour = rule.get("colour", [0, 0, 0])
        if (
            rule.get("finish", "wood") not in _FINISHES
            or len(colour) != 3
            or not min(*colour, rule.get("shade", 1)) >= 0
        ):
            raise ValueError("one of its finishes is unknown")
        "".join([rule.get("role", ""), *rule.get("paths", ())])
