"""The rows of the benchmark, a module for each part of the library."""
