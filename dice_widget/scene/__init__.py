"""Results -> what is drawn. The widget and the static figure both draw this, and nothing else."""
