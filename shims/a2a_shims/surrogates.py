"""Rejoins an emoji that a JavaScript agent split between two streamed chunks."""

from typing import Final

from a2a_translator.jsontext import lone_surrogates

_LOW_HALF: Final = b"cdefCDEF"


class SurrogateMender:
    """Holds back a first half that ends a chunk's text, and puts it before the second half.

    Neither half can be written alone. Any that this cannot pair is replaced, and reported, later.
    """

    def __init__(self) -> None:
        self._held = b""

    def mend(self, frame: bytes) -> bytes:
        if not (self._held or b"\\ud" in frame or b"\\uD" in frame):
            return frame
        halves = lone_surrogates(frame)
        held, kept = self._held, b""
        if halves and halves[-1][0][3] not in _LOW_HALF and b'"artifact"' in frame:
            start, end = halves[-1].span()
            if frame[end : end + 1] == b'"' and not _is_last_chunk(frame):
                kept, frame = frame[start:end], frame[:start] + frame[end:]
        if held and halves and halves[0][0][3] in _LOW_HALF:
            start = halves[0].start()
            frame, held = frame[:start] + held + frame[start:], b""
        self._held = kept or held
        return frame


def _is_last_chunk(frame: bytes) -> bool:
    return b'"lastChunk":true' in frame.replace(b" ", b"")
