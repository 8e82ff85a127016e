"""Reads and writes files so that nothing changes but what was meant to."""

import codecs
import io
import itertools
import os
import shutil
import tempfile
import tokenize
from pathlib import Path

from a2a_codemods.findings import CodemodError


def read(path: Path) -> tuple[str, str]:
    """A file's text, with its line ends as they are, and its encoding, which covers a BOM."""
    try:
        content = path.read_bytes()
        # What PowerShell's `pip freeze >` writes.
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return content.decode("utf-16"), "utf-16"
        head = b"".join(itertools.islice(io.BytesIO(content), 2))
        encoding, _ = tokenize.detect_encoding(iter(head.splitlines(keepends=True)).__next__)
        return content.decode(encoding), encoding
    except OSError as error:
        raise CodemodError(f"cannot be read: {error.strerror}") from error
    except (SyntaxError, UnicodeDecodeError) as error:
        raise CodemodError(f"cannot be decoded; save it as UTF-8 ({error})") from error


def check_writable(path: Path) -> None:
    if not all(os.access(each, os.W_OK) for each in (path, path.parent) if each.exists()):
        raise CodemodError("is read-only; make it writable and run again")


def write(path: Path, content: bytes) -> None:
    """Replace a file all at once, keeping its mode."""
    if not path.exists():
        path.write_bytes(content)
        return
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as new:
        try:
            new.write(content)
            new.close()
            shutil.copymode(path, new.name)
            os.replace(new.name, path)
        finally:
            Path(new.name).unlink(missing_ok=True)
