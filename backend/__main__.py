"""`python -m backend` is the `shapewright` command, from a checkout or the extension's folder."""

from .cli import main

main()
