"""Virtual environments for the real SDKs, which cannot share one. Built once, then reused."""

import functools
import hashlib
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).parent.parent
CACHE = ROOT / ".cache"

OLD_SDK = "0.3.26"
NEW_SDK = "1.4.1"
STRICT_SDK = "1.0.0"


@functools.cache
def sdk_python(version):
    """The interpreter of an environment that holds this a2a-sdk and, beside it, this project."""
    home = CACHE / f"a2a-sdk-{version}"
    python = home / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    requirement = f"a2a-sdk[http-server,grpc,signing,sqlite]=={version}"
    recipe = f"{sys.version}{requirement}{(ROOT / 'pyproject.toml').read_text()}"
    stamp = home / hashlib.sha256(recipe.encode()).hexdigest()
    CACHE.mkdir(exist_ok=True)
    with FileLock(f"{home}.lock"):
        if not stamp.exists():
            venv.create(home, symlinks=sys.platform != "win32")
            pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet"]
            subprocess.run([*pip, requirement, "--editable", ROOT], check=True)
            stamp.touch()
    return python


if __name__ == "__main__":
    with ThreadPoolExecutor() as builders:
        list(builders.map(sdk_python, (OLD_SDK, NEW_SDK, STRICT_SDK)))
