"""The scores that users see."""

from collections.abc import Sequence
from typing import Any

from ..geometry.mesh import Mesh
from ..requests import require_among
from .body import Body
from .stance import tip_angle

FLOOR = 0.005
"""Whatever is within this share of the longest side from the lowest point touches the floor."""
DENSITIES = {"pine": 500, "oak": 720, "steel": 7850, "pla": 1240}
"""Kilograms per cubic metre."""
DEFAULT_MATERIAL = "pine"


def score(meshes: Sequence[Mesh], material: str = DEFAULT_MATERIAL) -> dict[str, Any]:
    """Pieces, stance and mass of meshes in metres, Z up, as one solid of one material."""
    require_among("material", material, list(DENSITIES))
    body = Body.of(meshes)
    angle = tip_angle(body.surface, body.centre, FLOOR * body.surface.extents.max())
    return {
        "pieces": body.pieces,
        "stands": angle > 0,
        "tip_angle_deg": round(max(angle, 0.0), 2),
        "mass_kg": float(f"{body.volume * DENSITIES[material]:.5g}"),
    }
