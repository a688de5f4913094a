"""From a block-out of boxes and lofts to finished, meshed furniture."""

from collections.abc import Collection
from functools import partial

import numpy as np

from ..finishing.case import finish_case
from ..finishing.style import FinishStyle
from ..finishing.swivel import add_swivel
from ..finishing.upholstery import upholster
from ..parts.assembly import meshing
from ..shape import Part
from ..vocabulary import Category

_SIZE_TOLERANCE = 0.0003
"""A finished piece that is within this many metres of its requested size is stretched the rest of the way."""
_MAX_RESIZES = 4


def finished(
    block_out: Part,
    paths: Collection[str],
    category: Category,
    style: FinishStyle,
    resolution: meshing.Resolution,
) -> Part:
    """Return a copy whose parts at these paths are finished, if the face budget allows it."""
    root = block_out.copy()
    targets = [part for path, part in root.paths().items() if path in paths]
    steps = [partial(finish_case, style=style)] * ("case" in category.rules)
    for step in (*steps, partial(upholster, style=style), partial(add_swivel)):
        before = {part: (part.box, part.geometry, part.joint) for part in root.walk()}
        step(root, targets, category)
        new = [part for target in targets for part in target.walk()]
        changed = [part for part in new if before.get(part) != (part.box, part.geometry, part.joint)]
        if changed and not meshing.rebuild(root, targets, changed, resolution):
            return block_out.copy()
        for part in new:
            part.name_children()
    return root


def finished_to_size(
    block_out: Part, size: np.ndarray, category: Category, style: FinishStyle, resolution: meshing.Resolution
) -> Part:
    """Return a finished copy on the floor under the origin, with each length of `size` that is not 0.

    Handles and bedding stand out from the block-out, so it is resized until the whole has the right size.
    """
    block_out = block_out.copy()
    for _ in range(_MAX_RESIZES):
        root = finished(block_out, [block_out.label], category, style, resolution)
        if not size.any():
            break
        error = np.where(size > 0, size - meshing.measure(root).size, 0)
        if np.abs(error).max() < _SIZE_TOLERANCE:
            break
        aim = np.maximum(block_out.box.size + error, size / 2)
        meshing.stand(block_out, np.where(size > 0, aim, 0), resolution)
    meshing.stretch(root, size)
    return root
