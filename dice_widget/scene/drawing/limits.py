"""The range of values that an axis must hold."""

Limits = tuple[float, float]


def widened(low: float, high: float, noise: float, least: float = 0.0) -> Limits:
    """A range of at least `least` around the same middle. A flat one gets a span of its own."""
    middle = (low + high) / 2
    span = max(high - low, least)
    if span <= 30 * noise:
        span = (
            max(abs(middle) / 5, 1000 * noise)
            if abs(middle) > 30 * noise
            else max(1.0, 1000 * noise)
        )
    return float(middle - span / 2), float(middle + span / 2)
