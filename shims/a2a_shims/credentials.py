"""Which parts of a request say who is calling."""

from urllib.parse import parse_qsl, urlencode

from a2a_shims.http import Request
from a2a_translator.card import Card


class Credentials:
    """The usual headers, and the API keys that the agent's card declares."""

    def __init__(self, card: Card | None, caller_header: str | None) -> None:
        places: dict[str, list[str]] = {"header": [], "query": [], "cookie": []}
        for scheme in (card.security_schemes or {}).values() if card else ():
            if scheme.name and (place := (scheme.location or "").lower()) in places:
                places[place].append(scheme.name)
        declared = (name.lower() for name in places["header"])
        self._headers = sorted({"authorization", "x-api-key", "api-key", *declared})
        self._query = places["query"]
        self._cookies = places["cookie"]
        self._caller_header = caller_header

    def identity(self, request: Request) -> str:
        """Empty for an anonymous caller. Undeclared cookies are left out: strangers share them."""
        headers = request.headers
        if self._caller_header:
            return "\n".join(headers.getall(self._caller_header, ()))
        found = [f"{name}: {headers[name]}" for name in self._headers if headers.get(name)]
        if self._query and (query := self.query(request)):
            found.append(query)
        if self._cookies:
            jar = (pair.strip() for pair in ";".join(headers.getall("cookie", ())).split(";"))
            found += sorted(pair for pair in jar if pair.partition("=")[0] in self._cookies)
        return "\n".join(found)

    def headers(self, request: Request) -> list[tuple[str, str]]:
        """What it takes to call the agent again as this caller."""
        names = {*self._headers, "cookie", (self._caller_header or "").lower()}
        return [(str(k), v) for k, v in request.headers.items() if k.lower() in names]

    def query(self, request: Request) -> str:
        return urlencode([pair for pair in parse_qsl(request.query) if pair[0] in self._query])
