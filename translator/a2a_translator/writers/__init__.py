"""One writer for each dialect. They leave the hub objects that they are given unchanged."""

from typing import Final

from a2a_translator.vocabulary import Dialect
from a2a_translator.writers.base import Writer
from a2a_translator.writers.kinds import KindWriter
from a2a_translator.writers.proto03 import Proto03Writer
from a2a_translator.writers.v1 import V1Writer

__all__ = ["WRITERS", "Writer"]

WRITERS: Final[dict[Dialect, type[Writer]]] = {
    "1.0": V1Writer,
    "0.3": KindWriter,
    "0.3-proto": Proto03Writer,
}
