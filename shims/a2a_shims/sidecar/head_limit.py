"""A limit on a request's headers, which uvicorn's quick parser would buffer without end."""

from typing import Final

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD: Final = 128 * 2**10


class LimitedHeadProtocol(HttpToolsProtocol):
    """Counts all that comes between pieces of body, so the limit holds for trailers too."""

    _room = MAX_HEAD

    def data_received(self, data: bytes | memoryview) -> None:
        while len(data) > self._room:
            view = memoryview(data)
            fitting, data = view[: self._room], view[self._room :]
            self._room = 0
            super().data_received(fitting)
            if self.transport.is_closing():
                return
            if not self._room:
                self.send_400_response(f"The headers are larger than {MAX_HEAD // 2**10} KiB.")
                return
        self._room -= len(data)
        super().data_received(data)

    def on_body(self, body: bytes) -> None:
        self._room = MAX_HEAD
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._room = MAX_HEAD
        super().on_message_complete()
