"""Fitting a shape to a size, and marking it as an asset."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import ID, Object
from mathutils import Matrix

from .. import packs
from ..errors import ShapewrightError
from . import building, landmarks, meshes, ownership, placement, provenance, scores, storage, verdicts


def size_of(root: Object) -> np.ndarray:
    """Return a shape's width, depth and height in metres, along its own axes."""
    body = list(ownership.body_of(root).values())
    with meshes.revealed(body):
        frame = placement.frame_of(ownership.tree(root))
        points = [
            landmarks.transformed(vertices.reshape(-1, 3), np.linalg.pinv(frame) @ matrix)
            for _, matrix, vertices, _ in meshes.evaluated(body)
        ]
    scale = np.linalg.norm(storage.in_metres(frame)[:3, :3], axis=0)
    size = np.ptp(np.concatenate(points), axis=0) * scale if points else np.zeros(3)
    if not size.all():
        raise ShapewrightError(f"{root.name} is flat, or has no parts left.")
    return size


def fit(shape: Object, size: Sequence[float]) -> Object:
    """Scale a shape's root to a width, depth and height in metres. A length of 0 follows the others."""
    root, wanted = storage.require_root(shape), np.array(size, float)
    if wanted.shape != (3,) or not wanted.any() or not ((wanted >= 0) & (wanted < 1000)).all():
        raise ShapewrightError("A size is a width, depth and height in metres. At least one must be over 0.")
    ownership.require_local(root)
    factors = wanted / size_of(root)
    factors = np.where(factors > 0, factors, np.exp(np.log(factors[factors > 0]).mean()))
    frame = np.linalg.solve(storage.world(root), placement.frame_of(ownership.tree(root)))
    stretch = frame @ np.diag([*factors, 1]) @ np.linalg.inv(frame)
    if np.allclose(stretch, np.diag(stretch.diagonal()), atol=1e-5):
        root.scale = np.array(root.scale) * stretch.diagonal()[:3]
    else:  # Its transform was applied, so the root no longer has the shape's origin and axes.
        if root.type == "MESH":
            root.data = root.data.copy() if root.data.users > 1 else root.data
            root.data.transform(Matrix(stretch), shape_keys=True)
            root.data.update()
        for child in root.children:
            child.matrix_parent_inverse = Matrix(stretch) @ child.matrix_parent_inverse
    bpy.context.view_layer.update()
    return root


def mark_asset(shape: Object) -> ID:
    """Mark a shape's collection, or a surface's object, as an asset with tags, scores and terms."""
    root = storage.require_root(shape)
    ownership.require_local(root)
    size = size_of(root)
    asset = root if root.type != "EMPTY" else building.collection_of(root) or building.gather(root)
    asset.asset_mark()
    if asset != root:
        asset.instance_offset = placement.frame_of(ownership.tree(root))[:3, 3]
    verdict = [] if root.get(scores.STALE) else [text for text, _ in verdicts.stance(root)]
    about = asset.asset_data
    about.description = about.description or ". ".join(["{:.2f} x {:.2f} x {:.2f} m".format(*size), *verdict])
    about.license = about.license or provenance.terms(root)
    category = str(root[storage.LABEL])
    for tag in (*packs.index(provenance.pack_for(root)).tags(category), category.replace("_", " ")):
        about.tags.new(tag, skip_if_exists=True)
    if not bpy.app.background:
        asset.asset_generate_preview()
    return asset
