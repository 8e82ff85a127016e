"""Runs programs with an SDK's interpreter, importing the SDK once for all of them.

Reads a folder's path per line, runs its main.py in a fork, and answers with a line of JSON.
"""

import gc
import json
import os
import runpy
import sys
import tempfile
import traceback

import a2a.client
import a2a.server.request_handlers  # noqa: F401
import fastapi  # noqa: F401


def run(folder):
    with tempfile.TemporaryFile("w+") as output:
        if not (child := os.fork()):
            os.dup2(output.fileno(), sys.stdout.fileno())
            os.chdir(folder)
            sys.path[0] = folder
            try:
                runpy.run_path("main.py", run_name="__main__")
            except BaseException:
                traceback.print_exc(file=sys.stdout)
            sys.stdout.flush()
            os._exit(0)
        os.waitpid(child, 0)
        output.seek(0)
        return output.read()


if __name__ == "__main__":
    gc.freeze()
    for line in sys.stdin:
        print(json.dumps(run(line.rstrip("\n"))), flush=True)
