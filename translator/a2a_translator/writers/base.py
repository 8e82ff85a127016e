"""What a dialect's writer provides."""

from abc import abstractmethod

from msgspec import Struct

from a2a_translator.model import WRAPPERS, Event, Node
from a2a_translator.params import Params
from a2a_translator.reader import RESULTS, Result
from a2a_translator.report import Loss, LossCode
from a2a_translator.vocabulary import Operation


class Writer(Struct, gc=False):
    """Turns hub objects into values that `jsontext.encode` accepts, and notes each loss."""

    losses: list[Loss]
    double_base64: bool = False

    @abstractmethod
    def node(self, node: Node, path: str) -> object:
        """An object on its own, with no wrapper."""

    @abstractmethod
    def params(self, operation: Operation, params: Params, path: str) -> object: ...

    def event(self, event: Event, path: str) -> object:
        return {WRAPPERS[type(event)]: self.node(event, path)}

    def nothing(self) -> object:
        return {}

    def result(self, operation: Operation, result: Result, path: str) -> object:
        if result is None:
            return self.nothing()
        if operation not in RESULTS and isinstance(result, Event):
            return self.event(result, path)
        return self.node(result, path)

    def lose(self, code: LossCode, path: str, reason: str) -> None:
        self.losses.append(Loss(code, path, reason))
