import io
import pickle
from collections.abc import MutableSequence
from typing import IO, Any

from a2a.types import a2a_pb2
from google.protobuf.message import Message as ProtoMessage


class _MessagePickler(pickle.Pickler):
    """The SDK's messages name a module that cannot be imported, so pickle refuses them."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ProtoMessage) and value.DESCRIPTOR.file is a2a_pb2.DESCRIPTOR:
            return _unpickle_message, (value.DESCRIPTOR.name, value.SerializeToString())
        if isinstance(value, MutableSequence) and type(value).__module__.startswith("google."):
            return list, (list(value),)
        return NotImplemented


def _unpickle_message(name: str, content: bytes) -> Any:
    return getattr(a2a_pb2, name).FromString(content)


def pickle_dump(obj: Any, file: IO[bytes], *args: Any, **options: Any) -> None:
    """Like pickle.dump, for a value that may hold messages."""
    _MessagePickler(file, *args, **options).dump(obj)


def pickle_dumps(obj: Any, *args: Any, **options: Any) -> bytes:
    """Like pickle.dumps, for a value that may hold messages."""
    buffer = io.BytesIO()
    pickle_dump(obj, buffer, *args, **options)
    return buffer.getvalue()
