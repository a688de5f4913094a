"""The scores that need no network and no elasticity, and how the others combine."""

from ..materials.library import Material
from ..records import Scores
from .body import Body
from .stance import Stance

GRAVITY = 9.81


def standing(body: Body, stance: Stance, material: Material) -> Scores:
    """Return the number of pieces, the stability and the mass, for a solid of one material."""
    mass = body.volume * body.length**3 * material.density
    return {
        "pieces": len(body.pieces),
        "stands": stance.tip_angle > 0,
        "tip_angle_deg": round(max(stance.tip_angle, 0.0), 2),
        "tip_force_n": rounded(
            mass * GRAVITY * max(stance.margin, 0) / max(body.surface.extents[2], 1e-3), 3
        ),
        "mass_kg": rounded(mass, 5),
    }


def combined(physical: float, geometric: float, pieces: int) -> Scores:
    """Return the physical, geometric and quality scores. A shape in several pieces has a physical 0."""
    physical *= pieces == 1
    return {
        "physical": rounded(physical, 3),
        "geometric": round(geometric, 3),
        "quality": round((physical + geometric) / 2, 3),
    }


def rounded(value: float, digits: int) -> float:
    """Round a value to this many significant digits."""
    return float(f"{value:.{digits}g}")
