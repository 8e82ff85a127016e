"""One method's messages to and from the hub, by way of its version's ProtoJSON."""

from google.protobuf.message import Message
from msgspec import Raw

from a2a_shims.calls import dialect
from a2a_shims.grpc import protobuf
from a2a_shims.grpc.methods import Method
from a2a_translator import jsontext
from a2a_translator.params import Params
from a2a_translator.reader import Reader, Result
from a2a_translator.report import Loss
from a2a_translator.vocabulary import GRPC
from a2a_translator.writers import WRITERS


class Codec:
    """Raises TranslationError for what it cannot convert."""

    def __init__(self, method: Method, losses: list[Loss], double_base64: bool) -> None:
        self._method = method
        self._losses = losses
        self._dialect = dialect(method.version, GRPC)
        self._is_old = method.version == "0.3"
        self._reader = Reader(losses, self._is_old, self._is_old and double_base64)
        self._writer = WRITERS[self._dialect](losses, double_base64)

    def read_params(self, payload: bytes) -> Params:
        text = jsontext.encode(protobuf.to_json(payload, self._method.request, self._losses))
        return self._reader.params(self._method.operation, text, self._dialect, "$")

    def read_result(self, payload: bytes) -> Result:
        document = protobuf.to_json(payload, self._method.reply, self._losses)
        if self._is_old and "statusUpdate" in document:
            # Protobuf leaves out a false flag, and the reader would guess it from the state.
            document["statusUpdate"].setdefault("final", False)
        return self._reader.result(self._method.operation, Raw(jsontext.encode(document)), "$")

    def write_params(self, params: Params) -> bytes:
        written = self._writer.params(self._method.operation, params, "$")
        return self._payload(jsontext.encode(written), self._method.request)

    def write_result(self, result: Result | bytes) -> bytes:
        """A card comes from the bridge as ProtoJSON already."""
        if not isinstance(result, bytes):
            result = jsontext.encode(self._writer.result(self._method.operation, result, "$"))
        return self._payload(result, self._method.reply)

    def _payload(self, text: bytes, cls: type[Message]) -> bytes:
        return protobuf.from_json(jsontext.decode(text, "$"), cls, self._losses)
