"""The checks, the speed benchmark and the papers' main tables on a GPU, some minutes at a time.

Repeat the command while it exits with 3. It exits with 1 if a piece failed, and tries that one
again next time. Each piece has its log in --out.
"""

import argparse
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from time import monotonic

from parts.releases import environment_of

HERE = Path(__file__).parent
STUDIES = ("gat-table-1", "gat-table-2", "change-tables-1-3")
ENGLISH_METHODS, CHINESE_METHODS = (
    ("plain", "respell", "freelb", "ungat", "mulgat"),
    ("cvgi", "change"),
)
FAILED, UNFINISHED = 1, 3


def pieces(data: Path, out: Path, device: str, preset: str | None) -> dict[str, list[object]]:
    """Python's arguments for each. All but the short timings resume where they were stopped."""
    shared = ["--data", data, "--device", device]
    found: dict[str, list[object]] = {}
    for method in ENGLISH_METHODS + CHINESE_METHODS:
        own = ["--out", out / f"check-{method}"]
        found[f"check-{method}"] = ["-m", "parts.device_check", method, *shared, *own]
    for method in ENGLISH_METHODS[1:]:
        own = ["--data", data / "en", "--device", device, "--method", method]
        found[f"speed-{method}"] = [HERE / "model_speed.py", "steps", *own]
    for name in STUDIES:
        own = ["--out", out / name, *(["--preset", preset] if preset else [])]
        found[name] = ["-m", "inure", "study", HERE.parent / f"studies/{name}.toml", *shared, *own]
    return found


def run(commands: Mapping[str, list[object]], out: Path, seconds: float) -> int:
    out.mkdir(parents=True, exist_ok=True)
    deadline, status = monotonic() + seconds, 0
    for name, arguments in commands.items():
        done, log = out / f"{name}.done", out / f"{name}.log"
        if done.exists():
            continue
        code = run_until(deadline, [sys.executable, *map(str, arguments)], log)
        if code is None:
            print(f"{name}: out of time. Repeat the command to go on.")
            return UNFINISHED
        print(f"{name}: {'failed' if code else 'done'}, see {log}", flush=True)
        if code:
            status = FAILED
        else:
            done.touch()
    return status


def run_until(deadline: float, command: list[str], log: Path) -> int | None:
    """Its exit status, or None if it had to be stopped."""
    with log.open("ab") as lines:
        try:
            left = max(deadline - monotonic(), 0)
            streams, own = {"stdout": lines, "stderr": lines}, environment_of(None)
            return subprocess.run(command, **streams, env=own, timeout=left).returncode
        except subprocess.TimeoutExpired:
            return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds en/ and zh/")
    parser.add_argument("--out", type=Path, default=Path("runs/gpu"))
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--minutes", type=float, default=9)
    parser.add_argument("--preset", help="of the studies, such as small")
    parser.add_argument("--only", default="", help="the pieces whose names start so")
    arguments = parser.parse_args()
    every = pieces(arguments.data, arguments.out, arguments.device, arguments.preset)
    if not (
        chosen := {name: one for name, one in every.items() if name.startswith(arguments.only)}
    ):
        parser.error(f"the pieces are: {', '.join(every)}")
    sys.exit(run(chosen, arguments.out, 60 * arguments.minutes))


if __name__ == "__main__":
    main()
