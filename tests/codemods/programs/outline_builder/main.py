"""Assemble a report artifact section by section."""

from dataclasses import dataclass, field

from a2a.types import Artifact, DataPart, Part, TextPart
from a2a.utils import new_artifact, new_data_artifact


@dataclass
class Report:
    title: str
    sections: list[TextPart | DataPart] = field(default_factory=list)

    def write(self, text: str) -> None:
        if self.sections and isinstance(self.sections[-1], TextPart):
            self.sections[-1].text += " " + text
        else:
            self.sections.append(TextPart(text=text))

    def table(self, **cells: int) -> None:
        self.sections.append(DataPart(data=cells, metadata={"style": "grid"}))

    def finish(self) -> Artifact:
        return new_artifact(list(map(Part, self.sections)), self.title, "weekly")


report = Report("Sales")
report.write("Up")
report.write("again.")
report.table(north=3, south=4)
report.write("End.")
for artifact in (report.finish(), new_data_artifact("Totals", {"all": 7}, "sums")):
    print(artifact.name, artifact.description)
    for inner in (p.root for p in artifact.parts):
        print(" ", inner.text if inner.kind == "text" else sum(inner.data.values()), inner.metadata)
