"""JAX in, results out: solvers, surfaces, descent and model selection."""
