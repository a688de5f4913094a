"""`python -m tools.texture_maps [SET ...]` writes the maps of these sets, or of all of them."""

from typing import Annotated

import typer

from .sets import SETS, TEXTURES, write_set


def main(names: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Write the maps into the backend's folder of textures."""
    if unknown := sorted(set(names or ()) - set(SETS)):
        raise typer.BadParameter(f"There is no set {unknown[0]}. The sets are {', '.join(SETS)}.")
    TEXTURES.mkdir(parents=True, exist_ok=True)
    for name in names or SETS:
        write_set(name)


if __name__ == "__main__":
    typer.run(main)
