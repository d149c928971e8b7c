import shutil

import browsing
import pytest
from table_page import NAME

from gin_agents.exporting.web import write_page
from gin_agents.players.names import SHIPPED


@pytest.fixture(scope="package", autouse=True)
def shared_browser():
    """Playwright keeps an event loop running in this thread, which must not outlast these tests."""
    with browsing.RUNNING:
        yield


@pytest.fixture(scope="package")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    write_page(shutil.copy(SHIPPED["champion-1"], folder / f"{NAME}.onnx"), folder / "table.html", {"seed": 3})
    return folder / "table.html"
