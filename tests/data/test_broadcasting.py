import numpy as np

from dice_widget.data.broadcasting import unbuffered


def test_the_users_buffer_size_comes_back():
    before = np.getbufsize()
    assert unbuffered()(np.getbufsize)() < before == np.getbufsize()
