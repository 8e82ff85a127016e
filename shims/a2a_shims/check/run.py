"""Runs one check from start to report."""

import asyncio
import ssl
from collections.abc import Iterator
from typing import Final

import httpx

from a2a_shims.agents.probe import Evidence
from a2a_shims.check import advice
from a2a_shims.check.clients import STOCK_CLIENTS
from a2a_shims.check.judge import LOCKED_STATUSES, Judge
from a2a_shims.check.options import CheckOptions
from a2a_shims.check.report import Answers, Dialect, Outcome, Report, Step, Verdict
from a2a_shims.check.site import Sighting, Site, document_of
from a2a_shims.http import Headers, WireError
from a2a_translator.vocabulary import CARD_PATH, OLD_CARD_PATH

_ANSWERS: Final[dict[Evidence, Answers]] = {
    Evidence.NONE: "no",
    Evidence.LOCKED: "locked",
    Evidence.OTHER_VERSION: "no",
    Evidence.PERHAPS: "unclear",
    Evidence.SPEAKS: "yes",
}
_WORST_FIRST: Final[tuple[Outcome, ...]] = ("fails", "unknown", "works")


class _CannotTell(Exception):
    def __init__(self, problem: str, step: Step) -> None:
        self.problem = problem
        self.step = step


def check(options: CheckOptions) -> Report:
    try:
        tls = ssl.create_default_context(cafile=options.ca)
        if options.cert:
            tls.load_cert_chain(options.cert, options.key, password="")
    except OSError as error:
        return _undecided(options, f"The TLS files cannot be used: {error}", [advice.PEM])
    return asyncio.run(_check(options, tls))


async def _check(options: CheckOptions, tls: ssl.SSLContext) -> Report:
    pairs = (header.split(":", 1) for header in options.header)
    headers = Headers((name, value.strip()) for name, value in pairs)
    headers.setdefault("user-agent", "a2a-sidecar-check")
    try:
        async with httpx.AsyncHTTPTransport(verify=tls) as transport:
            site = Site(options.url, headers, transport)
            return await asyncio.wait_for(_examine(site, options), options.timeout)
    except asyncio.TimeoutError:
        problem, steps = f"No answer within {options.timeout:g} seconds.", [advice.PATIENCE]
    except (WireError, ssl.SSLError, httpx.InvalidURL) as error:
        cause = str(error.__cause__ or error) or "the connection was closed"
        problem, steps = f"The agent cannot be reached: {cause}", _after(cause, options)
    except _CannotTell as cannot:
        problem, steps = cannot.problem, [cannot.step]
    return _undecided(options, problem, steps)


def _undecided(options: CheckOptions, problem: str, steps: list[Step]) -> Report:
    return Report(url=options.url, outcome="unknown", problem=problem, steps=steps)


def _after(failure: str, options: CheckOptions) -> list[Step]:
    if "CERTIFICATE_VERIFY_FAILED" in failure:
        return [advice.AUTHORITY]
    # Many servers turn away a client without a certificate by just closing the connection.
    perhaps_unknown = options.url.startswith("https:") and not options.cert
    return [advice.ADDRESS, advice.CERTIFICATE] if perhaps_unknown else [advice.ADDRESS]


async def _examine(site: Site, options: CheckOptions) -> Report:
    seen = await site.look()
    _require_an_agent(site, seen)
    judge = Judge(site, seen, options)
    verdicts, steps = [], []
    for client in STOCK_CLIENTS:
        ruling = await judge.rule(client)
        required = client.version in options.require or not options.require
        verdicts.append(
            Verdict(
                client=client.name,
                version=client.version,
                required=required,
                outcome=ruling.outcome,
                reason=ruling.reason,
                caveats=list(ruling.caveats),
            )
        )
        if required and ruling.step and ruling.step not in steps:
            steps.append(ruling.step)
    if not options.require and _serves_only_1_0(seen, verdicts):
        steps.append(advice.FINISHED)
    return Report(
        url=options.url,
        outcome=min((v.outcome for v in verdicts if v.required), key=_WORST_FIRST.index),
        name=seen.cards[0].name if seen.cards else None,
        card_url=_card_url(site, seen),
        dialects=list(_dialects(site, seen)),
        clients=verdicts,
        steps=steps,
    )


def _require_an_agent(site: Site, seen: Sighting) -> None:
    """Without a card, clients can be said to fail only if an agent is there and has none."""
    if seen.cards:
        return
    response = seen.served["0.3"].response
    status = response.status
    answer = f"Asked for its card, the server answers HTTP {status}"
    if 300 <= status < 400 and (location := response.headers.get("location")):
        target = site.origin + location if location.startswith("/") else location
        step = advice.check_instead(target, "Redirects are not followed. Check where it leads:")
        raise _CannotTell(f"{answer}.", step)
    if status in LOCKED_STATUSES:
        raise _CannotTell(f"{answer}.", advice.CREDENTIALS)
    if status >= 500 or status == 429:
        raise _CannotTell(f"{answer}.", advice.ADDRESS)
    if all(finding.evidence <= Evidence.LOCKED for finding in seen.findings):
        raise _CannotTell("There is no Agent Card here, and no answer in A2A.", advice.ADDRESS)


def _serves_only_1_0(seen: Sighting, verdicts: list[Verdict]) -> bool:
    claimed = {interface.protocol_version for card in seen.cards for interface in card.interfaces}
    working = {verdict.version for verdict in verdicts if verdict.outcome == "works"}
    return claimed == working == {"1.0"}


def _card_url(site: Site, seen: Sighting) -> str | None:
    home = site.origin + seen.found.home
    if any(map(document_of, seen.served.values())):
        return home + CARD_PATH
    return home + OLD_CARD_PATH if seen.cards else None


def _dialects(site: Site, seen: Sighting) -> Iterator[Dialect]:
    claims: dict[tuple[str, str], str] = {}
    for card in seen.cards:
        for i in card.interfaces:
            claims.setdefault((i.protocol_version or "", i.protocol_binding or ""), i.url)
    findings = {(str(f.endpoint.version), f.endpoint.binding): f for f in seen.findings}
    for version, binding in findings | claims:
        finding = findings.get((version, binding))
        speaks = finding and finding.evidence is Evidence.SPEAKS
        yield Dialect(
            version=version,
            binding=binding,
            claimed_at=claims.get((version, binding)),
            answers=_ANSWERS[finding.evidence] if finding else "not probed",
            answers_at=site.origin + finding.endpoint.path if finding and speaks else None,
        )
