"""The most that inure reads. A file past these is a mistake, or built to exhaust the machine."""

from inure.errors import InputError

LONGEST_TEXT = 10_000_000
LONGEST_ROW = 100_000_000
LONGEST_JSON = 2_000_000_000
"""In characters. A JSON file is parsed whole."""
UNPACKED_FREELY = 256 * 2**20
_MOST_PACKING = 200
"""Text packs by a factor of 3 to 20."""


def too_long(what: str, most: int, remedy: str = "Shorten or drop it.") -> InputError:
    return InputError(f"{what} is longer than the limit of {most:,} characters. {remedy}")


def check_unpacked(source: str, packed: int, unpacked: int) -> None:
    if unpacked > max(UNPACKED_FREELY, _MOST_PACKING * packed):
        raise InputError(
            f"{source} unpacks to over {UNPACKED_FREELY // 2**20} MB, at more than the limit of "
            f"{_MOST_PACKING} times its packed size. If that is meant, save it unpacked as CSV or "
            "JSON Lines."
        )
