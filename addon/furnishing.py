"""Putting a shape to use in a room: its size, and the asset library."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import ID, Object

from . import building, meshes, preferences, scores, stored, verdicts
from .errors import ShapewrightError


def size_of(root: Object) -> np.ndarray:
    """A shape's width, depth and height in metres, however it is turned."""
    bpy.context.view_layer.update()
    inverse, points = root.matrix_world.inverted_safe(), []
    for _, matrix, vertices, _ in meshes.evaluated(list(stored.parts_of(root).values())):
        within = np.array(inverse @ matrix)
        points.append(vertices.reshape(-1, 3) @ within[:3, :3].T + within[:3, 3])
    size = (
        np.ptp(np.concatenate(points), axis=0) * np.abs(stored.to_metres(root).to_scale())
        if points
        else np.zeros(3)
    )
    if not size.all():
        raise ShapewrightError(f"{root.name} is flat, or has no parts left.")
    return size


def fit(shape: Object, size: Sequence[float]) -> Object:
    """Scale a shape's root to a width, depth and height in metres. A length of 0 follows the others."""
    root, wanted = stored.require_root(shape), np.array(size, float)
    if wanted.shape != (3,) or not wanted.any() or not ((wanted >= 0) & (wanted < 1000)).all():
        raise ShapewrightError("A size is a width, depth and height in metres. At least one must be over 0.")
    factors = wanted / size_of(root)
    root.scale = np.array(root.scale) * np.where(
        factors > 0, factors, np.exp(np.log(factors[factors > 0]).mean())
    )
    bpy.context.view_layer.update()
    return root


def mark_asset(shape: Object) -> ID:
    """Mark a shape's collection, or a surface's object, as an asset with tags, scores and terms."""
    root = stored.require_root(shape)
    asset, size = building.collection_of(root) or root, size_of(root)
    if asset == root and root.type == "EMPTY":
        raise ShapewrightError(
            f"{root.name} has been moved out of its own collection. Mark its new one by hand."
        )
    asset.asset_mark()
    if asset != root:
        asset.instance_offset = root.matrix_world.translation
    verdict = [] if root.get(scores.STALE) else [text for text, _ in verdicts.lines(root)[:2]]
    about = asset.asset_data
    about.description = about.description or ". ".join(["{:.2f} x {:.2f} x {:.2f} m".format(*size), *verdict])
    about.license = about.license or preferences.pack_index()["terms"]
    for tag in ("furniture", str(root[stored.LABEL]).replace("_", " ")):
        about.tags.new(tag, skip_if_exists=True)
    if not bpy.app.background:
        asset.asset_generate_preview()
    return asset
