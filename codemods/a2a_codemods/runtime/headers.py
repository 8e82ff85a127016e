from collections.abc import Iterable


def extensions_key(headers: Iterable[str]) -> str:
    """The name under which a caller listed its extensions, which depends on its version."""
    names = ("a2a-extensions", "x-a2a-extensions")
    return next((key for key in headers if key.lower() in names), names[0])


def extension_headers(uris: str) -> dict[str, str]:
    """The headers that ask a 1.0 agent, and a 0.3 one, for these extensions."""
    return {"A2A-Extensions": uris, "X-A2A-Extensions": uris}
