"""What parts are made of: the table of materials, and how each part gets one."""
