"""What y adds: observed against predicted, and what refits of the learner show."""
