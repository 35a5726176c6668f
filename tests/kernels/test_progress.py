"""One bar across the phases of a job, and tasks that run with an engine's settings."""

import pytest

from dice_widget.kernels.parallel import Workers
from dice_widget.kernels.progress import current_label, report, span, step, watching


def test_one_bar_spans_labelled_phases():
    seen = []
    with watching(lambda fraction, preview: seen.append((fraction, current_label()))):
        with span(0, 0.5, "Curves"), step(1, 2):
            report(0.5)
        with span(0.5, 1, "Partners"), step(0, 2, "age"):
            report(1)
        report(1)
    assert seen[2] == (0.375, "Curves")
    assert seen[-2:] == [(0.75, "age"), (1, "")]
    assert seen == sorted(seen, key=lambda each: each[0])


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_tasks_come_back_in_order_and_report_progress(n_jobs):
    fractions = []
    with watching(lambda fraction, preview: fractions.append(fraction)):
        assert Workers(n_jobs).map(pow, [(2, power) for power in range(5)]) == [1, 2, 4, 8, 16]
    assert fractions == sorted(fractions)
    assert {0, 0.4, 0.8, 1} <= set(fractions)
