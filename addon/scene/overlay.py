"""The last check, drawn over the viewport: stress, centre of mass and support polygon.

Nothing is added to the scene, and nothing is saved.
"""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from . import meshes, scores, storage

_RAMP = np.array([[0.1, 0.25, 0.85], [0.1, 0.75, 0.75], [0.45, 0.85, 0.2], [1, 0.8, 0.1], [1, 0.08, 0.05]])
_STEADY, _FALLING, _LOOSE, _WHITE = (0.2, 1, 0.4), (1, 0.15, 0.1), (1, 0.2, 1), (1, 1, 1)
_MAX_DRAWINGS = 16
Triangles = tuple[np.ndarray, np.ndarray]
"""Corners in the score owner's coordinates, and their colours."""
DRAWINGS: dict[int, tuple[Triangles, Triangles]] = {}
"""The heat map and the see-through marks, by the score owner's `session_uid`."""
_batches: dict[int, list[Any]] = {}
_handles: list[Any] = []


def show(score_owner: Object, record: dict[str, str], to_local: np.ndarray, stands: bool) -> None:
    """Keep the drawing of a check's marks. `to_local` maps the scene's metres to the owner's space."""
    marks = {name: meshes.decode(data, "<f4") for name, data in record.items()}
    skin, support, centre = (marks[name].reshape(-1, 3) for name in ("skin", "support", "centre"))
    length = float(np.ptp(skin, axis=0).max())
    normals = np.cross(skin[1::3] - skin[::3], skin[2::3] - skin[::3])
    lit = np.abs(normals @ [0.25, -0.5, 0.83]) / (np.linalg.norm(normals, axis=1) + 1e-20)
    colours = np.column_stack(
        [np.interp(marks["heat"], np.linspace(0, 1, len(_RAMP)), each) for each in _RAMP.T]
    )
    shades = colours * np.repeat(0.5 + 0.55 * lit, 3)[:, None]

    below, stance = np.append(centre[0, :2], support[0, 2]), _STEADY if stands else _FALLING
    rods = [
        *((a, b, 0.004, stance) for a, b in zip(support, np.roll(support, 1, axis=0), strict=True)),
        (centre[0], below, 0.003, stance),
    ]
    for name, colour in (("centre", stance), ("weakest", _WHITE), ("loose", _LOOSE)):
        for point in marks[name].reshape(-1, 3)[:200]:
            rods += [(point - axis, point + axis, 0.004, colour) for axis in 0.035 * length * np.eye(3)]
    ribbons = [_rod(start, end, width * length) for start, end, width, _ in rods]
    layers = (
        (skin, shades),
        (np.array(ribbons), np.repeat([rod[3] for rod in rods], 18, axis=0)),
    )
    heat, through = (
        (
            (corners.reshape(-1, 3) @ to_local[:3, :3].T + to_local[:3, 3]).astype("f4"),
            np.column_stack([tints, np.ones(len(tints))]).astype("f4"),
        )
        for corners, tints in layers
    )
    for uid in [*list(DRAWINGS)[:-_MAX_DRAWINGS], score_owner.session_uid]:
        forget(uid)
    DRAWINGS[score_owner.session_uid] = heat, through


def forget(uid: int) -> None:
    """Drop an object's drawing, if it has one."""
    DRAWINGS.pop(uid, None)
    _batches.pop(uid, None)


def _rod(start: np.ndarray, end: np.ndarray, width: float) -> np.ndarray:
    """Return a line as three crossed ribbons, since not every graphics backend draws wide lines."""
    return np.array([[start - w, start + w, end + w, start - w, end + w, end - w] for w in width * np.eye(3)])


def _draw() -> None:
    import gpu
    from gpu_extras.batch import batch_for_shader

    context = bpy.context
    if (
        not DRAWINGS
        or not context.scene.shapewright.show_overlay
        or not context.space_data.overlay.show_overlays
    ):
        return
    score_owner = scores.score_owner_of(context.view_layer.objects.active)
    if (
        score_owner is None
        or score_owner.session_uid not in DRAWINGS
        or score_owner.get(scores.STALE)
        or score_owner.get(storage.PREFIX + "estimated", True)
    ):
        return
    shader, uid = gpu.shader.from_builtin("SMOOTH_COLOR"), score_owner.session_uid
    if uid not in _batches:
        _batches[uid] = [
            batch_for_shader(shader, "TRIS", {"pos": corners, "color": tints})
            for corners, tints in DRAWINGS[uid]
        ]
    with gpu.matrix.push_pop():
        # A little towards the viewer, or the heat map would fight the mesh that it covers.
        view = context.region_data
        gpu.matrix.translate(view.view_matrix.row[2].xyz * 0.0015 * view.view_distance)
        gpu.matrix.multiply_matrix(score_owner.matrix_world)
        for batch, test in zip(_batches[uid], ("LESS_EQUAL", "NONE"), strict=True):
            gpu.state.depth_test_set(test)
            gpu.state.depth_mask_set(test != "NONE")
            batch.draw(shader)


def register() -> None:
    """Draw the overlay in every 3D view."""
    _handles.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    """Stop drawing, and drop the drawings."""
    bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    for uid in list(DRAWINGS):
        forget(uid)
