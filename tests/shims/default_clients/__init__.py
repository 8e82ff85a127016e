"""Each SDK's client as its quick start makes it: from a URL, with no say in version or binding.

The programs read one URL a line, send a message there, and print the error, or null, as JSON.
"""

import contextlib
import json
from pathlib import Path

from tests.environments import sdk_python
from tests.interop.processes import running
from tests.interop.sdks import node_home

HERE = Path(__file__).parent


class DefaultClient:
    def __init__(self, child):
        self.child = child

    def send(self, url):
        process = self.child.process
        process.stdin.write(f"{url}\n".encode())
        process.stdin.flush()
        line = process.stdout.readline()
        assert line, self.child.log()
        return json.loads(line)


@contextlib.contextmanager
def start_default_client(sdk):
    if sdk.is_js:
        command, cwd = ["node", HERE / "sdk.mjs"], node_home(sdk.release)
    else:
        command, cwd = [sdk_python(sdk.release), HERE / "sdk.py"], HERE
    with running(command, cwd=cwd, piped=True) as child:
        yield DefaultClient(child)
