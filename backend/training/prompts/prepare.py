"""The prompt head's training data: embedded captions and renders, each with its shape's attribute vector."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...geometry.mesh import Mesh, concatenate
from ...parts.model.node_table import from_tensors
from ...prompts.attributes import AttributeSet, vector_width
from ...prompts.conditioning import proportions
from ...prompts.siglip import SiglipEncoder
from ...runtime.devices import mixed_precision
from ..parts.cache import TreeCache, boxes
from ..sources import modelnet, partnet
from ..sources.categories import CATEGORIES
from . import captions
from .renders import render

_CATEGORY_NAMES = list(CATEGORIES)
_MAX_TREES, _MAX_WRITTEN = 700, 4
"""The most trees to use for each category, and the most human-written captions for each shape."""
_OTHERS_FRACTION = 0.12


@dataclass
class DescribedShape:
    """What is known of one training shape."""

    category: str
    size: np.ndarray
    attribute_vector: Tensor

    @classmethod
    def of(
        cls, attributes: AttributeSet, category: str, mesh: Mesh, labels: set[str] | None = None
    ) -> "DescribedShape":
        """Measure a mesh's size and attributes."""
        attribute_vector = attributes.of_shape([mesh], labels) * attributes.applicable([category])[0]
        return cls(category, mesh.extents, attribute_vector)


class Caption(NamedTuple):
    """A text, the shape that it describes, and the attributes that it is known to mention."""

    text: str
    shape: DescribedShape
    mentioned: list[str]


def _shapes(data: Path, trees: TreeCache, attributes: AttributeSet) -> Iterator[tuple[DescribedShape, Mesh]]:
    roots = [
        root
        for root, test in zip(from_tensors(trees.nodes, trees.labels), trees.test, strict=True)
        if not test
    ]
    for category in partnet.files(data):
        for root in [root for root in roots if root.label == category][:_MAX_TREES]:
            mesh = concatenate(boxes(root))
            yield DescribedShape.of(attributes, category, mesh, {part.label for part in root.walk()}), mesh
    for category, archive in modelnet.archives(data).items():
        yield from (
            (DescribedShape.of(attributes, category, mesh), mesh)
            for mesh, test in modelnet.read(archive, category)
            if not test
        )


def _embedded(embed: Callable[[list[Any]], Tensor], items: Iterable[Any], device: torch.device) -> np.ndarray:
    items = iter(items)
    with mixed_precision(device):
        return (
            torch.cat([embed(batch) for batch in iter(lambda: list(itertools.islice(items, 16)), [])])
            .half()
            .numpy()
        )


def columns(examples: list[DescribedShape]) -> dict[str, np.ndarray]:
    """Return the shapes as a table. The category `other` gets the index after the known ones."""
    return {
        "category": np.array([[*_CATEGORY_NAMES, "other"].index(each.category) for each in examples]),
        "proportions": proportions(torch.tensor(np.array([each.size for each in examples]))).float().numpy(),
        "attribute_vector": torch.stack([each.attribute_vector for each in examples]).numpy(),
    }


def prepare_pictures(
    data: Path, trees: TreeCache, attributes: AttributeSet, device: torch.device, count: int
) -> dict[str, np.ndarray]:
    """Return a table of up to `count` embedded renders, two of each shape."""
    random, examples = np.random.default_rng(0), []

    def pictures() -> Iterator[Any]:
        for example, mesh in _shapes(data, trees, attributes):
            for _ in range(2):
                examples.append(example)
                yield render(mesh, random)

    embeddings = _embedded(SiglipEncoder(None, device).pictures, itertools.islice(pictures(), count), device)
    return columns(examples) | {"embedding": embeddings}


def prepare_words(
    data: Path, trees: TreeCache, attributes: AttributeSet, device: torch.device, count: int
) -> dict[str, np.ndarray]:
    """Return a table of the data's human-written captions and `count` synthetic ones, embedded."""
    written = partnet.captions(data)
    rows: list[Caption] = [
        Caption(text, example, [])
        for category, path in partnet.files(data).items()
        for source in partnet.read(path, category)
        if source.model in written and not source.test
        for example in [DescribedShape.of(attributes, category, concatenate(boxes(source.root)))]
        for text in written[source.model][::2][:_MAX_WRITTEN]
    ]
    synthetic = synthetic_captions(
        [example for example, _ in _shapes(data, trees, attributes)], attributes, count
    )
    return words_table(SiglipEncoder(None, device), attributes, [*rows, *synthetic], len(rows))


def words_table(
    encoder: SiglipEncoder,
    attributes: AttributeSet,
    rows: list[Caption],
    written: int,
) -> dict[str, np.ndarray]:
    """Embed the captions as a table. The first `written` of them are human-written."""
    texts, examples, mentioned = zip(*rows, strict=True)
    named = {
        name: index for index, category in enumerate(_CATEGORY_NAMES) for name in captions.NOUNS[category]
    }
    named |= {
        phrase[1:]: index
        for index, category in enumerate(_CATEGORY_NAMES)
        for topic, sign in itertools.product(captions.TOPICS, (1, -1))
        for phrase in captions.phrases(category, topic, sign)
        if phrase.startswith("=") and _applies_to(attributes, category, topic)
    } | dict.fromkeys(captions.OTHERS, len(_CATEGORY_NAMES))
    return columns(list(examples)) | {
        "embedding": _embedded(encoder.words, texts, encoder.device),
        "mentioned": np.array([[name in topics for name in attributes.names] for topics in mentioned]),
        "written": np.arange(len(rows)) < written,
        "things": _embedded(encoder.words, [f"a photo of a {name}" for name in named], encoder.device),
        "thing_category": np.array(list(named.values())),
    }


def _applies_to(attributes: AttributeSet, category: str, topic: str) -> bool:
    if topic in attributes.names:
        return topic in attributes.vocabulary.category(category).attributes
    return category in captions.ONLY_FOR.get(topic, [category])


def synthetic_captions(examples: list[DescribedShape], attributes: AttributeSet, count: int) -> list[Caption]:
    """Return `count` captions that are true of their shapes, and some of other objects.

    Each attribute gets about as many captions, however rare it is.
    """
    random, table = np.random.default_rng(0), columns(examples)
    signs = dict(zip(attributes.names, table["attribute_vector"].T, strict=False))
    signs["square"] = 1 * ((signs["round"] < 0) & (np.abs(table["proportions"][:, 0]) < 0.05))
    for topic, values in zip(("wide", "tall"), table["proportions"].T, strict=True):
        signs[topic] = np.zeros(len(values))
        for members in (table["category"] == index for index in np.unique(table["category"])):
            low, high = np.percentile(values[members], [15, 85])
            signs[topic][members] = 1 * (values[members] > high) - (values[members] < low)
    groups = [
        (category, topic, members)
        for index, category in enumerate(_CATEGORY_NAMES)
        for topic, sign in [*itertools.product(captions.TOPICS, (1, -1)), *[("", 0)] * 3]
        if not topic or (_applies_to(attributes, category, topic) and captions.phrases(category, topic, sign))
        if len(
            members := np.flatnonzero(
                (table["category"] == index) & (signs[topic] == sign if topic else True)
            )
        )
        > 2
    ]
    weights = np.array(
        [
            captions.WEIGHTS.get(category, 1.5 if topic in attributes.names else 0.7)
            for category, topic, _ in groups
        ]
    )
    rows = []
    for group in random.choice(len(groups), count, p=weights / weights.sum()):
        category, first, members = groups[group]
        row = random.choice(members)
        true = {
            topic: captions.phrases(category, topic, values[row])
            for topic, values in signs.items()
            if values[row] and _applies_to(attributes, category, topic)
        }
        others = [topic for topic in random.permutation(list(true)) if true[topic] and topic != first]
        topics = [first, *others[: random.choice([0, 0, 1, 1, 2])]] if first else []
        text = captions.compose(
            random.choice(captions.NOUNS[category]), [random.choice(true[topic]) for topic in topics], random
        )
        mentioned = [{"square": "round"}.get(topic, topic) for topic in topics]
        rows.append(Caption(text, examples[row], mentioned))
    nothing = DescribedShape("other", np.ones(3), torch.zeros(vector_width(attributes.names)))
    other_objects = random.choice(captions.OTHERS, int(_OTHERS_FRACTION * count))
    return rows + [Caption(captions.compose(name, [], random), nothing, []) for name in other_objects]
