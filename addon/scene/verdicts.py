"""An object's scores in plain words."""

from typing import Any

from bpy.types import Object

from . import storage

_SAFE_FACTOR = 2
Line = tuple[str, str]
"""A line of the panel: its text and the name of its icon."""


def _scores(score_owner: Object) -> dict[str, Any]:
    return {key.removeprefix(storage.PREFIX): value for key, value in score_owner.items()}


def stance(score_owner: Object) -> list[Line]:
    """Return the lines that say whether the object is one piece, and whether it stands."""
    scores = _scores(score_owner)
    loose = scores["pieces"] - 1
    pieces = f"{loose} loose part{'s' * (loose > 1)}" if loose else "One piece"
    push = f", or by a {scores['tip_force_n']:,.0f} N push" if "tip_force_n" in scores else ""
    return [
        (f"{pieces}, {scores['mass_kg']:,.1f} kg if solid", "ERROR" if loose else "CHECKMARK"),
        (f"Tips at {scores['tip_angle_deg']:.0f}°{push}", "CHECKMARK")
        if scores["stands"]
        else ("Falls over", "ERROR"),
    ]


def lines(score_owner: Object) -> list[Line]:
    """Return a line for each thing that the object's scores say."""
    scores, found = _scores(score_owner), stance(score_owner)
    if "settled_deg" in scores:
        found.append((f"First settles by {scores['settled_deg']:.1f}°", "INFO"))
    if "floor" in scores:
        found.append((f"Floor not counted: {scores['floor']}", "INFO"))
    if "safety_factor" in scores:
        factor, sag = scores["safety_factor"], scores["deflection_mm"]
        verdict = "Breaks under" if factor < 1 else "Barely holds" if factor < _SAFE_FACTOR else "Holds"
        found += [
            (
                f"{verdict} {scores['load_kg']:g} kg; sags {sag:,.{1 if sag >= 1 else 2}f} mm",
                "CHECKMARK" if factor >= _SAFE_FACTOR else "ERROR",
            ),
            (f"Safety factor {factor:,.{0 if factor >= 10 else 1}f}", "BLANK1"),
            (f"Weakest: {scores['weakest']}", "UNLINKED"),
        ]
    if "quality" in scores:
        found += [
            (f"Quality {'about ' * scores['estimated']}{scores['quality']:.2f}", "SOLO_OFF"),
            (f"Physical {scores['physical']:.2f}, geometric {scores['geometric']:.2f}", "BLANK1"),
        ]
    return found
