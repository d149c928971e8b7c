import browsing
import pytest


@pytest.fixture(scope="package", autouse=True)
def shared_browser():
    """Playwright keeps an event loop running in this thread, which must not outlast these tests."""
    with browsing.RUNNING:
        yield
