"""Reading users' mesh files, and finding their up axis and unit."""
