"""The commands that look after the installation."""

import sys

from ..requests import Generate
from .check import verdict
from .options import Device, PackFolder


def get_encoder() -> None:
    """Download the model that reads prompts and pictures: 813 MB, once."""
    from ..prompts.download import download

    print(f"The prompt encoder is in {download(lambda words: print(words, flush=True))}")


def doctor(device: Device = "auto", pack: PackFolder = None) -> None:
    """Say what is installed, and prove that it works by making a shape with each generator."""
    import torch

    from ..engine import Engine
    from ..runtime import devices

    print(f"Python {sys.version.split()[0]} at {sys.executable}\ntorch {torch.__version__}")
    print(f"CUDA: {devices.cuda_problem() or 'works'}")
    engine = Engine(pack, device)
    print(f"Device: {devices.describe(engine.device)}")
    print(f"Model pack: {engine.pack.folder}\nTerms: {engine.pack.terms}")
    for generator, categories in engine.pack.generators.items():
        scores = engine.generate(Generate(categories[0], generator)).scores
        print(f"{generator}: {', '.join(categories)}\n  a trial {categories[0]}: {verdict(scores)}")
