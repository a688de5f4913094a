"""An object's scores in plain words."""

from bpy.types import Object

from . import storage

_SAFE = 2


def lines(score_owner: Object) -> list[tuple[str, str]]:
    """Each line of the panel, with its icon."""
    own = {key.removeprefix(storage.PREFIX): score_owner[key] for key in score_owner.keys()}  # noqa: SIM118
    loose = own["pieces"] - 1
    pieces = f"{loose} loose part{'s' * (loose > 1)}" if loose else "One piece"
    push = f", or by a {own['tip_force_n']:,.0f} N push" if "tip_force_n" in own else ""
    found = [
        (f"{pieces}, {own['mass_kg']:,.1f} kg if solid", "ERROR" if loose else "CHECKMARK"),
        (f"Tips at {own['tip_angle_deg']:.0f}°{push}", "CHECKMARK")
        if own["stands"]
        else ("Falls over", "ERROR"),
    ]
    if "safety_factor" in own:
        factor, sag = own["safety_factor"], own["deflection_mm"]
        verdict = "Breaks under" if factor < 1 else "Barely holds" if factor < _SAFE else "Holds"
        found += [
            (
                f"{verdict} {own['load_kg']:g} kg; sags {sag:,.{1 if sag >= 1 else 2}f} mm",
                "CHECKMARK" if factor >= _SAFE else "ERROR",
            ),
            (f"Safety factor {factor:,.{0 if factor >= 10 else 1}f}", "BLANK1"),
            (f"Weakest: {own['weakest']}", "UNLINKED"),
        ]
    if "quality" in own:
        found += [
            (f"Quality {'about ' * own['estimated']}{own['quality']:.2f}", "SOLO_OFF"),
            (f"Physical {own['physical']:.2f}, geometric {own['geometric']:.2f}", "BLANK1"),
        ]
    return found
