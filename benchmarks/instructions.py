"""The rows that are nearest to their targets, in instructions as valgrind counts them."""

import asyncio
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.environments import OLD_SDK, ROOT, sdk_python
from tests.interop.processes import free_port, running
from tests.interop.servers import Server

from . import codemod_speed, published, rig
from .report import row, table

CALLS = 3000
# Under valgrind a call takes 40 times as long. Left as they are, the timers would watch every
# call as a slow one, and write each task to the index in a batch of its own.
AGENT = """
import runpy, sys
if "--middleware" in sys.argv:
    from a2a_shims.listing import index
    from a2a_shims.mounts import asgi
    asgi._SWEEP_SECONDS *= 40
    index._BATCH_SECONDS *= 40
    index._BUSY_BATCH_SECONDS *= 40
runpy.run_module("tests.interop.stock.agent", run_name="__main__")
"""


def main():
    if not shutil.which("valgrind"):
        print("\nCounting instructions needs valgrind.")
        return
    middleware()
    codemod()


def middleware():
    subjects = (("0.3",), ("1.0", "--middleware"), ("0.3", "--middleware"))
    with ThreadPoolExecutor() as pool:
        without, translated, passed = pool.map(lambda subject: per_call(*subject), subjects)
    table("In process, instructions a SendMessage", "Shim", "Without", "With", "More")
    for name, count in (("Middleware, 1.0 caller", translated), ("The same, 0.3 caller", passed)):
        row(name, f"{without / 1e6:.2f} M", f"{count / 1e6:.2f} M", f"{count / without - 1:.1%}")


def codemod(name="strands-agents"):
    tree = published.sdist(name, codemod_speed.PROJECTS[name], published.WORK)
    baseline = whole_process(sys.executable, "-c", codemod_speed.BASELINE, tree)
    ours = whole_process(*codemod_speed.CODEMOD, "--check", tree)
    table("Codemod, instructions", "Input", "Baseline", "Codemod", "Ratio")
    row(name, f"{baseline / 1e9:.1f} G", f"{ours / 1e9:.1f} G", f"{baseline / ours:.2f}x")


def whole_process(*command):
    counting = [
        "valgrind",
        "--tool=cachegrind",
        "--cache-sim=no",
        "--cachegrind-out-file=/dev/null",
    ]
    said = subprocess.run([*counting, *command], capture_output=True, text=True).stderr
    return int(re.search(r"I +refs: +([\d,]+)", said)[1].replace(",", ""))


def per_call(version, *flags):
    port = free_port()
    command = ["valgrind", "--tool=callgrind", "--instr-atstart=no"]
    command += ["--callgrind-out-file=%q{XDG_STATE_HOME}/counts"]
    command += [sdk_python(OLD_SDK), "-c", AGENT, f"--serve=JSONRPC:{port}", *flags]
    with running(command, ports=[port], cwd=ROOT) as child:

        def control(option):
            command = ["callgrind_control", option, str(child.process.pid)]
            subprocess.run(command, check=True, capture_output=True)

        url, call = Server(child, port).url, rig.send(version)
        asyncio.run(rig.latencies(url, call, 200, 8))
        control("--instr=on")
        made = len(asyncio.run(rig.latencies(url, call, CALLS, 8)))
        control("--dump")
        return int(re.search(r"totals: (\d+)", (child.home / "counts.1").read_text())[1]) / made
