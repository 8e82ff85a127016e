"""Signed cards, judged by the SDKs' own signers and verifiers."""

import asyncio
import base64
import contextlib
import copy
import json
import subprocess
import sys

import grpc
import httpx
import jwt
import pytest
import rfc8785
from a2a.compat.v0_3 import a2a_v0_3_pb2, a2a_v0_3_pb2_grpc
from a2a.types import a2a_pb2, a2a_pb2_grpc
from click.testing import CliRunner
from cryptography.hazmat.primitives.asymmetric import ec, rsa, x25519
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption
from google.protobuf.json_format import MessageToDict

from a2a_shims import DualStackMiddleware
from a2a_shims.cli import main
from a2a_shims.signing.payloads import payloads
from tests.environments import NEW_SDK, OLD_SDK, STRICT_SDK
from tests.interop.processes import HOST
from tests.interop.sdks import NODE_FOUND
from tests.interop.servers import start_sidecar

from .card_agent import CARD_PATH, CardAgent, new_card, old_card, serving
from .pem import GENERATORS, key_files, write_private
from .signers import JS, SDKS, Rejected, start_signer

pytestmark = pytest.mark.xdist_group("signing")

AGENT_URL = "http://127.0.0.1:9999/"
PUBLIC_URL = "https://agent.example"
TOKEN_URL = "https://login.example/token"

PARAMS = {"\U0001f600": 1, "\ufb33": 0.5, "big": 1e21, "small": 1e-7, "off": False}
FLOW = {"authorizationUrl": TOKEN_URL, "tokenUrl": TOKEN_URL, "scopes": {"read": "Lire"}}
SKILL = {"id": "météo", "name": "天気", "description": "", "tags": [], "examples": []}
RICH = {
    "name": 'Agent météo 天気 \U0001f326 "quoted"\u2028',
    "provider": {"organization": "Ünïon", "url": "https://provider.example"},
    "iconUrl": "https://provider.example/icon.png",
    "documentationUrl": f"{AGENT_URL}docs",
    "capabilities": {
        "streaming": False,
        "extensions": [{"uri": "urn:example:units", "required": False, "params": PARAMS}],
    },
}
OLD_RICH = old_card(
    AGENT_URL,
    **RICH,
    protocolVersion="0.2.5",
    additionalInterfaces=[{"url": AGENT_URL, "transport": "JSONRPC"}],
    securitySchemes={
        "bearer": {"type": "http", "scheme": "bearer"},
        "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
        "oauth": {"type": "oauth2", "flows": {"authorizationCode": FLOW}},
    },
    security=[{"bearer": []}, {"oauth": ["read"], "key": []}],
    skills=[SKILL | {"security": [{"key": []}]}],
)
NEW_RICH = new_card(
    AGENT_URL,
    "1.0.0",
    **RICH,
    securitySchemes={
        "bearer": {"httpAuthSecurityScheme": {"scheme": "bearer"}},
        "key": {"apiKeySecurityScheme": {"location": "header", "name": "X-Key"}},
        "oauth": {
            "oauth2SecurityScheme": {"flows": {"authorizationCode": FLOW | {"pkceRequired": True}}}
        },
    },
    securityRequirements=[
        {"schemes": {"bearer": {}}},
        {"schemes": {"oauth": {"list": ["read"]}, "key": {}}},
    ],
    skills=[SKILL | {"securityRequirements": [{"schemes": {"key": {}}}]}],
)
CARDS = {"plain": old_card(AGENT_URL), "rich-0.3": OLD_RICH, "rich-1.0": NEW_RICH}


@pytest.fixture(scope="module")
def signers():
    with contextlib.ExitStack() as stack:
        installed = [sdk for sdk in SDKS if sdk != JS or NODE_FOUND]
        yield {sdk: stack.enter_context(start_signer(sdk)) for sdk in installed}


@pytest.fixture
def signer(signers, sdk):
    return signers.get(sdk) or pytest.skip("node and npm are not installed")


@pytest.fixture
def key(tmp_path):
    return key_files(tmp_path, "card")


@pytest.fixture
def fetch(tmp_path):
    """Asks for the public or extended card of an agent that publishes `card`, behind a mount."""

    def fetch(card, version="1.0", extended=False, **settings):
        card = copy.deepcopy(card)
        agent = CardAgent(card, speaks=["0.3" if "supportedInterfaces" not in card else "1.0"])
        app = DualStackMiddleware(agent, public_url=PUBLIC_URL, state_dir=tmp_path, **settings)
        return asyncio.run(ask(httpx.ASGITransport(app), version, extended))

    return fetch


async def ask(transport, version, extended):
    headers = {"A2A-Version": version} if version == "1.0" else {}
    path = {"0.3": "/v1/card", "1.0": "/extendedAgentCard"}[version] if extended else CARD_PATH
    async with httpx.AsyncClient(transport=transport, base_url=PUBLIC_URL) as client:
        return await client.get(path, headers=headers)


def with_extended(card):
    if "url" in card:
        return card | {"supportsAuthenticatedExtendedCard": True}
    return card | {"capabilities": card["capabilities"] | {"extendedAgentCard": True}}


def signed_by(signer, sdk, key, **members):
    card = with_extended(OLD_RICH if sdk == OLD_SDK else NEW_RICH) | members
    return signer.sign(card, key, form="json")


def header_of(signature):
    return json.loads(base64.urlsafe_b64decode(signature["protected"] + "=="))


# Signing


@pytest.mark.parametrize("name", CARDS)
@pytest.mark.parametrize("sdk", SDKS)
def test_each_sdk_verifies_every_form_that_it_can_be_served(fetch, signer, key, sdk, name):
    own = "0.3" if sdk == OLD_SDK else "1.0"
    for version, extended in {("0.3", False), (own, False), (own, True)}:
        card = fetch(with_extended(CARDS[name]), version, extended, signing_key=key.private).json()
        signer.verify(card, key)
        signer.verify(card, key, form="json")
        with pytest.raises(Rejected):
            signer.verify(card | {"description": "Changed"}, key)


@pytest.mark.parametrize("alg", sorted(GENERATORS.keys() - {"PS256"}))
@pytest.mark.parametrize("sdk", [OLD_SDK, NEW_SDK, JS])
def test_each_kind_of_key_signs(fetch, signer, tmp_path, sdk, alg):
    key = key_files(tmp_path, "card", alg)
    card = fetch(OLD_RICH, "0.3", signing_key=key.private).json()
    signer.verify(card, key)
    assert header_of(card["signatures"][0])["alg"] == alg


@pytest.mark.parametrize("version", ["0.3", "1.0"])
def test_the_first_signature_covers_the_card_exactly_as_served(fetch, key, version):
    card = fetch(NEW_RICH, version, signing_key=key.private, signing_key_id="2027-a").json()
    first = card.pop("signatures")[0]
    payload = jwt.utils.base64url_encode(rfc8785.dumps(card)).decode()
    token = f"{first['protected']}.{payload}.{first['signature']}"
    verified = jwt.decode_complete(token, key.public.read_text(), ["ES256"])
    assert verified["header"] == {"alg": "ES256", "kid": "2027-a", "typ": "JOSE"}


def test_one_payload_follows_the_specifications_rules_for_defaults():
    capabilities = {"streaming": False, "extensions": []}
    card = new_card("u", description="", capabilities=capabilities, defaultInputModes=[])
    expected = rfc8785.dumps(card | {"capabilities": {"streaming": False}})
    assert expected in [payload.text for payload in payloads(card)]


def test_a_card_on_which_all_agree_gets_one_signature(fetch, key):
    skill = {"id": "a", "name": "b", "description": "c", "tags": ["d"]}
    card = new_card(AGENT_URL, skills=[skill], capabilities={"streaming": True})
    assert len(fetch(card, signing_key=key.private).json()["signatures"]) == 1


@pytest.mark.parametrize("alg", ["ES256", "RS256", "EdDSA"])
def test_replicas_with_one_key_serve_the_same_bytes(fetch, tmp_path, alg):
    key = key_files(tmp_path, "card", alg)
    one, other = (fetch(OLD_RICH, signing_key=key.private) for _ in range(2))
    assert (one.content, one.headers["etag"]) == (other.content, other.headers["etag"])


def test_a_number_that_has_no_canonical_form_is_named(fetch, key):
    extension = {"uri": "urn:example:huge", "params": {"n": 10**400}}
    card = old_card(AGENT_URL, capabilities={"extensions": [extension]})
    response = fetch(card, signing_key=key.private)
    assert response.status_code == 500
    assert "cannot be signed" in response.text


def test_a_sidecar_verifies_readdresses_and_signs(signers, tmp_path, key):
    own = key_files(tmp_path, "agent")
    with serving(CardAgent()) as agent:
        card = old_card(agent.url, documentationUrl=f"{agent.url}/docs")
        agent.card = signers[OLD_SDK].sign(card, own)
        flags = ["--signing-key", key.private, "--public-url", PUBLIC_URL]
        trusted = {"A2A_SIDECAR_TRUSTED_KEY": f"{key.public} {own.public}"}
        with start_sidecar(agent.url, *flags, env=trusted) as sidecar:
            served = httpx.get(sidecar.url + CARD_PATH, headers={"host": "stranger.example"})
            cached = {"if-none-match": served.headers["etag"]}
            assert httpx.get(sidecar.url + CARD_PATH, headers=cached).status_code == 304
            agent.card["name"] = "Changed"
            assert httpx.get(sidecar.url + CARD_PATH, headers=cached).status_code == 502
            assert "Check --trusted-key" in sidecar.child.log()
    assert served.json()["documentationUrl"] == f"{PUBLIC_URL}/docs"
    assert "stranger" not in served.text
    signers[NEW_SDK].verify(served.json(), key)
    with pytest.raises(Rejected):
        signers[OLD_SDK].verify(served.json(), own)


def test_the_extended_card_verifies_over_grpc(signers, key):
    flags = ["--signing-key", key.private, "--public-url", PUBLIC_URL]
    with (
        serving(CardAgent(with_extended(OLD_RICH))) as agent,
        start_sidecar(agent.url, *flags, grpc=True) as sidecar,
        grpc.insecure_channel(f"{HOST}:{sidecar.grpc_port}") as channel,
    ):
        new = a2a_pb2_grpc.A2AServiceStub(channel).GetExtendedAgentCard(
            a2a_pb2.GetExtendedAgentCardRequest()
        )
        old = a2a_v0_3_pb2_grpc.A2AServiceStub(channel).GetAgentCard(
            a2a_v0_3_pb2.GetAgentCardRequest()
        )
    for sdk, card in {OLD_SDK: old, STRICT_SDK: new, NEW_SDK: new}.items():
        signers[sdk].verify(MessageToDict(card), key, form="grpc")


# Verifying


@pytest.mark.parametrize("extended", [False, True])
@pytest.mark.parametrize("sdk", SDKS)
def test_a_card_signed_by_each_sdk_is_served_with_its_security(fetch, signer, key, sdk, extended):
    signed = signed_by(signer, sdk, key)
    trusting = fetch(signed, extended=extended, trusted_key=key.public).json()
    expected = fetch(signed, extended=extended).json()
    for card in (trusting, expected):
        card["skills"][0].pop("examples", None)
        card["capabilities"]["extensions"][0].pop("required", None)
    assert trusting == expected
    assert trusting["securityRequirements"] == NEW_RICH["securityRequirements"]


@pytest.mark.parametrize("sdk", [STRICT_SDK, NEW_SDK])
def test_the_hybrid_card_of_an_sdk_with_its_compatibility_layer_on(fetch, signer, key, sdk):
    interfaces = new_card(AGENT_URL, "1.0", "0.3")["supportedInterfaces"]
    signed = signed_by(signer, sdk, key, supportedInterfaces=interfaces)
    assert signed["securitySchemes"]["oauth"]["type"] == "oauth2"
    assert "pkceRequired" in fetch(signed, trusted_key=key.public).text


@pytest.mark.parametrize("alg", GENERATORS)
def test_any_of_several_trusted_keys_will_do(fetch, signers, tmp_path, key, alg):
    newer = key_files(tmp_path, "newer", alg)
    signed = signers[NEW_SDK].sign(NEW_RICH, newer)
    assert fetch(signed, trusted_key=[key.public, newer.public]).status_code == 200
    assert "no trusted key has signed it" in fetch(signed, trusted_key=[key.public]).text


@pytest.mark.parametrize("extended", [False, True])
def test_an_unsigned_card_is_refused(fetch, key, extended):
    response = fetch(with_extended(OLD_RICH), extended=extended, trusted_key=key.public)
    assert response.status_code == 500
    assert "it is not signed" in response.text


@pytest.mark.parametrize("protected", ['{"alg":"none"}', '{"alg":"HS256"}', "[]", "{", "{}"])
def test_a_signature_that_is_none_is_refused(fetch, key, protected):
    encoded = jwt.utils.base64url_encode(protected.encode()).decode()
    card = OLD_RICH | {"signatures": [{"protected": encoded, "signature": ""}]}
    assert "no trusted key has signed it" in fetch(card, trusted_key=key.public).text


def first_extension(card):
    return card["capabilities"]["extensions"][0]


INTRUDING = new_card("https://agent.example/intruder")["supportedInterfaces"][0]
CHANGES = {
    "text": lambda card: card.update(description="intruder"),
    "token-url": lambda card: card.update(
        json.loads(json.dumps(card).replace("login", "intruder"))
    ),
    "scheme": lambda card: card["securitySchemes"].update(
        intruder={"type": "http", "scheme": "basic"}
    ),
    "empty-scheme": lambda card: card["securitySchemes"].update(intruder={"type": "mutualTLS"}),
    "empty-parameter": lambda card: first_extension(card)["params"].update(intruder=""),
    "requirement": lambda card: card.setdefault("security", [{}])[0].update(intruder=[]),
    "scope": lambda card: card.setdefault("security", []).append({"oauth": ["intruder"]}),
    "other-spelling": lambda card: card.update(icon_url="https://intruder.example"),
    "tenant": lambda card: card.setdefault("supportedInterfaces", []).insert(
        0, INTRUDING | {"tenant": "intruder"}
    ),
    "unknown-member": lambda card: card.update(intruder="intruder"),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("sdk", SDKS)
def test_nothing_added_after_signing_is_served(fetch, signer, key, sdk, change):
    card = signed_by(signer, sdk, key)
    CHANGES[change](card)
    for extended in (False, True):
        assert "intruder" not in fetch(card, extended=extended, trusted_key=key.public).text


@pytest.mark.parametrize("sdk", [JS])
def test_schemes_that_javascript_leaves_unsigned_are_left_out(fetch, signer, key, sdk, caplog):
    card = fetch(signer.sign(NEW_RICH, key), trusted_key=key.public).json()
    assert card["name"] == NEW_RICH["name"]
    assert "securitySchemes" not in card
    assert "['bearer', 'key', 'oauth'] are not served" in caplog.text


def test_a_mount_accepts_the_card_of_another(fetch, key):
    signed = fetch(NEW_RICH, signing_key=key.private).json()
    assert fetch(signed, trusted_key=key.public).json() == fetch(signed).json()


# Starting


def refusal(*flags):
    result = CliRunner().invoke(main, ["serve", "--upstream", AGENT_URL, *map(str, flags)])
    assert result.exit_code == 2
    return result.output


@pytest.mark.parametrize(
    ("make", "advice"),
    [
        (lambda path: path.write_text("not a key"), "openssl genpkey"),
        (lambda path: None, "does not point to a file"),
        (
            lambda path: write_private(path, GENERATORS["ES256"](), BestAvailableEncryption(b"x")),
            "without a password",
        ),
        (lambda path: write_private(path, rsa.generate_private_key(65537, 1024)), "2048 bits"),
        (lambda path: write_private(path, ec.generate_private_key(ec.SECP256K1())), "P-256"),
        (lambda path: write_private(path, x25519.X25519PrivateKey.generate()), "Ed25519"),
    ],
)
def test_a_bad_signing_key_stops_the_start(tmp_path, make, advice):
    make(tmp_path / "key")
    output = refusal("--signing-key", tmp_path / "key", "--public-url", PUBLIC_URL)
    assert "--signing-key" in output
    assert advice in output


def test_settings_that_do_not_fit_stop_the_start(key):
    assert "openssl pkey -pubout" in refusal("--trusted-key", key.private)
    assert "needs --public-url" in refusal("--signing-key", key.private)
    assert "give --signing-key too" in refusal("--signing-key-id", "a")


def test_without_a_key_no_signing_code_is_loaded():
    program = """if True:
        import sys
        from a2a_shims.cards import Cards, Settings
        Cards(Settings(), None)
        print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"jwt", "rfc8785", "cryptography"} & set(loaded)
