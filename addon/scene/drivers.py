"""The drivers by which a shape's Open slider moves its parts.

They act on an object's delta transform, so its own location and rotation are always those of the closed
shape, and remain the user's to edit or animate. They are simple expressions, which Blender evaluates with
no Python and no extension.
"""

import numpy as np
from bpy.types import FCurve, Object
from mathutils import Euler

OPEN = "shapewright_open"
"""The root's custom property that is the slider, from 0 to 1. The drivers' variable has this name too."""
LOCATION, ROTATION = "delta_location", "delta_rotation_euler"
_CLOSED = "shapewright_closed"
"""On a moving part: its delta location and delta rotation when the slider is at 0."""

Channel = tuple[str, int]
"""`LOCATION` or `ROTATION`, and an axis."""


def own(obj: Object) -> dict[Channel, FCurve]:
    """Return the drivers by which the slider moves an object."""
    if _CLOSED not in obj or not obj.animation_data:
        return {}
    return {
        (curve.data_path, curve.array_index): curve
        for curve in obj.animation_data.drivers
        if curve.data_path in (LOCATION, ROTATION) and curve.driver.variables.keys() == [OPEN]
    }


def _closed_value(obj: Object, channel: Channel) -> float:
    return float(obj[_CLOSED][channel[1] + 3 * (channel[0] == ROTATION)])


def closed_basis(obj: Object, paths: tuple[str, ...] = (LOCATION, ROTATION)) -> np.ndarray:
    """Return an object's `matrix_basis` without what the slider adds to these of its delta transforms."""
    basis = np.array(obj.matrix_basis)
    if channels := [channel for channel in own(obj) if channel[0] in paths]:
        closed = {path: getattr(obj, path).copy() for path in (LOCATION, ROTATION)}
        for path, axis in channels:
            closed[path][axis] = _closed_value(obj, (path, axis))
        basis[:3, 3] += closed[LOCATION] - obj.delta_location
        if obj.rotation_mode not in ("QUATERNION", "AXIS_ANGLE"):
            then, now = (
                np.array(Euler(angles, obj.rotation_mode).to_matrix())
                for angles in (closed[ROTATION], obj.delta_rotation_euler)
            )
            basis[:3, :3] = then @ now.T @ basis[:3, :3]
    return basis


def add(obj: Object, root: Object, motions: dict[Channel, str]) -> None:
    """Drive a closed object from a root's slider. Each motion is an expression in `OPEN` that is 0 at 0."""
    if OPEN not in root:
        root[OPEN] = 0.0
        root.id_properties_ui(OPEN).update(
            min=0,
            max=1,
            default=0,
            subtype="FACTOR",
            description="Open the doors and drawers, and turn what swivels",
        )
        root.property_overridable_library_set(f'["{OPEN}"]', True)
    obj[_CLOSED] = [*obj.delta_location, *obj.delta_rotation_euler]
    for channel, motion in motions.items():
        if obj.animation_data and obj.animation_data.drivers.find(channel[0], index=channel[1]):
            continue  # The user drives this channel.
        curve = obj.driver_add(*channel)
        curve.keyframe_points.clear()  # Without these, the curve passes the expression's value on unchanged.
        variable = curve.driver.variables.new()
        variable.name, variable.targets[0].id, variable.targets[0].data_path = OPEN, root, f'["{OPEN}"]'
        curve.driver.expression = f"{_closed_value(obj, channel):.9g} + {motion}"


def remove(obj: Object, close: bool = True) -> None:
    """Take the slider's drivers from an object, and either close it or leave it where it is."""
    for (path, axis), curve in own(obj).items():
        obj.animation_data.drivers.remove(curve)
        if close:
            getattr(obj, path)[axis] = _closed_value(obj, (path, axis))
    obj.pop(_CLOSED, None)
