"""The layers that several networks share, and the files that hold their weights."""
