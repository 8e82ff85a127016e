"""Translates a whole document."""

from msgspec import Raw, Struct

from a2a_translator import jsonrpc, jsontext
from a2a_translator import vocabulary as words
from a2a_translator.card import Card
from a2a_translator.detection import dialect_of
from a2a_translator.faults import Fault
from a2a_translator.jsontext import EMPTY, NULL, Members, members
from a2a_translator.reader import Reader
from a2a_translator.report import TranslationError
from a2a_translator.shapes import Shape, bare_shape, envelope_shape, is_envelope, is_push_config
from a2a_translator.vocabulary import Dialect, Operation, Version
from a2a_translator.writers import Writer


class Translation(Struct, gc=False):
    """One document on its way to one dialect."""

    reader: Reader
    writer: Writer
    target: Dialect

    @property
    def version(self) -> Version:
        return "1.0" if self.target == "1.0" else "0.3"

    def of(
        self, text: bytes, operation: Operation | None, http_status: int | None, shape: Shape | None
    ) -> object:
        """The translation, ready to encode. `shape` is what the input's Python type says of it."""
        if text[:1] != b"{" and text.lstrip()[:1] == b"[":
            return self._array(text, operation)
        if operation is None and (task := self.reader.large_task(text)):
            return self.writer.node(task, "$")
        text, found = self.reader.open(text)
        if is_envelope(found):
            return self._envelope(found, operation)
        if shape is None or (operation and shape.role == "node"):
            shape = bare_shape(found, operation, self.target, "$")
        if shape.role == "node":
            node = self.reader.node(text, shape.cls, "$")
            return self._unchanged_card(node, text) or self.writer.node(node, "$")
        if shape.role == "error":
            fault = Fault.from_http(jsontext.decode(text, "$"), http_status, operation)
            return fault.to_status() if self.target == "1.0" else fault.to_problem()
        if shape.role == "params":
            return self._request_body(shape.operation, text)
        return self._result(shape.operation, Raw(text.strip()), "$")

    def _array(self, text: bytes, operation: Operation | None) -> object:
        first = next(iter(jsontext.items(text, "$")), EMPTY)
        if operation is not words.LIST_PUSH and not is_push_config(first):
            cause = "an array is not one A2A document, and A2A has no batches; translate each item"
            raise TranslationError("$", cause)
        return self._result(words.LIST_PUSH, Raw(text.strip()), "$")

    def _envelope(self, found: Members, operation: Operation | None) -> object:
        if self.target == "0.3-proto":
            raise TranslationError("$", "0.3 uses ProtoJSON on REST and gRPC, not in JSON-RPC")
        self.reader.ignore(found, "$", known=jsonrpc.MEMBERS)
        call_id = jsonrpc.id_of(found)
        role, operation, _ = envelope_shape(found, operation, self.target)
        if role == "result":
            result = self._result(operation, found.get("result", NULL), "$.result")
            return jsonrpc.response(call_id, "result", result)
        if role == "error":
            fault = Fault.from_rpc(jsontext.decode(found["error"], "$.error"), "$.error")
            known = ("code", "message", "data")
            self.reader.ignore(members(found["error"], "$.error"), "$.error", known)
            return jsonrpc.response(call_id, "error", fault.to_rpc(self.version))
        source = jsonrpc.method_of(found)[1]
        params = self.reader.params(operation, found.get("params", NULL), source, "$.params")
        written = self.writer.params(operation, params, "$.params")
        return jsonrpc.request(operation, self.version, call_id, written)

    def _request_body(self, operation: Operation, text: bytes) -> object:
        source = "0.3-proto" if self.reader.protojson else dialect_of(jsontext.decode(text, "$"))
        other_version: Dialect = "0.3" if self.target == "1.0" else "1.0"
        params = self.reader.params(operation, text, source or other_version, "$")
        return self.writer.params(operation, params, "$")

    def _result(self, operation: Operation, text: Raw, path: str) -> object:
        result = self.reader.result(operation, text, path)
        return self._unchanged_card(result, text) or self.writer.result(operation, result, path)

    def _unchanged_card(self, card: object, text: jsontext.Text) -> Raw | None:
        """A signed card that is already in the target dialect keeps its text, and so its proof."""
        if type(card) is not Card or not card.signatures or self.target == "0.3-proto":
            return None
        from a2a_translator import schemas  # Loads pydantic, which nothing else here needs.

        written = jsontext.decode(text, "$")
        try:
            schemas.check(written, self.version, Shape("node", cls=Card), enveloped=False)
        except TranslationError:
            return None
        # 0.3's schema lets 1.0's members pass, but its clients would not see these.
        pairs = zip([card, *(card.skills or ())], [written, *written["skills"]], strict=True)
        if self.target == "0.3" and any(
            a.security != (b.get("security") or None) for a, b in pairs
        ):
            return None
        self.reader.losses.clear()
        return Raw(bytes(text))
