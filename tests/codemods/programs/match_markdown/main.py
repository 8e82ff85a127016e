"""Turn an artifact into Markdown."""

import json
from collections import Counter

from a2a.types import Artifact, DataPart, FilePart, FileWithBytes, FileWithUri, Part, TextPart


def markdown(part: Part) -> str:
    match part.root:
        case TextPart(text=text):
            return text
        case DataPart(data={"total": total}):
            return f"**{total}**"
        case DataPart() as block:
            return "`" + json.dumps(block.data, sort_keys=True) + "`"
        case FilePart(file=FileWithUri(uri=uri, name=name)):
            return f"[{name or 'link'}]({uri})"
        case FilePart(file=FileWithBytes() as inline):
            return f"![](data:{inline.mime_type};base64,{inline.bytes})"
    return ""


def main() -> None:
    artifact = Artifact(
        artifact_id="r",
        parts=[
            Part(root=TextPart(text="# Sales")),
            Part(root=DataPart(data={"total": 14})),
            Part(root=DataPart(data={"north": [1, 2], "open": True})),
            Part(root=FilePart(file=FileWithUri(uri="https://x.test/a"))),
            Part(root=FilePart(file=FileWithBytes(bytes="R0lGODlh", mime_type="image/gif"))),
        ],
    )
    print("\n".join(markdown(part) for part in artifact.parts))
    print(sorted(Counter(part.root.kind for part in artifact.parts).items()))


if __name__ == "__main__":
    main()
