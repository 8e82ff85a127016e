"""The status as one HTML page, which runs no script and loads nothing."""

import base64
import hashlib
from datetime import timedelta
from importlib import resources
from typing import Final

import jinja2

from a2a_shims.admin.ledger import DAY, HOUR, MINUTE, SPANS
from a2a_shims.admin.status import QUIET_ENOUGH, Status

_FILES: Final = resources.files("a2a_shims.admin")
_STYLE: Final = (_FILES / "status.css").read_text("utf-8")
_STYLE_HASH: Final = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()

CONTENT_SECURITY_POLICY: Final = (
    f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _duration(time: timedelta) -> str:
    seconds = int(time.total_seconds())
    for unit, name in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")):
        if seconds >= unit:
            return _counted(seconds // unit, name)
    return _counted(seconds, "second")


def _percent(share: float) -> str:
    """Never rounds to none or to all, since those are the answers that people act on."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


_JINJA: Final = jinja2.Environment(
    autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_JINJA.filters |= {
    "counted": _counted,
    "duration": _duration,
    "number": "{:,}".format,
    "percent": _percent,
}
_TEMPLATE: Final = _JINJA.from_string(
    (_FILES / "status.html").read_text("utf-8"),
    globals={"style": _STYLE, "spans": SPANS, "quiet_enough": timedelta(seconds=QUIET_ENOUGH)},
)


def render(status: Status) -> str:
    return _TEMPLATE.render(dict(status))
