"""Whether this process is one of our commands, which may take liberties that a library may not."""

is_command = False
