"""The answer to "can I switch 0.3 off?", with its evidence."""

from collections import Counter
from datetime import date, datetime, timezone
from typing import Annotated, Final, Literal

from pydantic import BaseModel, BeforeValidator

from a2a_shims.admin.counting import MAX_TEXT
from a2a_shims.admin.ledger import DAY, SPANS, Ledger
from a2a_shims.sidecar.settings import SidecarSettings
from a2a_translator.report import LossCode
from a2a_translator.vocabulary import Version

# Some callers are weekly jobs.
QUIET_ENOUGH: Final = 7 * DAY

Verdict = Literal["no", "unsure", "yes", "off"]


def _printable(text: str) -> str:
    """Leaves out invalid bytes, and the controls with which one name could pose as another."""
    return "".join(letter if letter.isprintable() else "\ufffd" for letter in text[:MAX_TEXT])


CallersText = Annotated[str, BeforeValidator(_printable)]


class Period(BaseModel):
    start: datetime
    old_calls: int
    new_calls: int


class Caller(BaseModel):
    name: CallersText
    user_agent: CallersText
    calls: int
    last_call: datetime
    last_operation: str
    in_last_day: bool


class Lost(BaseModel):
    code: LossCode
    count: int
    last_path: CallersText
    last_reason: CallersText


class Status(BaseModel):
    """Old is 0.3 and new is 1.0. Counts are since the start, where they name no other time."""

    verdict: Verdict
    upstream: str
    phase: int
    sunset: date | None
    workers: int
    since: datetime
    now: datetime
    old_calls: int
    new_calls: int
    open_old_calls: int
    last_old_call: datetime | None
    last_day: Period
    span: str
    history: list[Period]
    callers: list[Caller]
    """Those on 0.3, the latest first."""
    unlisted_calls: int
    """The 0.3 calls of callers that there was no room for."""
    losses: list[Lost]


def status_of(
    ledger: Ledger, settings: SidecarSettings, now: float, span: str | None = None
) -> Status:
    counts = ledger.counts
    span = span or _span_that_covers(now - ledger.since)
    last_day = ledger.histories["24h"].until(now)
    callers = [
        Caller(
            name=name,
            user_agent=user_agent,
            calls=seen.calls,
            last_call=_moment(seen.at),
            last_operation=seen.operation,
            in_last_day=now - seen.at < DAY,
        )
        for (name, user_agent), seen in reversed(ledger.old_callers.items())
    ]
    losses = ((ledger.last_losses[code], count) for code, count in counts.losses.most_common())
    return Status(
        verdict="off" if settings.phase == 3 else _verdict(ledger, now),
        upstream=settings.upstream,
        phase=settings.phase,
        sunset=settings.sunset,
        workers=ledger.workers,
        since=_moment(ledger.since),
        now=_moment(now),
        old_calls=counts.arrivals["0.3"],
        new_calls=counts.arrivals["1.0"],
        open_old_calls=ledger.open_calls("0.3"),
        last_old_call=_moment(ledger.last_call["0.3"]) if "0.3" in ledger.last_call else None,
        last_day=_period(min(last_day), sum(last_day.values(), Counter())),
        span=span,
        history=[_period(*period) for period in ledger.histories[span].until(now).items()],
        callers=callers,
        unlisted_calls=counts.arrivals["0.3"] - sum(caller.calls for caller in callers),
        losses=[
            Lost(code=last.code, count=count, last_path=last.path, last_reason=last.reason)
            for last, count in losses
        ],
    )


def _verdict(ledger: Ledger, now: float) -> Verdict:
    last_old_call = ledger.last_call.get("0.3")
    quiet_since = last_old_call or ledger.since
    if ledger.open_calls("0.3") or (last_old_call and now - last_old_call < DAY):
        return "no"
    # Silence proves nothing if the sidecar is not getting the traffic at all.
    has_traffic = ledger.last_call.get("1.0", 0) > quiet_since
    return "yes" if has_traffic and now - quiet_since >= QUIET_ENOUGH else "unsure"


def _period(start: int, calls: Counter[Version]) -> Period:
    return Period(start=_moment(start), old_calls=calls["0.3"], new_calls=calls["1.0"])


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), timezone.utc)


def _span_that_covers(seconds: float) -> str:
    covering = (name for name, span in SPANS.items() if seconds <= span.step * span.length)
    return next(covering, list(SPANS)[-1])
