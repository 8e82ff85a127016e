import pytest

from a2a_translator import TranslationError, downgrade, upgrade, validate

from .test_library import losses_of

COMMON = {
    "name": "n",
    "description": "d",
    "version": "1",
    "capabilities": {},
    "defaultInputModes": [],
    "defaultOutputModes": [],
    "skills": [],
}
OLD = COMMON | {"url": "https://a.example", "protocolVersion": "0.3.0"}
OLD["preferredTransport"] = "JSONRPC"
INTERFACE = {"url": "https://a.example", "protocolBinding": "JSONRPC", "protocolVersion": "0.3"}
NEW = COMMON | {"supportedInterfaces": [INTERFACE]}
SIGNED = {"signatures": [{"protected": "e30", "signature": "c2ln"}]}
FLOW = {"tokenUrl": "t", "scopes": {}}


def oauth(**flows):
    return {"securitySchemes": {"o": {"oauth2SecurityScheme": {"flows": flows}}}}


def test_a_card_survives_a_round_trip():
    skill = {"id": "s", "name": "s", "description": "", "tags": [], "security": [{"k": ["x"]}]}
    card = OLD | {
        "skills": [skill],
        "capabilities": {"extensions": [{"uri": "u", "params": {"kind": 3.0, "in": None}}]},
        "securitySchemes": {"k": {"type": "apiKey", "in": "header", "name": "K"}},
        "security": [{"k": [], "schemes": ["a"]}, {}],
    }
    validate(upgrade(card), "1.0")
    assert downgrade(upgrade(card, strict=True), strict=True) == card


def test_a_signature_is_kept_only_with_the_text_that_it_covers():
    assert downgrade(OLD | SIGNED, strict=True) == OLD | SIGNED
    assert upgrade(NEW | SIGNED, strict=True) == NEW | SIGNED
    assert losses_of(upgrade, OLD | SIGNED) == [("signature", "$.signatures")]


def test_a_flow_that_0_3_lacks_leaves_its_requirement_in_force():
    card = NEW | oauth(deviceCode=FLOW | {"deviceAuthorizationUrl": "d"})
    card["securityRequirements"] = [{"schemes": {"o": {}}}]
    assert [code for code, _ in losses_of(downgrade, card)] == ["oauth-flow"]
    assert downgrade(card, on_loss=str)["security"] == [{"o": []}]


def test_what_0_3_cannot_say_is_reported():
    card = NEW | oauth(authorizationCode=FLOW | {"authorizationUrl": "a", "pkceRequired": True})
    card["supportedInterfaces"] = [INTERFACE | {"protocolVersion": "1.0"}]
    assert [code for code, _ in losses_of(downgrade, card)] == ["pkce-required", "interface"]


def test_requirements_that_disagree_both_apply():
    card = OLD | NEW | {"security": [{"a": ["x"]}], "securityRequirements": [{"b": []}]}
    assert downgrade(card)["security"] == [{"a": ["x"], "b": []}]


@pytest.mark.parametrize("scheme", [{}, {"type": "magic"}, {"magicSecurityScheme": {}}])
def test_an_unknown_scheme_is_never_dropped(scheme):
    with pytest.raises(TranslationError, match="security scheme"):
        upgrade(OLD | {"securitySchemes": {"s": scheme}})


def test_a_signature_does_not_shield_a_requirement_from_translation():
    old, new = {"security": [{"k": []}]}, {"securityRequirements": [{"schemes": {"k": {}}}]}
    assert upgrade(NEW | SIGNED | old, on_loss=str) == NEW | new
    assert downgrade(OLD | SIGNED | new, on_loss=str) == OLD | old
