"""Install inure as users do, in new environments, and run the demo outside the checkout.

One environment gets the wheel, and one the last commit through git. Each takes some minutes.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
WAYS = ("wheel", "git")


def check(way: str, scratch: Path) -> None:
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}

    def run(*command: str | Path) -> None:
        subprocess.run(command, cwd=scratch, env=environment, check=True)

    run(sys.executable, "-m", "venv", "venv")
    pip = (scratch / "venv/bin/python", "-m", "pip", "--quiet")
    package = f"git+{ROOT.as_uri()}"
    if way == "wheel":
        run(*pip, "wheel", "--no-deps", ROOT)
        package = str(next(scratch.glob("inure-*.whl")))
    run(*pip, "install", "--constraint", ROOT / "constraints.txt", package)
    run(scratch / "venv/bin/inure", "demo", "--out", "demo")
    run(scratch / "venv/bin/inure", "graph", "show", "薇")
    before, after = (
        json.loads((scratch / "demo/audit" / name / "summary.json").read_bytes())["robust_accuracy"]
        for name in ("before", "after")
    )
    if after <= before or not (scratch / "demo/report.html").exists():
        sys.exit(f"{way}: the demo gained nothing, or wrote no report.")
    print(f"{way}: the demo ran, and robust accuracy rose from {before:.0%} to {after:.0%}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=WAYS)
    only = parser.parse_args().only
    for way in [only] if only else WAYS:
        with TemporaryDirectory() as scratch:
            check(way, Path(scratch))


if __name__ == "__main__":
    main()
