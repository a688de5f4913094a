"""The briefs of trees of boxes."""

import numpy as np
from torch import Tensor

from ..parts.nodes import unfold
from ..prompts.attributes import AttributeSet
from ..shape import Part
from .tree_cache import TreeCache, boxes


def prepare_briefs(trees: TreeCache, attributes: AttributeSet) -> dict[str, np.ndarray]:
    """One row for each cached tree."""
    roots = unfold(trees.nodes, trees.labels)
    return {"brief": np.array([tree_brief(root, attributes).numpy() for root in roots])}


def tree_brief(root: Part, attributes: AttributeSet) -> Tensor:
    """Boxes show no round top, so a table counts as round if it is squarish and its legs would allow one."""
    brief = attributes.of_shape(boxes(root), {part.label for part in root.walk()})
    category = attributes.vocabulary.category(root.label)
    rounds = [
        name for name in category.attributes if attributes.vocabulary.attributes[name].detector == "round"
    ]
    bases = [part for part in root.children if category.label(part.label).in_case == "base"]
    if rounds and (under := [leaf.layout for part in bases for leaf in part.leaves()]):
        corners = root.layout.to_unit(np.concatenate([box.corners for box in under]))
        allows = (np.linalg.norm(corners[corners[:, 2] > 0.5, :2], axis=1) < 1.02).all()
        oblong = abs(np.log(root.layout.size[0] / root.layout.size[1])) > 0.15
        brief[attributes.names.index(rounds[0])] = -1 if not allows else 0 if oblong else 1
    return brief
