import numpy as np
import pytest

from chalkfit.workbench.serving import running
from chalkfit.workbench.work import PieceOfWork


@pytest.fixture(scope="session")
def server():
    """One for all tests, on a free port of the loopback address."""
    with running(PieceOfWork(), port=0) as started:
        yield started


@pytest.fixture(scope="session")
def slow():
    """A model and data that take long: a mixture that nothing in many rows pins down."""
    text = (
        "data y\nw ~ Beta(1, 1)\na ~ Normal(0, 3)\nb ~ Normal(0, 3)\ns ~ HalfNormal(3)\nnu ~ Gamma(2, 0.1)\n"
        "y ~ Mixture(w, StudentT(nu, a, s), StudentT(nu, b, s))\n"
    )
    values = np.random.default_rng(0).normal(size=100_000)
    return text, "\n".join(["y", *(f"{value:.5f}" for value in values)]).encode()


@pytest.fixture
def page(tab, server):
    """The workbench, newly opened. A test that looks at the priors must first `unroute_all`."""
    from workbench.page_actions import expect  # At the top, it could skip the tests that need no browser.

    tab.page.route("**/api/jobs/priors", lambda route: route.fulfill(body=""))
    tab.page.goto(server.address)
    expect(tab.page.locator(".welcome")).to_be_visible()
    yield tab.page
    assert tab.errors == []
    assert all(address.startswith(server.address) for address in tab.requests)
