"""Pack files into an artifact and unpack them into a folder."""

import tempfile
from base64 import b64decode, b64encode
from pathlib import Path

from a2a.types import FilePart, FileWithBytes, FileWithUri, Part, TextPart
from a2a.utils import get_file_parts, new_artifact


def attach(name: str, content: bytes, mime: str | None = None) -> Part:
    encoded = b64encode(content).decode("ascii")
    blob = FileWithBytes(bytes=encoded, name=name, mime_type=mime)
    return Part(root=FilePart(file=blob))


bundle = new_artifact(
    [
        Part(root=TextPart(text="three exports")),
        attach("rows.csv", b"a,b\n1,2\n", "text/csv"),
        attach("code.bin", b"abcd"),
        Part(
            root=FilePart(
                file=FileWithUri(uri="s3://exports/big.parquet", mimeType="application/parquet")
            )
        ),
    ],
    "exports",
    "Monthly figures",
)
print(bundle.name, "-", bundle.description)

with tempfile.TemporaryDirectory() as folder:
    for file in get_file_parts(bundle.parts):
        if isinstance(file, FileWithBytes):
            target = Path(folder, file.name)
            target.write_bytes(b64decode(file.bytes))
            print(target.name, file.mime_type or "unknown type", target.read_bytes())
        else:
            print("remote:", file.uri, "named" if file.name is not None else "unnamed")

first = bundle.parts[1].root.file
print(f"data:{first.mime_type};base64,{first.bytes}")
