"""Losses, penalties, constraints and models, as pure JAX functions."""
