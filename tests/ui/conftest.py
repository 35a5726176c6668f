import pytest

from dice_widget import DiceWidget


@pytest.fixture
def make():
    """Makes widgets, waits for them unless told not to, and closes them afterwards."""
    made = []

    def make(*arguments, wait=True, **options):
        made.append(DiceWidget(*arguments, **options))
        assert not wait or made[-1].wait(60)
        return made[-1]

    yield make
    for widget in made:
        widget.close()
