"""What a check found. Its JSON form is the output of --json."""

from typing import Literal

from pydantic import BaseModel

from a2a_translator.vocabulary import Version

Outcome = Literal["works", "fails", "unknown"]
Answers = Literal["yes", "no", "unclear", "locked", "not probed"]


class Dialect(BaseModel):
    version: str
    binding: str
    claimed_at: str | None
    answers: Answers
    answers_at: str | None


class Verdict(BaseModel):
    client: str
    version: Version
    required: bool
    outcome: Outcome
    reason: str
    caveats: list[str]


class Step(BaseModel):
    """Something to do next."""

    advice: str
    command: str | None = None


class Report(BaseModel):
    url: str
    outcome: Outcome
    problem: str | None = None
    """Why no client could be judged."""
    name: str | None = None
    card_url: str | None = None
    dialects: list[Dialect] = []
    clients: list[Verdict] = []
    steps: list[Step] = []

    @property
    def exit_status(self) -> int:
        return {"works": 0, "fails": 1, "unknown": 2}[self.outcome]
