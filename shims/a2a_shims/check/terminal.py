"""A report as text for a person."""

from collections.abc import Iterator, Sequence
from typing import Final

from click import style

from a2a_shims.check.report import Outcome, Report

_COLOURS: Final[dict[Outcome, str]] = {"works": "green", "fails": "red", "unknown": "yellow"}
_SUMMARIES: Final[dict[Outcome, str]] = {
    "works": "Every required client works.",
    "fails": "Some clients would fail.",
    "unknown": "The check could not tell.",
}
_MAX_CELL: Final = 80


def render(report: Report) -> str:
    summary = style(_SUMMARIES[report.outcome], fg=_COLOURS[report.outcome], bold=True)
    if report.problem:
        sections = [[_inert(report.problem)]]
    else:
        sections = [[*_heading(report)], [*_dialects(report)], [*_clients(report)]]
    return "\n\n".join(map("\n".join, [*sections, [summary, *_steps(report)]]))


def _heading(report: Report) -> Iterator[str]:
    yield style(_cell(report.name or report.url), bold=True)
    yield f"Card: {_inert(report.card_url or 'none')}"


def _dialects(report: Report) -> Iterator[str]:
    rows: list[Sequence[str]] = [("Dialect", "The card claims", "The agent answers")]
    rows += (
        (f"{d.version} {d.binding}", d.claimed_at or "-", d.answers_at or d.answers)
        for d in report.dialects
    )
    cells = [[*map(_cell, row)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "  ".join(map(str.ljust, row, widths)).rstrip()
        yield line if number else style(line, bold=True)


def _clients(report: Report) -> Iterator[str]:
    width = max(len(verdict.client) for verdict in report.clients)
    for verdict in report.clients:
        colour = _COLOURS[verdict.outcome] if verdict.required else None
        outcome = style(f"{verdict.outcome:7}", fg=colour)
        aside = "" if verdict.required else " (not required)"
        yield f"{verdict.client:{width}}  {outcome}  {_inert(verdict.reason)}{aside}"
        yield from (f"{'':{width}}  {'note':7}  {caveat}" for caveat in verdict.caveats)


def _steps(report: Report) -> Iterator[str]:
    for step in report.steps:
        yield step.advice
        if step.command:
            yield f"  {_inert(step.command)}"


def _cell(text: str) -> str:
    return _inert(text if len(text) <= _MAX_CELL else f"{text[: _MAX_CELL - 3]}...")


def _inert(text: str) -> str:
    """The agent's text must not move the cursor, start a line or reverse the writing."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
