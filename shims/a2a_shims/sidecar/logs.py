"""One JSON object a line on standard error, with no payload and no secret in it."""

import asyncio
import json
import logging
import time
import traceback
from datetime import datetime, timezone
from typing import Final

from a2a_shims.calls import Call, Observer
from a2a_translator.report import LossCode
from a2a_translator.vocabulary import Version

log: Final = logging.getLogger(__name__)


def configure(level: str) -> None:
    """Libraries are heard only from warnings up. Below that, they log URLs and bodies."""
    ours = logging.getLogger("a2a_shims")
    ours.setLevel(level.upper())
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    handler.addFilter(_is_not_a_cancellation)
    logging.basicConfig(level=max(ours.level, logging.WARNING), handlers=[handler], force=True)
    logging.captureWarnings(True)


def fields(**members: object) -> dict[str, object]:
    """The `extra` of a log call that adds these members to its line."""
    return {"fields": {name: value for name, value in members.items() if value is not None}}


class JsonFormatter(logging.Formatter):
    """Leaves out an exception's text and a message's later lines, which is where data is quoted."""

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, timezone.utc)
        line = {
            "time": moment.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "message": record.getMessage().partition("\n")[0],
            **getattr(record, "fields", {}),
            "logger": record.name,
            "pid": record.process,
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__name__
            line["stack"] = [f"{f.filename}:{f.lineno} in {f.name}" for f in frames]
        return json.dumps(line)


def _is_not_a_cancellation(record: logging.LogRecord) -> bool:
    """When the time to drain is up, uvicorn says so once, and then again for each open call."""
    return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)


class CallLog(Observer):
    def __init__(self) -> None:
        self._lost: set[LossCode] = set()

    def ended(self, call: Call) -> None:
        if call.failed:
            log.warning("A call failed", extra=_about(call))
        elif log.isEnabledFor(logging.DEBUG):
            log.debug("A call ended", extra=_about(call))
        for loss in call.losses:
            if loss.code not in self._lost:
                self._lost.add(loss.code)
                # Not the loss's path, which can spell out keys of the caller's data.
                about = _about(call, code=loss.code, reason=loss.reason)
                log.warning("Translation lost something; this code is logged once", extra=about)

    def relayed(self, version: Version, outcome: str) -> None:
        about = fields(version=version, outcome=outcome)
        if outcome == "delivered":
            log.debug("A webhook was delivered", extra=about)
        else:
            log.warning("A webhook was not delivered in full", extra=about)


def _about(call: Call, **more: object) -> dict[str, object]:
    return fields(
        **more,
        version=call.version,
        binding=call.binding,
        operation=call.operation.name,
        outcome=call.outcome,
        ms=round((time.monotonic() - call.started) * 1000, 1),
        client=call.request.client,
    )
