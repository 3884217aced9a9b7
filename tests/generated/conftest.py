import gc

import pytest


@pytest.fixture(autouse=True)
def frozen_heap():
    """Each run ends with a collection, which on a free-threaded build would go through all of pytest's objects."""
    gc.freeze()
    yield
    gc.unfreeze()
