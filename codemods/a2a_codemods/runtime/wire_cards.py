from typing import Any

from a2a_codemods.runtime.wire_replies import _in_order

_V03_SCHEME_TYPES = {
    "apiKeySecurityScheme": "apiKey",
    "httpAuthSecurityScheme": "http",
    "oauth2SecurityScheme": "oauth2",
    "openIdConnectSecurityScheme": "openIdConnect",
    "mtlsSecurityScheme": "mutualTLS",
}


def v03_card(new: Any) -> Any:
    """An A2A 1.0 agent card, bare or in a reply, as 0.3 had it. Other JSON is returned as it is."""
    if isinstance(new, dict) and "result" in new:
        return {**new, "result": v03_card(new["result"])}
    if not isinstance(new, dict) or not new.get("supportedInterfaces"):
        return new
    card = _v03_secured(
        {"description": "", "defaultInputModes": [], "defaultOutputModes": []} | new
    )
    # 1.0 lists an address once for each version that it speaks.
    addresses = dict.fromkeys(
        (each.get("url", ""), each.get("protocolBinding", "JSONRPC"))
        for each in card.pop("supportedInterfaces")
    )
    (card["url"], card["preferredTransport"]), *others = addresses
    card.pop("additionalInterfaces", None)
    if others:
        card["additionalInterfaces"] = [{"transport": name, "url": url} for url, name in others]
    card["protocolVersion"] = "0.3.0"
    card["capabilities"] = capabilities = _in_order(card.get("capabilities", {}))
    if "extendedAgentCard" in capabilities:
        card["supportsAuthenticatedExtendedCard"] = capabilities.pop("extendedAgentCard")
    card["skills"] = [
        _v03_secured({"description": "", "tags": []} | skill) for skill in card.get("skills", [])
    ]
    if "provider" in card:
        card["provider"] = _in_order(card["provider"])
    if schemes := card.get("securitySchemes"):
        card["securitySchemes"] = {name: _v03_scheme(schemes[name]) for name in sorted(schemes)}
    return _in_order(card)


def _v03_secured(new: dict[str, Any]) -> dict[str, Any]:
    """A card or a skill, with its security requirements as 0.3 had them."""
    old = {**new}
    if requirements := old.pop("securityRequirements", None):
        old["security"] = [
            {name: scopes.get("list", []) for name, scopes in sorted(r.get("schemes", {}).items())}
            for r in requirements
        ]
    return _in_order(old)


def _v03_scheme(new: dict[str, Any]) -> dict[str, Any]:
    for key in new.keys() & _V03_SCHEME_TYPES.keys():
        scheme = {**new[key], "type": _V03_SCHEME_TYPES[key]}
        if "location" in scheme:
            scheme["in"] = scheme.pop("location")
        if flows := scheme.get("flows"):
            scheme["flows"] = {name: _in_order({"scopes": {}} | flows[name]) for name in flows}
        return _in_order(scheme)
    return new
