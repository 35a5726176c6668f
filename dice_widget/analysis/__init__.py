"""From ICE matrices to the results that users get."""
