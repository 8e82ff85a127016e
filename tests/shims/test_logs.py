"""What the sidecar writes to standard error, with no admin port."""

import json
import logging
import socket
import sys

import pytest

from a2a_shims.sidecar.logs import CallLog, JsonFormatter
from tests.interop.processes import HOST, eventually

from .operating import message, operate, start_agent


@pytest.fixture(scope="module")
def agent():
    with start_agent() as agent:
        yield agent


@pytest.fixture(scope="module")
def sidecar(agent):
    flags = ("--log-level", "debug", "--relay-secret", "s3cret" * 4, "--webhook-allow", HOST)
    with operate(agent.url, *flags, admin=False) as sidecar:
        yield sidecar


def test_the_first_line_says_where_it_listens(sidecar, agent):
    first = sidecar.logs()[0]
    assert first["message"] == f"Listening on {sidecar.url}"
    assert (first["level"], first["url"], first["upstream"]) == ("info", sidecar.url, agent.url)


def test_at_debug_each_call_has_a_line(sidecar):
    sidecar.send("0.3")
    [line] = sidecar.logs(version="0.3", operation="SendMessage")
    expected = {"level": "debug", "binding": "JSONRPC", "outcome": "ok", "client": HOST}
    assert expected.items() <= line.items()


def test_by_default_only_failures_and_first_losses_have_one(agent):
    with operate(agent.url, admin=False) as sidecar:
        for _ in range(2):
            sidecar.call("SendMessage", {"message": message("1.0", colour="red")})
        sidecar.call("GetTask", {"id": "missing"})
        sidecar.stop()
        lines = sidecar.logs(version="1.0")
        assert sidecar.logs()[-1]["message"] == "Stopped"
    assert [(line["level"], line.get("code"), line["outcome"]) for line in lines] == [
        ("warning", "unknown-member", "ok"),
        ("warning", None, "task_not_found"),
    ]


def test_the_servers_own_lines_are_json(sidecar):
    with socket.create_connection((HOST, sidecar.port)) as connection:
        connection.sendall(b"not http\r\n\r\n")
        [line] = eventually(lambda: sidecar.logs(logger="uvicorn.error"))
    assert line["level"] == "warning"


def test_no_payload_or_secret_is_logged(sidecar):
    hook = {"url": f"http://{HOST}:1/s3cret", "token": "s3cret"}
    params = {
        "message": message("1.0", "s3cret", s3cret="s3cret"),
        "configuration": {"taskPushNotificationConfig": hook},
    }
    options = {"params": {"key": "s3cret"}, "headers": {"authorization": "Bearer s3cret"}}
    assert "result" in sidecar.call("SendMessage", params, **options)
    assert "s3cret" in sidecar.call("GetTask", {"id": "s3cret"}, **options)["error"]["message"]
    assert sidecar.logs(code="unknown-member")
    assert sidecar.logs(outcome="task_not_found")
    assert "s3cret" not in sidecar.child.log()


def test_an_exception_is_logged_without_its_text():
    secret = "s3cret"
    try:
        raise ValueError(secret)
    except ValueError:
        record = logging.makeLogRecord({"msg": f"Oops\n{secret}", "exc_info": sys.exc_info()})
    text = JsonFormatter().format(record)
    line = json.loads(text)
    assert (line["message"], line["exception"]) == ("Oops", "ValueError")
    assert line["stack"][0].startswith(__file__)
    assert secret not in text


@pytest.mark.parametrize("outcome", ["partial", "refused", "failed"])
def test_a_webhook_that_was_not_delivered_in_full_is_a_warning(caplog, outcome):
    CallLog().relayed("0.3", outcome)
    [record] = caplog.records
    assert (record.levelname, record.fields) == ("WARNING", {"version": "0.3", "outcome": outcome})
