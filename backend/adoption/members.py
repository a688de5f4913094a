"""From pieces to fitted members: twins are fitted once, and what fits badly is cut and tried again."""

from dataclasses import dataclass, field

import numpy as np

from ..geometry.box import Box
from .cutting import cut_apart
from .fitting import Fit, fit_piece
from .lofts import tightest_loft
from .pieces import Piece, rejoined
from .symmetry import congruence

_DEEPEST = 8
_MAX_CUTS, _MAX_CUTS_OF_ONE = 48, 24
_MAX_MEMBERS = 240
_SMALLEST_CUT = 0.15
"""A piece shorter than this share of the furniture's longest side is never cut."""


def fit_members(pieces: list[Piece], whole: Box) -> list[Fit]:
    """Return the fits of all the members that the pieces hold. Twins have one `model`."""
    return _Fitter(whole, _MAX_MEMBERS - len(pieces)).all(pieces, 0)


@dataclass
class _Fitter:
    whole: Box
    members_left: int
    cuts_left: int = _MAX_CUTS
    cuts_reserved: int = 0
    known: dict[Piece, list[Fit]] = field(default_factory=dict)

    def all(self, pieces: list[Piece], depth: int) -> list[Fit]:
        # Large pieces have first call on the cuts. Of twins, the one furthest right and back is the model.
        order = sorted(pieces, key=lambda piece: (-round(4 * np.log(piece.area)), -piece.centroid.sum()))
        return [fit for piece in order for fit in self._one(piece, depth)]

    def _one(self, piece: Piece, depth: int) -> list[Fit]:
        for model, fits in self.known.items():
            fits_budget = len(fits) - 1 <= max(self.members_left, 0)
            if fits_budget and (matrix := congruence(model, piece, self.whole.centre)) is not None:
                self.members_left -= len(fits) - 1
                return [fit.moved(matrix) for fit in fits]
        self.known[piece] = fits = self._whole_or_cut(fit_piece(piece, self.whole.size.max()), depth)
        return fits

    def _whole_or_cut(self, fit: Fit, depth: int) -> list[Fit]:
        if depth == 0:
            self.cuts_reserved = max(0, self.cuts_left - _MAX_CUTS_OF_ONE)
        compound, spent = self._is_compound(fit), depth == _DEEPEST or self.cuts_left == self.cuts_reserved
        small = fit.box.size.max() < _SMALLEST_CUT * self.whole.size.max()
        moulded = fit.geometry and fit.geometry.KIND == "shell" and fit.error < 2 * fit.tolerance
        if (fit.close and not compound) or moulded or small or spent:
            return [fit]
        self.cuts_left -= 1
        pieces, before = cut_apart(fit.piece, not fit.passable), self.members_left
        if not 0 < len(pieces) <= before:
            return [fit]
        self.members_left -= len(pieces) - 1
        members = self.all(pieces, depth + 1)
        if depth == 0:
            members = self._rejoin(members)
        areas, errors, passable = np.array(
            [(each.piece.area, each.error, each.passable) for each in members]
        ).T
        error = np.sqrt(areas @ errors**2 / areas.sum())
        if compound:
            better = error < 1.5 * max(fit.error, fit.tolerance) and areas @ passable > 0.5 * areas.sum()
        elif fit.passable:  # Every further member must earn its place.
            better = error * len(members) ** 0.6 < fit.error
        else:
            better = areas @ passable > 0.5 * areas.sum()
        if better:
            return members
        self.members_left = before
        return [fit]

    def _rejoin(self, members: list[Fit]) -> list[Fit]:
        """Return the members, with those made whole again that a cut meant for others went through."""
        waiting, done = sorted(members, key=lambda fit: fit.piece.area), []
        while waiting:
            fit = waiting.pop()
            for other in reversed(waiting):
                if not _continues(fit, other):
                    continue
                joined, *more = self._one(rejoined(fit.piece, other.piece), _DEEPEST)
                straight = joined.box.volume < 1.3 * (fit.box.volume + other.box.volume)
                if (
                    straight
                    and not more
                    and joined.error < max(fit.tolerance, 1.2 * fit.error, 1.2 * other.error)
                ):
                    waiting.remove(other)
                    waiting.append(joined)
                    break
            else:
                done.append(fit)
        return done

    def _is_compound(self, fit: Fit) -> bool:
        """Say whether a piece is much of the furniture and no block, as a pedestal with its top is."""
        if fit.geometry and fit.geometry.KIND in ("shell", "carcass"):
            return False
        large = (fit.box.extents > [0.3, 0.6, 0.4] * self.whole.size).all() and fit.box.size.min() > 0.2
        return bool(large) and tightest_loft(fit.piece.mesh, fit.box).fullness < 0.7


def _continues(first: Fit, second: Fit) -> bool:
    """Say whether two members touch, and their bounds fill most of the bounds around both."""
    bounds = np.array([first.piece.mesh.bounds, second.piece.mesh.bounds])
    if (bounds[:, 0].max(axis=0) > bounds[:, 1].min(axis=0) + 1e-5).any():
        return False
    return np.ptp(bounds, axis=(0, 1)).prod() < 1.3 * np.ptp(bounds, axis=1).prod(axis=1).sum()
