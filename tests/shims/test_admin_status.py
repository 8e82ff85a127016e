"""The verdict, the history and the callers, over days."""

import pickle

import pytest

from a2a_shims.admin.counting import MAX_CALLERS, MAX_TEXT
from a2a_shims.admin.ledger import DAY, HOUR, MINUTE

from .ledgers import Traffic, a_call


@pytest.mark.parametrize(
    ("calls", "day", "verdict"),
    [
        ({}, 0, "unsure"),
        ({}, 30, "unsure"),
        ({0: "1.0"}, 1, "unsure"),
        ({1: "1.0"}, 7, "yes"),
        ({9: "0.3"}, 9.9, "no"),
        ({9: "0.3", 10: "1.0"}, 15.9, "unsure"),
        ({9: "0.3", 10: "1.0"}, 16, "yes"),
        ({8: "1.0", 9: "0.3"}, 30, "unsure"),
    ],
)
def test_yes_takes_a_week_of_1_0_only(calls, day, verdict):
    traffic = Traffic()
    for when, version in calls.items():
        traffic.at(when * DAY, a_call(version))
    assert traffic.status(day * DAY).verdict == verdict


def test_an_old_stream_that_is_still_open_means_no():
    traffic = Traffic()
    traffic.at(0, a_call("0.3"), still_open=True)
    traffic.at(DAY, a_call("1.0"))
    assert traffic.status(30 * DAY).verdict == "no"
    traffic.ledger.retire("worker")
    assert traffic.status(30 * DAY).verdict == "yes"


def test_in_phase_3_it_is_off():
    assert Traffic(phase=3).status(0).verdict == "off"


def test_history_has_each_period_in_order():
    traffic = Traffic()
    traffic.at(0, a_call("0.3"), a_call("1.0"))
    traffic.at(59, a_call("0.3"))
    traffic.at(2 * MINUTE, a_call("1.0"))
    history = traffic.status(2 * MINUTE).history
    assert [(p.old_calls, p.new_calls) for p in history[-3:]] == [(2, 1), (0, 0), (0, 1)]


def test_the_last_day_leaves_out_what_came_before():
    traffic = Traffic()
    traffic.at(0, a_call("0.3", "gone"))
    traffic.at(DAY, a_call("0.3", "here"), a_call("1.0"))
    status = traffic.status(DAY + HOUR)
    assert (status.old_calls, status.last_day.old_calls, status.last_day.new_calls) == (2, 1, 1)
    assert [(c.name, c.in_last_day) for c in status.callers] == [("here", True), ("gone", False)]


@pytest.mark.parametrize(
    ("age", "span"), [(0, "1h"), (2 * HOUR, "24h"), (2 * DAY, "7d"), (99 * DAY, "30d")]
)
def test_the_span_is_the_shortest_that_covers_the_run(age, span):
    assert Traffic().status(age).span == span


@pytest.mark.parametrize("header", ["Authorization", "X-API-Key", "Cookie", "X-Auth-Token"])
def test_a_caller_header_that_holds_a_credential_is_not_shown(header):
    traffic = Traffic(caller_header=header)
    traffic.at(0, a_call("0.3", "10.1.2.3", {header: "s3cret"}))
    assert [caller.name for caller in traffic.status(0).callers] == ["10.1.2.3"]


def test_callers_text_is_short_and_printable():
    traffic = Traffic()
    traffic.at(0, a_call("0.3", headers={"user-agent": "a\u202e\udce9" + "b" * 9999}))
    assert traffic.status(0).callers[0].user_agent == "a\ufffd\ufffd".ljust(MAX_TEXT, "b")


def test_memory_is_bounded_however_many_callers_and_days():
    traffic, crowd = Traffic(), MAX_CALLERS + 100

    def size_after(days):
        for day in days:
            traffic.at(day * DAY, a_call("0.3", "regular"))
            traffic.at(day * DAY, *(a_call("0.3", f"{day:03}-{n:04}") for n in range(20)))
        return len(pickle.dumps(traffic.ledger))

    settled = size_after(range(100))
    assert size_after(range(100, 300)) < settled * 1.05
    assert {c.name: c.calls for c in traffic.status(300 * DAY).callers}["regular"] == 300

    traffic.at(300 * DAY, *(a_call("0.3", str(n)) for n in range(crowd)))
    status = traffic.status(300 * DAY)
    assert len(status.callers) == MAX_CALLERS
    assert status.unlisted_calls == 300 * 21 + 100
