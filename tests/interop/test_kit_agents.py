"""The stock agents behave as the conformance kits need, so a kit's failure is the bridge's."""

import pytest

from .callers import Caller, start_driver
from .expectations import continuing
from .matrix import DIRECT, Cell, Peer
from .sdks import JSONRPC, PY1, PY3
from .servers import start_agent
from .stock.steps import text

pytestmark = pytest.mark.parametrize("sdk", [PY3, PY1], ids=lambda sdk: sdk.name)
HELLO = [text("hello")]


def test_the_longest_message_id_prefix_chooses_the_behaviour(lab, sdk):
    peer = Peer(sdk, JSONRPC)
    caller = lab.caller(Cell(DIRECT, peer, peer))
    task = caller.send(parts=HELLO, message={"id": "tck-artifact-file-url-1"})
    assert task["artifacts"][0]["parts"][0]["url"] == "https://example.com/output.txt"
    task = caller.send(parts=HELLO)
    assert (task["state"], task["artifacts"][0]["parts"]) == ("completed", HELLO)


def test_an_agent_that_always_asks(lab, sdk):
    with start_agent(sdk, JSONRPC, "--ordinary=ask") as agent:
        caller = Caller(lab.shared(start_driver, sdk), agent.url, JSONRPC)
        first = caller.send(parts=HELLO)
        second = caller.send(parts=HELLO, message=continuing(first))
        assert (first["state"], second["state"]) == ("input-required", "input-required")
        assert caller.cancel(first["id"])["state"] == "canceled"
