"""How many rows survive an attacker who sees only verdicts, and gives up after so many tries."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from inure.results.lines import LabelLine, standing_rows, undecided_rows
from inure.results.statistics import wilson_interval
from inure.results.summary import Survivors

ATTACKER, WORST_CASE = "trial-and-error", "worst_case"
_TRIES = (1, 10, 50)


def surviving_tries(
    lines: Sequence[LabelLine], setup: Mapping[str, Any], attacks: Collection[str]
) -> dict[str, Survivors] | None:
    """The keys are the numbers of tries that the run reached, and last comes all of `attacks`."""
    own = [line for line in lines if line.attack == ATTACKER and line.was_attacked]
    if ATTACKER not in attacks or not own or any(line.broken_by for line in own):
        return None
    most = min(setup["attacks"][ATTACKER]["tries"], setup["max_queries"] - 1)
    counts = {
        str(tries): sum(_survives(line, tries) for line in own)
        for tries in sorted({*_TRIES, most})
        if 0 < tries <= most
    }
    standing = standing_rows(lines, attacks) - undecided_rows(lines, attacks)
    counts[WORST_CASE] = sum(line.row in standing for line in own)
    return {
        key: Survivors(count=count, rows=len(own), interval=wilson_interval(count, len(own)))
        for key, count in counts.items()
    }


def _survives(line: LabelLine, tries: int) -> bool:
    """A line that was lost ends with the try that lost it."""
    if line.is_untried:
        return False
    return line.outcome == "held" or (line.candidates or 0) > tries
