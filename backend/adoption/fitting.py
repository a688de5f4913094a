"""The choice of a component for one piece."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from ..components.kinds import Component
from ..components.shell import Shell
from ..geometry.box import Box
from ..geometry.mesh import Mesh
from ..shape import Part
from .pieces import Piece
from .readers import READERS, Survey

_PLAIN_KINDS = ("carcass", "lathe", "sweep", "board")
"""The kinds that a piece's shape alone can suggest. Each is preferred to a loft that fits no better."""
_DETAIL = 0.6
_PASSABLE = 2.5
_LENIENCE = {"cushion": 2.0, "rolled_arm": 1.5, "shell": 2.0}
"""How many tolerances worse than the nearest component these may be, since they look better than it."""
_SHELL_STEPS = {"rake": 0.08, "curve": 0.25, "taper": 0.18, "wings": 0.3}


@dataclass(frozen=True, eq=False)
class Fit:
    """A piece, and the component that comes nearest to it."""

    piece: Piece
    box: Box
    geometry: Component | None
    error: float
    """The root mean square distance between the two surfaces, in metres."""
    tolerance: float
    """The error up to which the fit counts as close."""
    model: "Fit | None" = None
    """The fit that this one is a twin of."""

    @classmethod
    def unfitted(cls, piece: Piece, longest: float) -> "Fit":
        """Return a piece with no component yet, in furniture whose longest side is `longest`."""
        tolerance = np.clip(0.012 * np.linalg.norm(piece.box.size), 0.002 * longest, 0.006 * longest)
        return cls(piece, piece.box, None, np.inf, float(tolerance))

    @property
    def close(self) -> bool:
        """Whether nothing is to be gained by cutting the piece."""
        return self.error <= self.tolerance

    @property
    def passable(self) -> bool:
        """Whether the component may stand for the piece."""
        return self.geometry is not None and self.error <= _PASSABLE * self.tolerance

    def to_part(self, label: str) -> Part:
        """Return a leaf with the component's mesh, or with the piece's own if the fit is not passable."""
        frame, geometry = self.box.frame, self.geometry if self.passable else None
        mesh = geometry.mesh(self.box.size) if geometry else self.piece.mesh.transformed(np.linalg.inv(frame))
        return Part(label, self.box, geometry=geometry, mesh=mesh, matrix=frame)

    def moved(self, matrix: np.ndarray) -> "Fit":
        """Return the twin that a `(4, 4)` rigid motion or reflection gives."""
        piece = Piece(self.piece.mesh.transformed(matrix))
        return replace(self, piece=piece, box=self.box.transformed(matrix), model=self.model or self)


def fit_piece(piece: Piece, longest: float) -> Fit:
    """Return the best fit of a piece of furniture whose longest side is `longest`."""
    survey, unfitted = Survey.of(piece, piece.box), Fit.unfitted(piece, longest)
    tolerance = unfitted.tolerance
    best = loft = _best(unfitted, READERS["loft"](survey))
    for kind in _PLAIN_KINDS:
        found = _best(unfitted, READERS[kind](survey))
        if found.error < (1.2 * loft.error + 0.12 * tolerance if best is loft else 0.7 * best.error):
            best = found
    shell = _best(unfitted, READERS["shell"](survey))
    if shell.error < 5 * tolerance:
        shell = _tuned(shell)
    return shell if shell.error < max(best.error, _LENIENCE["shell"] * tolerance) else best


def fit_loft(mesh: Mesh) -> Part:
    """Return an unnamed leaf with a connected mesh's box, and with its loft if one fits. It has no mesh."""
    piece = Piece(mesh)
    fit = _best(Fit.unfitted(piece, piece.box.size.max()), [Survey.of(piece, piece.box).loft])
    return Part("", fit.box, geometry=fit.geometry if fit.passable else None)


def _tuned(fit: Fit) -> Fit:
    """Return a shell's fit after two rounds of steps in each field, as none can be read off the surface."""
    for scale in (1, 0.5):
        for name, step in _SHELL_STEPS.items():
            shell = cast(Shell, fit.geometry)
            steps = (replace(shell, **{name: getattr(shell, name) + side * scale * step}) for side in (1, -1))
            fit = _best(fit, steps, 0.99)
    return fit


def prefer(fit: Fit, kinds: Iterable[str]) -> Fit:
    """Return a fit by the first of these readers that is nearly as good, or else the fit itself."""
    survey = Survey.of(fit.piece, fit.box)
    for kind in kinds:
        found = _best(replace(fit, geometry=None, error=np.inf), READERS[kind](survey))
        if found.passable and found.error < 1.25 * fit.error + _LENIENCE.get(kind, 0.7) * fit.tolerance:
            return found
    return fit


def _best(fit: Fit, candidates: Iterable[Component], gain: float = 0.85) -> Fit:
    """Return the fit with the nearest candidate. Plain ones come first, so later ones must gain on them."""
    for geometry in candidates:
        mesh = geometry.mesh(fit.box.size, _DETAIL)
        error = fit.piece.error(Piece(Mesh(mesh.vertices @ fit.box.axes.T + fit.box.centre, mesh.faces)))
        if error < gain * fit.error:
            fit = replace(fit, geometry=geometry, error=error)
        if fit.error < 0.15 * fit.tolerance:
            break
    return fit
