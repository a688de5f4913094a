"""Choosing a learned shape for each leaf, such that every contact of the boxes still holds."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch

from ...components.loft import Loft
from ...diffusion.guided import GuidedSampler
from ...geometry.box import Box, is_rod
from ...geometry.obb import LATTICE, OrientedBoxes
from ...runtime.batching import batched
from ...shape import Part
from ...vocabulary import Category
from ..model.loft_prior import LoftPrior, to_lofts, to_vectors
from ..model.node_table import global_pose, label_index
from ..structure.symmetry import twin_sets

_CANDIDATES, _STEPS, _CHURN = 5, 8, 0.7
_ALIKE = 0.3
"""Parts with one label whose log sizes are this close get the same loft."""
_MIDDLE = 0.002
_CUSHION = 0.05
_OUTLINE = 0.94 * LATTICE


@dataclass
class _Contact:
    """Where two leaves meet: the points that both of their shapes, so far, contain."""

    larger: Part
    smaller: Part
    points: np.ndarray

    def held_by(self, leaf: Part, loft: Loft) -> np.ndarray:
        return self.points[loft.contains(leaf.box.to_unit(self.points))]

    def survives(self, leaf: Part, loft: Loft) -> bool:
        min_fraction = 0.0
        if leaf is self.larger:
            min_fraction = 0.22
            if is_rod(self.smaller.box.size) and not is_rod(leaf.box.size):
                # A top has to cover the end of its leg; a cushion may round off above it.
                min_fraction = 0.8 if leaf.box.size.min() < _CUSHION else 0.4
        return not len(self.points) or len(self.held_by(leaf, loft)) > min_fraction * len(self.points)


class LoftSampler:
    """Samples the leaves' lofts from the loft prior."""

    def __init__(self, pack: Path, device: torch.device) -> None:
        self.prior = LoftPrior.load(pack, device)
        self.sampler, self._condition = (
            GuidedSampler(self.prior.transformer, _STEPS, _CHURN),
            batched(self.prior.condition),
        )

    def style(self, category: str, random: torch.Generator) -> list[float]:
        """Return a likely style for a new shape of the category."""
        return (
            self.prior.styles.draw(self.prior.config.categories.index(category), random).clamp(0, 1).tolist()
        )

    def shape(
        self,
        root: Part,
        category: Category,
        free: Collection[Part],
        style: list[float],
        random: torch.Generator,
        earlier: Mapping[str, Loft],
        strength: float,
    ) -> None:
        """Give each free leaf a loft. With a `strength` under 1, vary the `earlier` loft of its label."""
        leaves = root.leaves()
        families = _families([leaf for leaf in leaves if leaf in free])
        contacts = _contacts(leaves, free)
        centres = np.array([leaf.slot_box.centre - root.slot_box.centre for leaf in leaves])
        two_faced = np.abs(centres[:, None] - centres * [1, -1, 1]).max(axis=2).min(axis=1).max() < _MIDDLE
        candidates = self._sample_candidates(
            root, [family[0][-1] for family in families], style, random, earlier, strength
        )
        for family, lofts in zip(families, candidates, strict=True):
            # A wall has to keep its outline, or the case gapes.
            facing = category.label(family[0][0].label).wall_axis if "case" in category.rules else None
            for loft in lofts:
                own = _assign_to_family(loft, family, root.slot_box, two_faced)
                ends = [
                    (contact, leaf)
                    for contact in contacts
                    for leaf in (contact.larger, contact.smaller)
                    if leaf in own
                ]
                closes = facing is None or loft.contains(_OUTLINE[_OUTLINE[:, facing] == 0]).all()
                if closes and all(contact.survives(leaf, own[leaf]) for contact, leaf in ends):
                    break
            for contact, leaf in ends:
                contact.points = contact.held_by(leaf, own[leaf])
            for leaf, loft in own.items():
                leaf.geometry = loft

    def _sample_candidates(
        self,
        root: Part,
        models: list[Part],
        style: list[float],
        random: torch.Generator,
        earlier: Mapping[str, Loft],
        strength: float,
    ) -> list[Iterator[Loft]]:
        """Return ever plainer candidate lofts for each part, mirrored to the right. They are made lazily."""
        config, device = self.prior.config, self.prior.device
        columns = (
            [config.categories.index(root.label)] * len(models),
            [label_index(config.labels, part.label) for part in models],
            [global_pose(mirrored_to_right(part.box), root.slot_box).tolist() for part in models],
            [style] * len(models),
            [earlier.get(part.label, Loft()).code.tolist() for part in models],
        )
        *conditions, codes = (torch.tensor(column, device=device) for column in columns)
        condition, start = self._condition(*conditions), to_vectors(codes)
        noises = self.sampler.noises(start.repeat_interleave(_CANDIDATES, 0), random).unflatten(
            0, (-1, _CANDIDATES)
        )

        @cache
        def sampled(which: range) -> list[Loft]:
            own, cond = (each.repeat_interleave(len(which), 0) for each in (start, condition))
            return to_lofts(
                self.sampler.sample_batch(own, noises[:, which].flatten(0, 1), cond, cond, 1, strength)
            )

        def candidates(part: int) -> Iterator[Loft]:
            first = sampled(range(1))[part]
            yield from (first, first.squared(0.25))
            yield from sampled(range(1, _CANDIDATES))[part * (_CANDIDATES - 1) :][: _CANDIDATES - 1]
            yield from (first.squared(0.5), first.squared(0.75), Loft())

        return list(map(candidates, range(len(models))))


def mirrored_to_right(box: Box) -> Box:
    """Return the box, mirrored if it is on the left, since the prior knows only the right."""
    return box.transformed(np.diag([-1.0, 1, 1, 1])) if box.centre[0] < -_MIDDLE else box


def reoriented(loft: Loft, box: Box) -> Loft:
    """Convert a loft between the box's own axes and those of its mirror image on the right, either way."""
    for axis in np.flatnonzero(mirrored_to_right(box).axes.diagonal() < 0):
        loft = loft.flipped(int(axis))
    return loft


def _families(leaves: list[Part]) -> list[list[list[Part]]]:
    """Return the sets of twins, grouped by label and size, largest first."""
    families: list[list[list[Part]]] = []
    for twins in sorted(twin_sets(leaves), key=lambda twins: -twins[-1].box.volume):
        for family in families:
            model = family[0][-1]
            if (
                model.label == twins[-1].label
                and np.abs(np.log(model.box.size / twins[-1].box.size)).max() < _ALIKE
            ):
                family.append(twins)
                break
        else:
            families.append([twins])
    return families


def _assign_to_family(loft: Loft, family: list[list[Part]], whole: Box, two_faced: bool) -> dict[Part, Loft]:
    """Return the loft for each member of a family, mirrored so that the shape stays symmetric."""
    own: dict[Part, Loft] = {}
    for twins in family:
        model, mine = twins[-1], loft
        if whole.to_unit(model.box.centre)[1] * whole.to_unit(family[0][-1].box.centre)[1] < -0.1:
            mine = mine.flipped(1)
        for axis in (0, 1) if two_faced else (0,):
            unmirrored = all(part.box.axes[axis, axis] > 0 for part in twins)
            middle = np.mean([part.slot_box.centre[axis] for part in twins]) - whole.centre[axis]
            if unmirrored and abs(middle) < _MIDDLE:
                mine = mine.symmetric(axis).tidied()
        own |= dict.fromkeys(twins, reoriented(mine, model.box))
    return own


def _contacts(leaves: list[Part], free: Collection[Part]) -> list[_Contact]:
    """Return the contacts between leaves, except those hidden inside a third, larger part."""
    boxes = OrientedBoxes([leaf.box for leaf in leaves])
    rank = np.argsort(np.argsort([leaf.box.volume for leaf in leaves]))
    smaller, larger = np.nonzero(boxes.overlapping() & (rank[:, None] < rank))
    if not len(smaller):
        return []
    points = boxes.meeting_points(smaller, larger)
    hidden = ((boxes.holds(points).mean(axis=2) > 0.6) & (rank > rank[larger, None])).any(axis=1)
    contacts = []
    for a, b, where in zip(larger[~hidden], smaller[~hidden], points[~hidden], strict=True):
        contact = _Contact(leaves[a], leaves[b], where)
        for leaf in (contact.larger, contact.smaller):
            if leaf not in free:
                contact.points = contact.held_by(leaf, leaf.loft)
        contacts.append(contact)
    return contacts
