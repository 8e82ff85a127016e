"""Translates a text stream that holds JSON, JSON Lines or an SSE capture, piece by piece."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Final

import msgspec

from a2a_translator import jsontext, sse
from a2a_translator.api import WEBHOOK, translate
from a2a_translator.jsontext import NotJson
from a2a_translator.report import Loss, TranslationError, quote
from a2a_translator.vocabulary import LIST_PUSH, METHODS, Version

_SSE_START: Final = re.compile(rb"[\w-]*:")
_STATUS_LINE: Final = re.compile(rb"HTTP/[\d.]+ (\d{3})")
_REMEMBERED_CALLS: Final = 10_000


class LineError(Exception):
    def __init__(self, line: int, error: TranslationError) -> None:
        super().__init__(f"{line}: {error}")


class _Call(msgspec.Struct):
    id: msgspec.Raw = jsontext.ABSENT
    method: object = None


@dataclass
class FileTranslation:
    to: Version
    on_loss: Callable[[int, Loss], None]
    method: str | None = None
    strict: bool = False
    protojson: bool = False
    double_base64: bool = False
    http_status: int | None = None
    # In a log of calls, a request says what the response with its id answers.
    _methods: dict[bytes, str] = field(default_factory=dict)

    def of(self, text: Iterable[bytes]) -> Iterator[bytes]:
        lines = enumerate(text, 1)
        for number, line in lines:
            if head := _STATUS_LINE.match(line):
                # From `curl -i`. The headers describe the old body, so only the status is used.
                self.http_status = self.http_status or (int(head[1]) if head[1] >= b"400" else None)
                next((numbered for numbered in lines if numbered[1].isspace()), None)
            elif not line.isspace():
                read = self._events if _SSE_START.match(line) else self._documents
                yield from read(itertools.chain([(number, line)], lines))

    def _events(self, lines: Iterator[tuple[int, bytes]]) -> Iterator[bytes]:
        reader, start = sse.FrameReader(), 0
        # A capture may lack its last blank line.
        for number, line in itertools.chain(lines, [(0, b"\n\n")]):
            start = start or (number if line.startswith(b"data") else 0)
            for frame in reader.feed(line):
                yield self._frame(frame, start or number)
                start = 0

    def _frame(self, frame: sse.Frame, line: int) -> bytes:
        if stray := next((text for text in frame.other_lines if text[:1] in b"{["), None):
            cause = f"JSON outside a `data:` line: {quote(stray.decode(errors='replace'))}"
            raise LineError(line, TranslationError("$", cause))
        others = b"".join(other + b"\n" for other in frame.other_lines)
        if frame.data is None:
            return others + b"\n"
        if not frame.holds_a_document:
            return others + sse.frame(frame.data)
        status = 500 if frame.is_error else None
        return others + sse.frame(
            self._one(frame.data, line, self.method or WEBHOOK, status=status)
        )

    def _documents(self, lines: Iterator[tuple[int, bytes]]) -> Iterator[bytes]:
        for number, line in lines:
            if line.isspace():
                continue
            try:
                yield jsontext.one_line(self._document(line, number)) + b"\n"
            except LineError as error:
                if not (isinstance(error.__cause__, NotJson) and jsontext.depth_change(line) > 0):
                    raise
                whole = self._document(_rest_of_document(line, lines), number)
                yield msgspec.json.format(whole, indent=2) + b"\n"

    def _document(self, text: bytes, line: int) -> bytes:
        if text.lstrip().startswith(b"[") and METHODS.get(self.method or "", "-")[0] != LIST_PUSH:
            return self._array(text, line)
        return self._one(text, line, self.method or self._paired_method(text))

    def _array(self, text: bytes, line: int) -> bytes:
        """An export of many documents."""
        try:
            items = enumerate(map(bytes, jsontext.items(text, "$")))
        except TranslationError as error:
            raise LineError(_line_of(error, text, line), error) from error
        translated = (
            self._one(item, line, self.method or self._paired_method(item), f"$[{index}]")
            for index, item in items
        )
        return b"[%b]" % b",".join(translated)

    def _paired_method(self, text: bytes) -> str | None:
        if not self._methods and b'"method"' not in text:
            return None
        try:
            call = msgspec.json.decode(text, type=_Call)
        except (ValueError, RecursionError):
            return None
        if isinstance(call.method, str):
            self._methods[bytes(call.id)] = call.method
            if len(self._methods) > _REMEMBERED_CALLS:
                del self._methods[next(iter(self._methods))]
        is_response = call.id is not jsontext.ABSENT and b'"jsonrpc"' in text
        return self._methods.get(bytes(call.id)) if is_response and not call.method else None

    def _one(
        self, text: bytes, line: int, method: str | None, root: str = "$", status: int | None = None
    ) -> bytes:
        try:
            translated: bytes = translate(
                text,
                self.to,
                method=method,
                strict=self.strict,
                on_loss=lambda loss: self.on_loss(line, loss._replace(path=root + loss.path[1:])),
                protojson=self.protojson,
                double_base64=self.double_base64,
                http_status=self.http_status or status,
            )
        except TranslationError as error:
            rooted = TranslationError(error.path.replace("$", root, 1), error.cause)
            raise LineError(_line_of(error, text, line), rooted) from error
        return translated


def _line_of(error: TranslationError, text: bytes, first_line: int) -> int:
    """The line of a syntax error, or else the line where the document starts."""
    offset = re.search(r"\(byte (\d+)\)", error.cause) if isinstance(error, NotJson) else None
    return first_line + (text.count(b"\n", 0, int(offset[1])) if offset else 0)


def _rest_of_document(first: bytes, lines: Iterator[tuple[int, bytes]]) -> bytes:
    """Reads up to the line that closes the brackets which `first` opens."""
    taken, size = [first], len(first)
    depth = jsontext.depth_change(first)
    while depth > 0 and size <= jsontext.MAX_BYTES and (numbered := next(lines, None)):
        if numbered[1].startswith(b"{") and not taken[-1].rstrip().endswith((b"[", b",", b":")):
            break  # The next document, so this one was cut short.
        taken.append(numbered[1])
        size += len(numbered[1])
        depth += jsontext.depth_change(numbered[1])
    return b"".join(taken)
