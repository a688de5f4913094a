"""A plain material for each role, so that a shape arrives ready to be dressed."""

from typing import Any

_FINISHES = {
    "wood": ([0.36, 0.19, 0.085], 0.45),
    "pale wood": ([0.56, 0.37, 0.2], 0.45),
    "fabric": ([0.13, 0.22, 0.27], 0.9),
    "linen": ([0.78, 0.75, 0.69], 0.9),
    "clay": ([0.42, 0.3, 0.25], 0.6),
}
_BY_LABEL = {
    "cushion": "fabric",
    "mattress": "linen",
    "pillow": "linen",
    "door": "pale wood",
    "drawer": "pale wood",
}
_UPHOLSTERED = {"seat", "back", "arm", "head"}
_PADDED = 0.075
"""Metres from which a seat, a back or an arm is taken to be padded."""


def material(path: str, label: str, size: list[float]) -> dict[str, Any]:
    """The name, linear colour and roughness for a leaf."""
    top_level = path.partition("/")[2].partition("/")[0].rstrip("_0123456789")
    padded = top_level in _UPHOLSTERED and min(size) > _PADDED and sorted(size)[1] > 2 * _PADDED
    finish = _BY_LABEL.get(label, "fabric" if padded else "wood") if top_level else "clay"
    colour, roughness = _FINISHES[finish]
    return {"name": f"{label.replace('_', ' ')} ({finish})", "colour": colour, "roughness": roughness}
