"""TLS towards callers and towards the agent, for the sidecar and for `check`."""

import json
import ssl
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner

from a2a_shims.cli import main
from tests.interop.processes import PATIENCE, free_port
from tests.interop.servers import start_sidecar

from .card_agent import CARD_PATH, CardAgent, old_card, serving
from .pem import Authority

pytestmark = pytest.mark.xdist_group("tls")

MESSAGE = {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "hello"}]}
SEND = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": MESSAGE}}


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("tls"), "authority")


@pytest.fixture(scope="module")
def identity(authority):
    return authority.issue("caller")


@pytest.fixture(scope="module")
def guarded(authority):
    """An agent with a private certificate, which demands one from its callers too."""
    own = authority.issue("agent")
    demand = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_ca_certs": authority.cert}
    with serving(CardAgent(), ssl_certfile=own.cert, ssl_keyfile=own.key, **demand) as agent:
        agent.card = old_card(agent.url)
        yield agent


@pytest.fixture
def agent(guarded):
    guarded.asked.clear()
    return guarded


def send(url, **options):
    return httpx.post(url, json=SEND, headers={"A2A-Version": "1.0"}, **options).json()


def check(*arguments):
    return json.loads(CliRunner().invoke(main, ["check", "--json", *map(str, arguments)]).output)


def test_tls_on_both_sides(agent, authority, identity):
    own = authority.issue("sidecar")
    flags = ["--tls-cert", own.cert, "--tls-key", own.key, "--upstream-ca", authority.cert]
    flags += ["--upstream-cert", identity.cert, "--upstream-key", identity.key]
    trusting = ssl.create_default_context(cafile=authority.cert)
    with start_sidecar(agent.url, *flags) as sidecar:
        url = sidecar.url.replace("http:", "https:")
        assert send(url, verify=trusting)["result"]["message"]["parts"] == [{"text": "hi"}]
        assert httpx.get(url + CARD_PATH, verify=trusting).json()["url"] == f"{url}/"
        assert check(url, "--ca", authority.cert)["outcome"] == "works"
        with pytest.raises(httpx.TransportError):
            send(sidecar.url)


def test_an_agent_from_an_unknown_authority_is_not_called(agent, identity):
    flags = ["--upstream-cert", identity.cert, "--upstream-key", identity.key]
    with start_sidecar(agent.url, *flags) as sidecar:
        assert "No secure connection" in send(sidecar.url)["error"]["message"]
    assert agent.asked == []


def test_an_agent_with_another_hosts_certificate_is_not_called(authority):
    other = authority.issue("other", address="127.0.0.2")
    with (
        serving(CardAgent(), ssl_certfile=other.cert, ssl_keyfile=other.key) as agent,
        start_sidecar(agent.url, "--upstream-ca", authority.cert) as sidecar,
    ):
        assert "No secure connection" in send(sidecar.url)["error"]["message"]
    assert agent.asked == []


def test_without_a_client_certificate_the_caller_gets_an_error(agent, authority):
    with start_sidecar(agent.url, "--upstream-ca", authority.cert) as sidecar:
        assert send(sidecar.url)["error"]["code"] == -32603
    assert agent.asked == []


@pytest.mark.parametrize("flag", ["--tls-cert", "--upstream-ca", "--upstream-cert"])
def test_a_file_that_is_not_pem_stops_the_start(agent, tmp_path, flag):
    command = [sys.executable, "-m", "a2a_shims", "serve", "--upstream", agent.url]
    command += ["--port", str(free_port()), "--state-dir", tmp_path, flag, __file__]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode
    assert flag in result.stderr
    assert "Traceback" not in result.stderr


def test_check_asks_for_each_file_that_it_needs(agent, authority, identity):
    flags = ["--ca", authority.cert, "--cert", identity.cert, "--key", identity.key]
    assert "--ca FILE" in check(agent.url)["steps"][0]["advice"]
    assert "--cert FILE" in check(agent.url, *flags[:2])["steps"][-1]["advice"]
    [step] = check(agent.url, *flags)["steps"]
    assert step["command"].endswith(" ".join(map(str, flags)).replace("--", "--upstream-"))
