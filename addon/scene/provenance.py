"""Which model pack made a shape in the scene, and on what terms the shape may be used."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

from bpy.types import Object

from .. import packs, settings
from ..errors import ShapewrightError
from . import storage

if TYPE_CHECKING:
    from backend.records import Provenance


def of(root: Object) -> Provenance:
    """Return the provenance on a shape's root, or an empty one if it is damaged."""
    with suppress(ShapewrightError, KeyError, TypeError, ValueError):
        header = storage.load(root, storage.SHAPE)
        provenance = dict(header["provenance"])
        name = str(provenance.get("pack", ""))
        provenance["pack"] = settings.RENAMED_PACKS.get(name, name) if header["format"] == 1 else name
        return cast("Provenance", provenance)
    return {}


def pack_for(*roots: Object) -> Path:
    """Return the folder of the pack that made these shapes if it is at hand, and else the chosen pack's."""
    return packs.maker_of(*(of(root).get("pack", "") for root in roots)) or packs.folder()


def allows_commercial_use(root: Object) -> bool:
    """Say whether the shape records that nothing non-commercial ever touched it."""
    return of(root).get("commercial_use") is True


def terms(root: Object) -> str:
    """Return the terms of the pack that made a shape, unless it is gone or they no longer fit the shape."""
    maker, commercial = packs.maker_of(of(root).get("pack", "")), allows_commercial_use(root)
    if maker and (index := packs.index(maker)).categories and index.commercial_use == commercial:
        return index.terms
    return "Commercial use is allowed." if commercial else "Non-commercial use only."
