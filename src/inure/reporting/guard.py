"""What a guard did to the clean rows, and the harm that its calibration leaves room for."""

from collections.abc import Iterator

from inure.results.statistics import wilson_interval
from inure.results.summary import Band, GuardFigures


def guard_remarks(guard: GuardFigures) -> Iterator[str]:
    yield (
        f"The guard lost {guard.lost} of the model's {guard.catches:,} catches, and certifies "
        f"{guard.certified:.0%} of them: no text before or after can make those pass."
    )
    if guard.benign_rows:
        low, high = wilson_interval(guard.added_benign, guard.benign_rows)
        yield (
            f"It added a flag to {guard.added_benign} of {guard.benign_rows:,} benign rows "
            f"(95% interval {low:.1%} to {high:.1%})."
        )
    if honest := guard.checks.honest:
        kinds = ", ".join(f"{kind} {own.count}/{own.rows}" for kind, own in honest.items())
        yield f"Flags added on other honest text, which is model-written or generated: {kinds}."
    if bands := [band for band in guard.checks.bands if band.rows]:
        yield f"The calibration's rows bound the added flags at {'; '.join(map(_bound, bands))}."


def _bound(band: Band) -> str:
    length = f"up to {band.most_words} words" if band.most_words else "longer texts"
    return f"{band.bound:.1%} for {length} ({band.rows:,} texts)"
