"""Running a part in a process of its own, with today's inure or an earlier one."""

import os
from pathlib import Path


def environment_of(checkout: Path | None) -> dict[str, str]:
    """In it, `python -m parts.NAME` imports the inure of that checkout."""
    paths = [checkout and checkout / "src", Path(__file__).parents[1], os.getenv("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, paths)))}
