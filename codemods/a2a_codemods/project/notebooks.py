"""Presents a Jupyter notebook's code cells as one module, and puts the module back."""

import json
import re
from typing import Any

from a2a_codemods.findings import CodemodError

# A statement, so that it stays put however the code around it is rewritten.
_CELL_BREAK = "__next_cell__\n"
_HIDDEN = "__ipython__()  # "
_CONTINUED = "# __ipython__ "
_MAGIC = re.compile(r"^([ \t]*)((?:\w+ *= *)?[%!][\w%./](?:.*\\\n)*.*|[\w.]+\?\??)$", re.MULTILINE)
# After these, a cell is still Python.
_PYTHON_MAGICS = ("%%time", "%%capture", "%%prun")


def _cells(notebook: Any) -> list[dict[str, Any]]:
    def is_python(source: str) -> bool:
        magic = re.match(r"(?:\s*#.*\n)*\s*(%%\w+)", source)
        return not magic or magic[1].startswith(_PYTHON_MAGICS)

    code = (cell for cell in notebook["cells"] if cell["cell_type"] == "code")
    return [cell for cell in code if is_python("".join(cell["source"]))]


def to_module(text: str) -> str:
    try:
        sources = ["".join(cell["source"]) for cell in _cells(json.loads(text))]
    except (ValueError, LookupError, TypeError) as error:
        raise CodemodError(f"is not a Jupyter notebook of format 4 ({error})") from error
    return "".join(f"{_MAGIC.sub(_hide, source)}\n{_CELL_BREAK}" for source in sources)


def _hide(magic: re.Match[str]) -> str:
    return magic[1] + _HIDDEN + magic[2].replace("\n", f"\n{_CONTINUED}")


def from_module(text: str, module: str) -> str:
    """The notebook with the module's code in its cells, and all else as it was."""
    notebook = json.loads(text)
    for cell, code in zip(_cells(notebook), module.split(_CELL_BREAK), strict=False):
        source = code.replace(_HIDDEN, "").replace(_CONTINUED, "").removesuffix("\n")
        cell["source"] = source if isinstance(cell["source"], str) else source.splitlines(True)
    indent = re.match(r"\{\r?\n([ \t]+)", text)
    dumped = json.dumps(notebook, indent=indent[1] if indent else None, ensure_ascii=text.isascii())
    return dumped.replace("\n", "\r\n" if "\r\n" in text else "\n") + text[len(text.rstrip()) :]
