"""Figures and frames to files."""
