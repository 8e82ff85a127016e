"""Fill the blanks of forms that travel as data parts."""

from dataclasses import asdict, dataclass

from a2a.types import Artifact, DataPart, Part, TextPart
from a2a.utils import get_data_parts


@dataclass
class Claim:
    who: str
    nights: int
    rate: float | None = None


artifact = Artifact(
    artifact_id="forms",
    parts=[
        Part(TextPart(text="claims")),
        Part(DataPart(data=asdict(Claim("Ana", 3)))),
        Part(DataPart(data={})),
    ],
)
for form in get_data_parts(artifact.parts):
    if form and form["rate"] is None:
        form["rate"] = 80.5
for number, part in enumerate(artifact.parts):
    match part.root:
        case TextPart(text=title):
            print(number, title.title())
        case DataPart(data=data) if data:
            claim = Claim(**data)
            print(number, claim, list(range(claim.nights)))
        case DataPart():
            print(number, "blank form")
