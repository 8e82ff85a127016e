"""The four stock SDKs, and how to run a program from `stock` on each."""

import functools
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tests.environments import CACHE, NEW_SDK, OLD_SDK, ROOT, sdk_python

from .processes import running

JSONRPC, REST, GRPC = "JSONRPC", "HTTP+JSON", "GRPC"
HTTP_BINDINGS = (JSONRPC, REST)
NODE_FOUND = bool(shutil.which("node") and shutil.which("npm"))

NODE_ENTRY = """\
export * as core from "@a2a-js/sdk";
export * as client from "@a2a-js/sdk/client";
export * as server from "@a2a-js/sdk/server";
export * as handlers from "@a2a-js/sdk/server/express";
export { default as express } from "express";
"""


@functools.cache
def node_home(release):
    """A folder that holds this @a2a-js/sdk. Built once, then reused."""
    home = CACHE / f"a2a-js-{release}"
    home.mkdir(parents=True, exist_ok=True)
    entry = home / "sdk.mjs"
    with FileLock(f"{home}.lock"):
        if not entry.exists() or entry.read_text() != NODE_ENTRY:
            install = ["npm", "install", "--prefix", home, "--ignore-scripts", "--no-audit"]
            subprocess.run([*install, f"@a2a-js/sdk@{release}", "express@5"], check=True)
            entry.write_text(NODE_ENTRY)
    return home


@dataclass(frozen=True)
class Sdk:
    name: str
    release: str
    version: str  # Of the protocol.

    @property
    def is_js(self):
        return self.name.startswith("js")

    @property
    def bindings(self):
        return HTTP_BINDINGS if self.is_js else (*HTTP_BINDINGS, GRPC)

    def run(self, program, *arguments, **options):
        if self.is_js:
            path = Path(__file__).parent / "stock" / f"{program}.mjs"
            return running(["node", path, *arguments], cwd=node_home(self.release), **options)
        command = [sdk_python(self.release), "-m", f"{__package__}.stock.{program}", *arguments]
        return running(command, cwd=ROOT, **options)


PY3 = Sdk("py3", OLD_SDK, "0.3")
PY1 = Sdk("py1", NEW_SDK, "1.0")
JS3 = Sdk("js3", "0.3.14", "0.3")
JS1 = Sdk("js1", "1.3.0", "1.0")
