"""Events, counts and how far to trust them. Only `journal` touches the disk; none reads a clock."""
