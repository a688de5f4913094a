"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..requests import LIMITS


def span(option: str) -> str:
    """Return a numeric option's limits as words, such as "from 0 to 4"."""
    return "from {:g} to {:g}".format(*LIMITS[option])


Out = Annotated[Path, Option(help="The folder to write to.")]
Count = Annotated[int, Option(min=1, help="How many; number i uses the seed plus i.")]
Seed = Annotated[int, Option(help="The first seed.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
PackFolder = Annotated[Path | None, Option(help="A bundled model pack's name, or a pack's folder.")]
ShapePack = Annotated[
    Path | None,
    Option(help="A bundled model pack's name, or a pack's folder. By default, the pack that made the shape."),
]
Raw = Annotated[bool, Option("--raw", help="Take the model's first sample, even if it is broken.")]
Points = Annotated[int, Option(min=0, max=10_000_000, help="Also write this many surface points as PLY.")]
Prompt = Annotated[str, Option(help="Describe it in words. Needs the encoder; see get-encoder.")]
PromptStrength = Annotated[
    float, Option(help=f"How closely to follow the prompt or image, {span('prompt_strength')}.")
]
EncoderFolder = Annotated[
    Path | None,
    Option(envvar="SHAPEWRIGHT_ENCODER", help="A folder with the prompt encoder, in place of the download."),
]
Faces = Annotated[int, Option(help=f"The most triangles: at least {LIMITS['faces'][0]}, or 0 for no limit.")]
Cells = Annotated[int, Option(help=f"For a surface: the cells along each side of its grid, {span('cells')}.")]
Up = Annotated[
    str | None, Option(help="A mesh file's up axis: y or z. By default it is found from the file.")
]
Unit = Annotated[
    str | None, Option(help="A mesh file's unit: m, cm, mm or in. By default it is found from the file.")
]
Data = Annotated[Path | None, Option(help="The source data. Needed until --work holds it prepared.")]
Work = Annotated[Path, Option(help="The folder for prepared data and checkpoints.")]
