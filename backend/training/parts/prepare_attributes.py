"""The attribute vectors of trees of boxes."""

import numpy as np
from torch import Tensor

from ...parts.model.node_table import from_tensors
from ...prompts.attributes import AttributeSet
from ...shape import Part
from .cache import TreeCache, boxes


def prepare_attributes(trees: TreeCache, attributes: AttributeSet) -> dict[str, np.ndarray]:
    """Return a table with the attribute vector of each cached tree."""
    roots = from_tensors(trees.nodes, trees.labels)
    return {"attribute_vector": np.array([tree_attributes(root, attributes).numpy() for root in roots])}


def tree_attributes(root: Part, attributes: AttributeSet) -> Tensor:
    """Return a tree's attribute vector.

    Boxes cannot show a round top, so a top counts as round if it is nearly square and its base would fit
    under a disc.
    """
    attribute_vector = attributes.of_shape(boxes(root), {part.label for part in root.walk()})
    category = attributes.vocabulary.category(root.label)
    rounds = [
        name for name in category.attributes if attributes.vocabulary.attributes[name].detector == "round"
    ]
    bases = [part for part in root.children if category.label(part.label).in_case == "base"]
    if rounds and (under := [leaf.slot_box for part in bases for leaf in part.leaves()]):
        corners = root.slot_box.to_unit(np.concatenate([box.corners for box in under]))
        allows = (np.linalg.norm(corners[corners[:, 2] > 0.5, :2], axis=1) < 1.02).all()
        oblong = abs(np.log(root.slot_box.size[0] / root.slot_box.size[1])) > 0.15
        attribute_vector[attributes.names.index(rounds[0])] = -1 if not allows else 0 if oblong else 1
    return attribute_vector
