"""REST routes and HTTP headers."""

import functools
import re
import warnings
from collections.abc import Mapping
from typing import Final, NamedTuple
from urllib.parse import quote, unquote

from a2a_translator import vocabulary as words
from a2a_translator.report import LossWarning, TranslationError, check_version, no_history
from a2a_translator.report import quote as shown
from a2a_translator.vocabulary import EXTENSIONS_HEADER, VERSION_HEADER, Operation, Version

_PLACEHOLDER: Final = re.compile(r"\{(\w+)\}")


class Route(NamedTuple):
    operation: Operation
    version: Version
    prefix: str
    """What stands before the route: a mount point, or in 1.0 a tenant."""
    suffix: str
    ids: dict[str, str]


def _pattern(template: str) -> re.Pattern[str]:
    return re.compile(_PLACEHOLDER.sub(r"(?P<\1>[^/]+)", template) + "/?$")


@functools.cache
def _routes() -> list[tuple[set[str], re.Pattern[str], Operation, Version]]:
    routes: list[tuple[set[str], re.Pattern[str], Operation, Version]] = []
    # Longest first, or `/tasks/{id}` would take `/tasks/{id}:subscribe` for an id.
    for operation in sorted(words.OPERATIONS, key=lambda operation: -len(operation.route)):
        # The specification's text says POST for a subscription, and its proto says GET.
        verbs = {"GET", "POST"} if operation is words.SUBSCRIBE else {operation.verb}
        old_route = operation.old_route or f"/v1{operation.route}"
        routes.append((verbs, _pattern(old_route), operation, "0.3"))
        routes.append((verbs, _pattern(operation.route), operation, "1.0"))
    return routes


def match_route(verb: str, path: str, version: Version | None = None) -> Route | None:
    """Matches the end of a percent-encoded path. Without `version`, `/v1` means 0.3."""
    if verb == "POST":  # No id is the last segment of such a route, so this colon is the route's.
        path = re.sub("%3[Aa](?=(send|stream|cancel|subscribe)/?$)", ":", path)
    for verbs, pattern, operation, spelling in _routes():
        if verb in verbs and version in (None, spelling) and (match := pattern.search(path)):
            ids = {name: unquote(value) for name, value in match.groupdict().items()}
            return Route(operation, spelling, path[: match.start()], match[0], ids)
    return None


def segment(text: str) -> str:
    """One path segment that cannot leave its place, whatever the text is."""
    if not text.strip("."):
        raise TranslationError("$", f"{shown(text)} cannot stand in a URL's path")
    return quote(text, safe="", errors="replace")


def route_path(operation: Operation, version: Version, ids: Mapping[str, str]) -> str:
    template = operation.route if version == "1.0" else operation.old_route
    if template is None:
        raise TranslationError("$", f"0.3 has no route for {operation.name}")
    return _PLACEHOLDER.sub(lambda match: segment(ids[match[1]]), template)


def translate_route(verb: str, path: str, to: Version) -> tuple[str, str]:
    """The verb and path of the same REST call in version `to`. A prefix and a query are kept."""
    check_version(to)
    path, _, query = path.partition("?")
    route = match_route(verb.upper(), path)
    if route is None:
        raise TranslationError("$", f"{shown(f'{verb} {path}')} is not an A2A route")
    translated = route.prefix + route_path(route.operation, to, route.ids)
    pairs = query.split("&") if query else []
    if route.version != to:
        # 0 means no limit in 0.3, and no history in 1.0.
        zero = [pair for pair in pairs if re.fullmatch("history(L|_l)ength=0+", pair)]
        if zero and to == "0.3":
            warnings.warn(LossWarning(no_history("$.historyLength")), stacklevel=2)
        version = f"{VERSION_HEADER}=".lower()
        pairs = [p for p in pairs if p not in zero and not p.lower().startswith(version)]
    return route.operation.verb, f"{translated}?{'&'.join(pairs)}" if pairs else translated


def translate_headers(headers: Mapping[str, str], to: Version) -> dict[str, str]:
    """The headers of the same request in version `to`."""
    check_version(to)
    extension_names = {name.lower() for name in EXTENSIONS_HEADER.values()}
    translated = {}
    extensions: list[str] = []
    for name, value in headers.items():
        if name.lower() in extension_names:
            extensions += (uri.strip() for uri in value.split(","))
        elif name.lower() != VERSION_HEADER.lower():
            translated[name] = value
    if any(extensions):
        translated[EXTENSIONS_HEADER[to]] = ",".join(dict.fromkeys(filter(None, extensions)))
    if to == "1.0":
        translated[VERSION_HEADER] = to
    return translated
