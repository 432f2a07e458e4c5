"""What the library computes, as NumPy values, and their files."""
