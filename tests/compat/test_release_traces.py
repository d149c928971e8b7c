"""With the same seeds, every form plays as the release did."""

import json

import pytest
from helpers import DATA
from traces import TRACES

STORED = json.loads((DATA / "v1" / "traces.json").read_text())


@pytest.mark.filterwarnings("ignore:illegal action")
@pytest.mark.parametrize("name", TRACES)
def test_a_seed_gives_what_it_gave_in_the_release(name):
    exact, observed = TRACES[name]()
    assert exact == STORED[name][0]
    assert observed == pytest.approx(STORED[name][1], abs=0.5)
