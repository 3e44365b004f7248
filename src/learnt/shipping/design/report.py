"""What a sync did. It is also `report.json` and the command's JSON."""

from typing import Literal

from msgspec import Struct

from learnt.shipping.design.comparing import Region

Status = Literal["matched", "measured", "round-cap", "no-progress", "cost-cap", "failed", "interrupted"]


class Round(Struct):
    number: int
    mismatch: float | None = None  # None if it was not measured
    kept: bool = False
    reason: str = ""  # why it was taken back
    summary: str = ""
    files: list[str] = []


class Report(Struct):
    status: Status
    initial: float
    mismatch: float
    threshold: float
    regions: list[Region]
    folder: str
    best_round: int = 0
    rounds: list[Round] = []
    files: list[str] = []  # that the kept rounds edited
    dollars: float | None = None
    error: str = ""
