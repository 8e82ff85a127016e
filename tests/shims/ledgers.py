"""Fills a ledger with no sidecar, so that a test can choose the time."""

from a2a_shims.admin.counting import Counting
from a2a_shims.admin.ledger import Ledger
from a2a_shims.admin.status import status_of
from a2a_shims.calls import Call
from a2a_shims.http import Body, Headers, Request
from a2a_shims.sidecar.settings import SidecarSettings
from a2a_translator.vocabulary import JSONRPC, SEND

START = 1_800_000_000


def a_call(version, client="10.0.0.1", headers=(), operation=SEND, losses=()):
    request = Request("POST", "/", "", Headers(headers), Body(), client=client)
    return Call(operation, version, JSONRPC, request, losses=list(losses), outcome="ok")


class Traffic:
    """Times are in seconds since the start."""

    def __init__(self, **settings):
        self.settings = SidecarSettings(upstream="127.0.0.1:9999", **settings)
        self.counting = Counting(self.settings.caller_header)
        self.ledger = Ledger(START)

    def at(self, time, *calls, still_open=False):
        for call in calls:
            self.counting.started(call)
            if not still_open:
                self.counting.ended(call)
        self.ledger.enter("worker", self.counting.take_report(), START + time)

    def status(self, time, span=None):
        return status_of(self.ledger, self.settings, START + time, span)
