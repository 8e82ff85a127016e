"""Agent Cards in each dialect, and the hybrid that clients of both versions can read.

No card that is written here carries a signature: one covers only the bytes it was made for.
"""

from collections.abc import Callable
from typing import Any, Final

import msgspec

from a2a_translator.card import Card, Requirement, Scheme
from a2a_translator.jsontext import encode, present
from a2a_translator.report import Loss, TranslationError, child
from a2a_translator.vocabulary import SCHEME_TYPES

Json = dict[str, Any]

_CARD_DEFAULTS: Final[Json] = {
    "description": "",
    "version": "",
    "defaultInputModes": [],
    "defaultOutputModes": [],
    "skills": [],
}
_SKILL_DEFAULTS: Final[Json] = {"id": "", "name": "", "description": "", "tags": []}
# The members of each scheme type and flow. Those marked * are required in 0.3.
_MEMBERS: Final = {
    "apiKey": "description in* name*",
    "http": "description scheme* bearerFormat",
    "oauth2": "description oauth2MetadataUrl",
    "openIdConnect": "description openIdConnectUrl*",
    "mutualTLS": "description",
    "authorizationCode": "authorizationUrl* tokenUrl* refreshUrl scopes pkceRequired",
    "clientCredentials": "tokenUrl* refreshUrl scopes",
    "implicit": "authorizationUrl* refreshUrl scopes",
    "password": "tokenUrl* refreshUrl scopes",
    "deviceCode": "deviceAuthorizationUrl* tokenUrl* refreshUrl scopes",
}


def v1_card(card: Card, path: str, losses: list[Loss]) -> Json:
    written = _common(card, path, losses, _wrapped_scheme)
    return _for_protobuf(written, "securityRequirements", path, losses)


def kind_card(card: Card, path: str, losses: list[Loss]) -> Json:
    return _old_top_level(_common(card, path, losses, _flat_scheme), card, path, losses)


def proto03_card(card: Card, path: str, losses: list[Loss]) -> Json:
    def scheme(scheme: Scheme, path: str, losses: list[Loss]) -> Json:
        return _wrap(_flat_scheme(scheme, path, losses), path, losses)

    written = _old_top_level(_common(card, path, losses, scheme), card, path, losses)
    return _for_protobuf(written, "security", path, losses)


def hybrid_card(card: Card, losses: list[Loss]) -> Json:
    """Both top levels, and each security scheme in both forms."""
    old_losses: list[Loss] = []
    new, old = v1_card(card, "$", losses), kind_card(card, "$", old_losses)
    losses.extend(loss for loss in old_losses if loss.code not in ("interface", "signature"))
    hybrid = new | old
    hybrid["capabilities"] = new["capabilities"] | old["capabilities"]
    hybrid["skills"] = [a | b for a, b in zip(new["skills"], old["skills"], strict=True)]
    for name, scheme in old.get("securitySchemes", {}).items():
        scheme.update(new["securitySchemes"][name])
    return hybrid


def _plain(value: object) -> Json:
    plain: Json = msgspec.json.decode(encode(value))
    return plain


def _common(
    card: Card, path: str, losses: list[Loss], scheme: Callable[[Scheme, str, list[Loss]], Json]
) -> Json:
    written: Json = {"name": card.name} | _CARD_DEFAULTS | _plain(card)
    if written.pop("signatures", None):
        losses.append(Loss("signature", f"{path}.signatures", "it covers the untranslated card"))
    written["skills"] = [_SKILL_DEFAULTS | skill for skill in written["skills"]]
    if "provider" in written:
        written["provider"] = {"organization": "", "url": ""} | written["provider"]
    for extension in written["capabilities"].get("extensions", ()):
        extension.setdefault("uri", "")
    for name, value in (card.security_schemes or {}).items():
        where = child(f"{path}.securitySchemes", name)
        written["securitySchemes"][name] = scheme(value, where, losses)
    return written


def _for_protobuf(written: Json, requirements_name: str, path: str, losses: list[Loss]) -> Json:
    if written["capabilities"].pop("stateTransitionHistory", None):
        where = f"{path}.capabilities.stateTransitionHistory"
        losses.append(Loss("capability", where, "only 0.3's JSON-RPC card has it"))
    for holder in (written, *written["skills"]):
        if "security" in holder:
            holder[requirements_name] = _wrapped_requirements(holder.pop("security"))
    return written


def _old_top_level(written: Json, card: Card, path: str, losses: list[Loss]) -> Json:
    if not card.interfaces:
        raise TranslationError(path, "a 0.3 card needs a url, and this card lists no interface")
    usable = [i for i in card.interfaces if i.protocol_version == "0.3"] or card.interfaces
    for index, interface in enumerate(card.interfaces):
        if interface.protocol_version != "0.3" or interface.tenant:
            reason = "a 0.3 card cannot give an interface a version or a tenant"
            losses.append(Loss("interface", f"{path}.supportedInterfaces[{index}]", reason))
    del written["supportedInterfaces"]
    others = [{"url": i.url, "transport": i.protocol_binding} for i in usable[1:]]
    return written | present(
        protocolVersion="0.3.0",
        url=usable[0].url,
        preferredTransport=usable[0].protocol_binding,
        additionalInterfaces=others or None,
        supportsAuthenticatedExtendedCard=written["capabilities"].pop("extendedAgentCard", None),
    )


def _select(found: Json, kind: str, path: str, losses: list[Loss]) -> Json:
    selected = {}
    for member in _MEMBERS[kind].split():
        name = member.removesuffix("*")
        if name in found or name != member:
            selected[name] = found.pop(name, "")
    losses.extend(Loss("unknown-member", child(path, name), f"not in {kind}") for name in found)
    return selected


def _scheme(scheme: Scheme, path: str, losses: list[Loss]) -> Json:
    """Flat, with only the members of its type, and with every flow."""
    found = _plain(scheme)
    kind = found.pop("type")
    flows = found.pop("flows", {}) if kind == "oauth2" else None
    written = {"type": kind} | _select(found, kind, path, losses)
    if flows is not None:
        written["flows"] = {
            name: _select({"scopes": {}} | flow, name, f"{path}.flows.{name}", losses)
            for name, flow in flows.items()
        }
    return written


def _flat_scheme(scheme: Scheme, path: str, losses: list[Loss]) -> Json:
    written = _scheme(scheme, path, losses)
    flows = written.get("flows", {})
    inner = f"{path}.oauth2SecurityScheme.flows"
    if flows.pop("deviceCode", None):
        losses.append(Loss("oauth-flow", f"{inner}.deviceCode", "0.3 has no device code flow"))
    if flows.get("authorizationCode", {}).pop("pkceRequired", None):
        where = f"{inner}.authorizationCode.pkceRequired"
        losses.append(Loss("pkce-required", where, "0.3 cannot say that PKCE is required"))
    if "in" in written:
        written["in"] = written["in"].lower()
    return written


def _wrapped_scheme(scheme: Scheme, path: str, losses: list[Loss]) -> Json:
    return _wrap(_scheme(scheme, path, losses), path, losses)


def _wrap(flat: Json, path: str, losses: list[Loss]) -> Json:
    for name in list(flat.get("flows", ()))[1:]:
        del flat["flows"][name]
        losses.append(Loss("oauth-flow", f"{path}.flows.{name}", "a scheme can have only one flow"))
    if "in" in flat:
        flat["location"] = flat.pop("in")
    return {SCHEME_TYPES[flat.pop("type")]: flat}


def _wrapped_requirements(requirements: list[Requirement]) -> list[Json]:
    return [
        {"schemes": {name: present(list=scopes or None) for name, scopes in requirement.items()}}
        for requirement in requirements
    ]
