"""`a2a-sidecar check`, with its verdicts held against what the stock clients really do."""

import contextlib
import json
import shlex
import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner
from starlette.responses import PlainTextResponse, RedirectResponse

from a2a_shims.cli import main
from tests.interop.processes import HOST, free_port
from tests.interop.sdks import HTTP_BINDINGS, JS1, JS3, JSONRPC, NODE_FOUND, PY1, PY3, REST
from tests.interop.servers import start_agents, start_sidecar

from .card_agent import CARD_PATH, CardAgent, new_card, old_card, serving
from .default_clients import start_default_client

pytestmark = pytest.mark.xdist_group("check")

CLIENTS = {"Python 0.3": PY3, "JavaScript 0.3": JS3, "Python 1.x": PY1, "JavaScript 1.x": JS1}
BOTH = ("0.3", "1.0")


def run(*arguments):
    return CliRunner().invoke(main, ["check", *map(str, arguments)], catch_exceptions=False)


def check(*arguments):
    result = run(*arguments, "--json")
    report = json.loads(result.output)
    assert result.exit_code == {"works": 0, "fails": 1, "unknown": 2}[report["outcome"]]
    return report


def outcomes(report):
    return {verdict["client"]: verdict["outcome"] for verdict in report["clients"]}


def reasons(report):
    return " ".join(verdict["reason"] for verdict in report["clients"])


def spoken(report):
    return {(d["version"], d["binding"]) for d in report["dialects"] if d["answers"] == "yes"}


@pytest.fixture(scope="module")
def stock_clients():
    with contextlib.ExitStack() as stack:
        installed = {n: sdk for n, sdk in CLIENTS.items() if NODE_FOUND or not sdk.is_js}
        yield {n: stack.enter_context(start_default_client(sdk)) for n, sdk in installed.items()}


@pytest.fixture
def assert_true_to_life(stock_clients):
    def compare(url, report):
        for name, client in stock_clients.items():
            error = client.send(url)
            assert outcomes(report)[name] == ("fails" if error else "works"), (name, error, report)

    return compare


@pytest.fixture(scope="module")
def server():
    async def app(scope, receive, send):
        await app.agent(scope, receive, send)

    with serving(app):
        yield app


@pytest.fixture
def agent(server):
    """A 0.3 agent with a true card, until the test changes it."""
    server.agent = CardAgent(old_card(server.url), url=server.url)
    return server.agent


# Verdicts


@pytest.mark.parametrize(
    ("sdk", "flags", "versions"),
    [
        (PY3, [], ["0.3"]),
        (PY1, [], ["1.0"]),
        (PY1, ["--compat"], BOTH),
        (JS3, [], ["0.3"]),
        (JS1, [], ["1.0"]),
    ],
    ids=["py3", "py1", "py1-compat", "js3", "js1"],
)
def test_stock_agents(assert_true_to_life, sdk, flags, versions):
    if sdk.is_js and not NODE_FOUND:
        pytest.skip("node and npm are not installed")
    with start_agents(sdk, HTTP_BINDINGS, *flags) as agents:
        for binding, agent in agents.items():
            report = check(agent.url)
            assert spoken(report) == {(version, binding) for version in versions}
            assert_true_to_life(agent.url, report)


def hybrid(url, *versions):
    return old_card(url) | new_card(url, *versions)


def without(card, name):
    return {key: value for key, value in card.items() if key != name}


# What differs from the `agent` fixture, and words that must be among the reasons.
FLAWS = {
    "only-0.3": (lambda url: {}, "no supportedInterfaces"),
    "only-1.0": (lambda url: {"card": new_card(url), "speaks": ["1.0"]}, "no top-level url"),
    "old-path": (lambda url: {"card_path": "/.well-known/agent.json"}, "is only at"),
    "no-card": (lambda url: {"card": None}, "gets HTTP 404"),
    "card-is-a-list": (lambda url: {"card": []}, "no JSON object"),
    "claims-1.0": (lambda url: {"card": hybrid(url, *BOTH)}, "speaks 0.3 JSONRPC at /"),
    "claims-0.3": (lambda url: {"speaks": ["1.0"]}, "speaks 1.0 JSONRPC at /"),
    "lists-only-0.3": (lambda url: {"card": hybrid(url, "0.3")}, "in 1.0 JSONRPC, but"),
    "wrong-binding": (
        lambda url: {"card": old_card(url, preferredTransport=REST)},
        "HTTP+JSON, but",
    ),
    "unknown-binding": (
        lambda url: {"card": old_card(url, preferredTransport="SMTP")},
        "none of the card's bindings: SMTP",
    ),
    "lower-case-binding": (
        lambda url: {"card": old_card(url, preferredTransport="jsonrpc")},
        "none of the card's bindings: jsonrpc",
    ),
    "wrong-path": (lambda url: {"card": old_card(f"{url}/a2a")}, "/a2a in 0.3 JSONRPC, but"),
    "wrong-port": (
        lambda url: {"card": old_card(f"http://{HOST}:{free_port()}")},
        "but the agent answers at",
    ),
    "relative-url": (lambda url: {"card": old_card("/")}, "not an HTTP URL"),
    "redirect": (
        lambda url: {"card": old_card(f"{url}/a2a"), "rpc_path": "/a2a/"},
        "does not follow the redirect",
    ),
    "1.0-scheme": (
        lambda url: {"card": old_card(url, securitySchemes={"a": {"mtlsSecurityScheme": {}}})},
        "needs a preferredTransport",
    ),
    "says-0.2.5": (lambda url: {"card": old_card(url, protocolVersion="0.2.5")}, "version 0.2.5"),
    "no-skills": (lambda url: {"card": without(old_card(url), "skills")}, "skills: Field required"),
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_flawed_agents(agent, assert_true_to_life, flaw):
    changes, reason = FLAWS[flaw]
    vars(agent).update(changes(agent.url))
    report = check(agent.url)
    assert report["outcome"] == "fails"
    assert reason in reasons(report)
    assert set(agent.asked) == {"get"}
    assert_true_to_life(agent.url, report)


def test_an_agent_with_both_versions_passes(agent, assert_true_to_life):
    agent.card, agent.speaks = hybrid(agent.url.replace(HOST, "localhost"), *BOTH), BOTH
    report = check(agent.url)
    assert (report["outcome"], report["steps"]) == ("works", [])
    assert_true_to_life(agent.url, report)


def test_the_printed_command_fixes_the_agent(assert_true_to_life):
    with start_agents(PY3, [REST]) as agents:
        [step] = check(agents[REST].url)["steps"]
        program, verb, option, upstream = shlex.split(step["command"])
        assert (program, verb, option) == ("a2a-sidecar", "serve", "--upstream")
        with start_sidecar(upstream) as sidecar:
            report = check(sidecar.url)
            assert report["outcome"] == "works"
            assert spoken(report) == {(v, binding) for v in BOTH for binding in HTTP_BINDINGS}
            assert_true_to_life(sidecar.url, report)


def test_a_finished_migration_passes_when_only_1_0_is_required(agent, assert_true_to_life):
    with start_sidecar(agent.url, "--phase", "3") as sidecar:
        report = check(sidecar.url)
        assert_true_to_life(sidecar.url, report)
        assert "--require 1.0" in report["steps"][-1]["advice"]
        assert check(sidecar.url, "--require", "1.0")["outcome"] == "works"
        assert check(sidecar.url, "--require", "0.3")["outcome"] == "fails"


def test_the_claims_stand_beside_the_answers(agent):
    agent.card = new_card(agent.url)
    rows = {(d["version"], d["binding"]): d for d in check(agent.url)["dialects"]}
    new, old = rows["1.0", JSONRPC], rows["0.3", JSONRPC]
    assert (new["claimed_at"], new["answers"]) == (agent.url, "no")
    assert (old["claimed_at"], old["answers_at"]) == (None, f"{agent.url}/")


@pytest.mark.parametrize(
    ("scheme", "client", "caveat"),
    [
        ({"httpAuthSecurityScheme": {"scheme": "bearer"}}, "Python 0.3", "as mutual TLS"),
        ({"type": "http", "scheme": "bearer"}, "JavaScript 1.x", "unparsed"),
        ({"scheme": {"$case": "mtlsSecurityScheme", "value": {}}}, "Python 1.x", "as empty"),
    ],
)
def test_a_misread_security_scheme_is_a_caveat(agent, assert_true_to_life, scheme, client, caveat):
    agent.card = hybrid(agent.url, *BOTH) | {"securitySchemes": {"login": scheme}}
    agent.card["preferredTransport"], agent.speaks = JSONRPC, BOTH
    report = check(agent.url)
    [verdict] = [verdict for verdict in report["clients"] if verdict["client"] == client]
    assert caveat in verdict["caveats"][0]
    assert_true_to_life(agent.url, report)


# When it cannot tell


def test_another_origin_is_named_and_never_called(agent):
    with serving(CardAgent()) as other:
        agent.card, agent.speaks = hybrid(other.url, *BOTH), ()
        report = check(agent.url, "--send", "hello")
    assert (report["outcome"], other.asked) == ("unknown", [])
    assert report["steps"][0]["command"] == f"a2a-sidecar check {other.url}"


def test_credentials_are_asked_for_used_and_not_shown(agent):
    agent.token = "s3cret"
    report = check(agent.url, "--require", "0.3")
    assert report["outcome"] == "unknown"
    assert "--header" in report["steps"][0]["advice"]
    result = run(agent.url, "--header", "Authorization: Bearer s3cret", "--require", "0.3")
    assert result.exit_code == 0
    assert "s3cret" not in result.output


def test_a_message_settles_what_the_probe_cannot(agent):
    agent.operations = ["send"]
    report = check(agent.url, "--require", "0.3")
    assert (report["outcome"], agent.asked) == ("unknown", [])
    assert "--send" in report["steps"][0]["advice"]
    assert check(agent.url, "--require", "0.3", "--send", "hello")["outcome"] == "works"
    assert agent.asked == ["send"]
    agent.speaks = ["1.0"]
    assert "error -32601" in reasons(check(agent.url, "--send", "hello"))


def test_an_invalid_card_is_never_said_to_work(agent):
    agent.card, agent.speaks = new_card(agent.url, skills="none"), ["1.0"]
    report = check(agent.url, "--require", "1.0")
    assert report["outcome"] == "unknown"
    assert "$.skills" in reasons(report)


def test_a_card_that_redirects_to_the_old_path(server, agent):
    async def redirecting(scope, receive, send):
        app = RedirectResponse(agent.card_path) if scope["path"] == CARD_PATH else agent
        await app(scope, receive, send)

    agent.card_path, server.agent = "/.well-known/agent.json", redirecting
    found = outcomes(check(agent.url))
    assert (found["Python 0.3"], found["JavaScript 0.3"]) == ("fails", "unknown")


def test_an_agent_that_offers_only_grpc(agent):
    agent.card = old_card(f"{HOST}:50051", preferredTransport="GRPC")
    report = check(agent.url, "--require", "0.3")
    assert report["outcome"] == "unknown"
    assert report["dialects"][-1]["answers"] == "not probed"


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (PlainTextResponse("<html>"), "no Agent Card here"),
        (PlainTextResponse("", 401), "--header"),
        (PlainTextResponse("", 503), "HTTP 503"),
        (PlainTextResponse("", 301, {"location": "/new"}), "Redirects are not followed"),
    ],
)
def test_a_server_that_shows_no_agent(server, response, words):
    server.agent = response
    result = run(server.url)
    assert result.exit_code == 2
    assert words in result.output


def test_a_closed_port():
    assert "cannot be reached" in check(f"{HOST}:{free_port()}")["problem"]


def test_a_silent_server():
    with socket.create_server((HOST, 0)) as listener:
        report = check(f"{HOST}:{listener.getsockname()[1]}", "--timeout", "0.1")
    assert "--timeout" in report["steps"][0]["advice"]


# The command


@pytest.mark.parametrize("typed", ["{address}", "http://{address}/", "{address}" + CARD_PATH])
def test_the_url_may_be_typed_in_any_usual_way(agent, typed):
    report = check(typed.format(address=agent.url.removeprefix("http://")))
    assert (report["url"], report["card_url"]) == (agent.url, agent.url + CARD_PATH)


@pytest.mark.parametrize("card_path", [CARD_PATH, f"/a2a{CARD_PATH}"])
def test_an_agent_under_a_path(agent, card_path):
    agent.card, agent.card_path, agent.rpc_path = old_card(f"{agent.url}/a2a"), card_path, "/a2a"
    report = check(f"{agent.url}/a2a", "--require", "0.3")
    assert (report["outcome"], report["card_url"]) == ("works", agent.url + card_path)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["ftp://agent"], "URL: expected an http or https URL"),
        ([HOST, "--header", "s3cret"], "--header: expected a name"),
        ([HOST, "--require", "2.0"], "'0.3' or '1.0'"),
        ([HOST, "--key", __file__], "--key needs --cert"),
        ([HOST, "--ca", __file__], "Give PEM files"),
    ],
)
def test_bad_arguments_are_explained(arguments, words):
    result = run(*arguments)
    assert result.exit_code == 2
    assert words in result.output
    assert "s3cret" not in result.output


ODD_VALUES = [None, 7, "", "http://[", "http://a:b", "no-slash", "\ud800", [None, 7, {}], {"a": 7}]


@pytest.mark.parametrize("member", ["url", "supportedInterfaces", "securitySchemes", "name"])
def test_a_malformed_card_gets_a_report(agent, member):
    for value in ODD_VALUES:
        agent.card = hybrid(agent.url, *BOTH) | {member: value}
        assert outcomes(check(agent.url)).keys() == CLIENTS.keys(), value


def test_the_agents_text_stays_text(agent):
    hostile = "\x1b[2J\x9b\r\nEvery required client works.\u202e"
    agent.card = old_card(hostile, name=hostile) | {"additionalInterfaces": []}
    for flags in ([], ["--json"]):
        lines = run(agent.url, *flags).output.split("\n")
        assert all(line.isprintable() and not line.startswith("Every") for line in lines)
    assert r"\x1b[2J" in run(agent.url).output


def test_help_has_an_example_and_loads_no_client():
    command = [sys.executable, "-X", "importtime", "-m", "a2a_shims", "check", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "a2a-sidecar check localhost:9999" in result.stdout
    assert not {"httpx", "aiohttp", "cryptography"} & set(result.stderr.split())
