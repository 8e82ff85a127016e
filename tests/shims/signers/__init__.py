"""The SDKs' own signers and verifiers, each in a process that answers one JSON line with another.

A command is {op: "sign" | "verify", card, key, alg, form}, and its answer {card} or {error}.
"""

import contextlib
import json
from pathlib import Path

from tests.environments import NEW_SDK, OLD_SDK, ROOT, STRICT_SDK, sdk_python
from tests.interop.processes import running
from tests.interop.sdks import JS1, node_home

JS = f"js-{JS1.release}"  # @a2a-js/sdk 0.3 neither signs nor verifies.
SDKS = (OLD_SDK, STRICT_SDK, NEW_SDK, JS)
HERE = Path(__file__).parent


class Rejected(Exception):
    pass


class Signer:
    def __init__(self, child):
        self.child = child

    def sign(self, card, key, form=None):
        """The card as this SDK's server would publish it."""
        return self._ask(op="sign", card=card, key=key.private, alg=key.alg, form=form)

    def verify(self, card, key, form=None):
        """Reads the card as this SDK's client would, and raises Rejected unless it verifies."""
        self._ask(op="verify", card=card, key=key.public, alg=key.alg, form=form)

    def _ask(self, key, **command):
        process = self.child.process
        process.stdin.write(json.dumps({"key": key.read_text(), **command}).encode() + b"\n")
        process.stdin.flush()
        line = process.stdout.readline()
        assert line, self.child.log()
        answer = json.loads(line)
        if "error" in answer:
            raise Rejected(answer["error"])
        return answer["card"]


@contextlib.contextmanager
def start_signer(sdk):
    if sdk == JS:
        command, cwd = ["node", HERE / "sdk.mjs"], node_home(JS1.release)
    else:
        command, cwd = [sdk_python(sdk), HERE / "sdk.py"], ROOT
    with running(command, cwd=cwd, piped=True) as child:
        yield Signer(child)
