"""Data sets: in memory, from tables, bundled and synthetic."""
