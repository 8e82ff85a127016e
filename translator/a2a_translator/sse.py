"""Server-sent events, as the WHATWG standard frames them."""

from typing import Final, NamedTuple

from a2a_translator.jsontext import MAX_BYTES, one_line
from a2a_translator.report import TranslationError

KEEP_ALIVE: Final = b": ping\n\n"


class Frame(NamedTuple):
    """One block of lines. `data` is None in a block that has none, such as a keep-alive."""

    data: bytes | None
    other_lines: list[bytes]

    @property
    def is_error(self) -> bool:
        return b"event: error" in self.other_lines or b"event:error" in self.other_lines

    @property
    def holds_a_document(self) -> bool:
        """Some servers send their keep-alives as named events, or end with `[DONE]`."""
        if self.data is None or self.data == b"[DONE]":
            return False
        names = [line[6:].strip() for line in self.other_lines if line.startswith(b"event:")]
        return not names or names[-1].lower() not in (
            b"ping",
            b"heartbeat",
            b"keepalive",
            b"keep-alive",
        )


class FrameReader:
    """Gives the same frames however the bytes are cut into chunks."""

    def __init__(self, limit: int = MAX_BYTES) -> None:
        self._limit = limit
        self._size = 0
        self._unfinished: list[bytes] = []
        self._data: list[bytes] = []
        self._other: list[bytes] = []
        self._after_cr = False
        self._first_line = True

    def feed(self, chunk: bytes) -> list[Frame]:
        if not chunk:
            return []
        lines = (chunk.removeprefix(b"\n") if self._after_cr else chunk).splitlines()
        self._after_cr = chunk[-1] == 13
        rest = lines.pop() if chunk[-1] not in b"\r\n" else b""
        if lines and self._unfinished:
            self._size -= sum(map(len, self._unfinished))
            lines[0] = b"".join([*self._unfinished, lines[0]])
            self._unfinished = []
        if lines and self._first_line:
            self._first_line = False
            lines[0] = lines[0].removeprefix(b"\xef\xbb\xbf")
        frames = []
        for line in lines:
            self._size += len(line)
            if line.startswith(b"data:") or line == b"data":
                self._data.append(line[6:] if line[5:6] == b" " else line[5:])
            elif line:
                self._other.append(line)
            elif self._size:
                self._check_size()
                frames.append(Frame(b"\n".join(self._data) or None, self._other))
                self._data, self._other, self._size = [], [], 0
        if rest:
            self._unfinished.append(rest)
            self._size += len(rest)
        self._check_size()
        return frames

    def _check_size(self) -> None:
        if self._size > self._limit:
            raise TranslationError("$", f"an event is larger than the limit of {self._limit} bytes")


def frame(data: bytes, *, error: bool = False) -> bytes:
    return b"%bdata: %b\n\n" % (b"event: error\n" if error else b"", one_line(data))
