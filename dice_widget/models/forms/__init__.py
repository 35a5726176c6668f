"""What readers make of a model, for the kernels."""
