"""The briefs of trees of boxes."""

import numpy as np
from torch import Tensor

from ..parts.nodes import unfold
from ..prompts import traits
from ..shape import Part
from .tree_cache import TreeCache, boxes


def prepare_briefs(trees: TreeCache) -> dict[str, np.ndarray]:
    """One row for each cached tree."""
    return {"brief": np.array([tree_brief(root).numpy() for root in unfold(trees.nodes, trees.labels)])}


def tree_brief(root: Part) -> Tensor:
    """Boxes show no round top, so a table counts as round if it is squarish and its legs would allow one."""
    brief = traits.of_shape(boxes(root), {part.label for part in root.walk()})
    under = [leaf.layout for part in root.children if part.label == "base" for leaf in part.leaves()]
    if root.label == "table" and under:
        corners = root.layout.to_unit(np.concatenate([box.corners for box in under]))
        allows = (np.linalg.norm(corners[corners[:, 2] > 0.5, :2], axis=1) < 1.02).all()
        oblong = abs(np.log(root.layout.size[0] / root.layout.size[1])) > 0.15
        brief[traits.TRAITS.index("round")] = -1 if not allows else 0 if oblong else 1
    return brief
