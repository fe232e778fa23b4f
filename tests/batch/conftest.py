from concurrent.futures import Executor, Future

import pytest


class Inline(Executor):
    """Runs each task at once, in this process, and counts them."""

    count = 0

    def submit(self, work, /, *args):
        self.count += 1
        future = Future()
        future.set_result(work(*args))
        return future


@pytest.fixture
def inline():
    return Inline()
