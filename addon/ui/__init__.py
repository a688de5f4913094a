"""The panels, operators, properties and menus."""
