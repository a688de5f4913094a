"""Which parts a resampling replaces."""

from collections.abc import Collection

from ...errors import ShapewrightError
from ...shape import Part


def choose(
    root: Part,
    paths: Collection[str],
    locked: Collection[str] = (),
    below_depth: int | None = None,
    leaves_only: bool = False,
) -> list[Part]:
    """Return the largest sub-trees within the chosen parts and their twins that hold no locked part.

    `below_depth` chooses every part at that depth. With `leaves_only`, their leaves are returned. Choosing or
    locking a fitting chooses or locks the leaf that it belongs to.
    """
    by_path = root.paths()
    if unknown := [path for path in (*paths, *locked) if path not in by_path]:
        tops = ", ".join(path for path in by_path if path.count("/") == 1)
        raise ShapewrightError(f"The shape has no part {unknown[0]!r}. Its top-level parts are: {tops}.")
    at_depth = [path for path in by_path if path.count("/") == below_depth]
    owners = {fitting: leaf for leaf in root.leaves() for fitting in leaf.walk()}

    def with_twins(names: Collection[str]) -> set[Part]:
        parts = {part for name in names for part in owners.get(by_path[name], by_path[name]).walk()}
        numbers = {part.twins for part in parts} - {None}
        return parts | {part for part in by_path.values() if part.twins in numbers}

    chosen, held = with_twins([*paths, *at_depth]), with_twins(locked)

    def largest(part: Part) -> list[Part]:
        if part in chosen and held.isdisjoint(part.walk()) and not (leaves_only and part.members):
            return [part]
        return [target for child in part.members for target in largest(child)]

    if not chosen:
        raise ShapewrightError(
            "No part was chosen." if below_depth is None else f"No part is at depth {below_depth}."
        )
    if not (targets := largest(root)):
        raise ShapewrightError("Everything that was chosen is locked.")
    return targets
