"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Out = Annotated[Path, Option(help="The folder to write to.")]
Count = Annotated[int, Option(min=1, help="How many; number i uses the seed plus i.")]
Seed = Annotated[int, Option(help="The first seed.")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
PackFolder = Annotated[Path | None, Option(help="A bundled model pack's name, or a pack's folder.")]
Raw = Annotated[bool, Option("--raw", help="The model's first sample, neither redrawn nor repaired.")]
Points = Annotated[int, Option(min=0, max=10_000_000, help="Also write this many surface points as PLY.")]
Prompt = Annotated[str, Option(help="Describe it in words. Needs the encoder; see get-encoder.")]
PromptStrength = Annotated[float, Option(help="How closely to follow the prompt or image, from 0 to 4.")]
EncoderFolder = Annotated[
    Path | None,
    Option(envvar="SHAPEWRIGHT_ENCODER", help="A folder with the prompt encoder, in place of the download."),
]
Faces = Annotated[int, Option(help="The most triangles; 0 is no limit.")]
Cells = Annotated[int, Option(help="For a surface: how finely it is meshed, up to 256 a side.")]
Up = Annotated[
    str | None, Option(help="A mesh file's up axis: y or z. By default it is found from the file.")
]
Unit = Annotated[
    str | None, Option(help="A mesh file's unit: m, cm, mm or in. By default it is found from the file.")
]
Data = Annotated[Path | None, Option(help="The source data. Needed until --work holds it prepared.")]
Work = Annotated[Path, Option(help="The folder for prepared data and checkpoints.")]
