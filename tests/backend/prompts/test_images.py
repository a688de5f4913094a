"""Pictures with transparency."""

import numpy as np
import pytest
from helpers import ROOT
from PIL import Image

from backend.errors import ShapewrightError
from backend.prompts import images

FILES = ROOT / "tests/data"


def test_a_blank_picture_is_refused(tmp_path):
    Image.new("RGB", (90, 40), "navy").save(tmp_path / "navy.png")
    for path in (FILES / "all_clear.png", tmp_path / "navy.png"):
        with pytest.raises(ShapewrightError, match="is blank"):
            images.read(path)


def test_a_white_cut_out_shows_against_the_white_ground():
    seen = np.asarray(images.read(FILES / "white_on_clear.png").convert("L"))
    assert seen[0, 0] == 255 and 0.05 < (seen < 200).mean() < 0.6
