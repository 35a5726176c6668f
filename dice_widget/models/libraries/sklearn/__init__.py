"""All that is known about scikit-learn."""
