"""Install inure as users do, in new environments, and run its main job outside the checkout.

The wheels come from `make dist`, and the git installs from the last commit. inure runs the demo
and exports it. inure-runtime guards, audits, scans and serves.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parent.parent
WAYS = ("runtime-wheel", "runtime-git", "wheel", "git")
SAMPLE = ROOT / "src/inure/data/sample/messages.tsv"
EXPORTED = ROOT / "tests/formats/3/exported"
MOST_MEGABYTES = 400
FILTER = """
def keywords(texts):
    words = {"free", "prize", "cash", "claim", "win", "offer", "loan", "money", "click"}
    counts = (len(words & set(text.lower().split())) for text in texts)
    return [{"ham": 1 / (1 + 2 * count), "spam": 1 - 1 / (1 + 2 * count)} for count in counts]
"""
DISGUISED = "cl@im your fr33 pr1ze"


class Install:
    def __init__(self, way: str, folder: Path) -> None:
        self.way, self.folder, self.inure = way, folder, folder / "venv/bin/inure"
        self.options = {
            "cwd": folder,
            "env": {key: value for key, value in os.environ.items() if key != "PYTHONPATH"},
            "stdout": subprocess.PIPE,
            "text": True,
        }
        is_runtime = way.startswith("runtime")
        package = f"git+{ROOT.as_uri()}" + "#subdirectory=runtime" * is_runtime
        if way.endswith("wheel"):
            package = str(max(ROOT.glob(f"dist/inure{'_runtime' * is_runtime}-*.whl")))
        self.run(sys.executable, "-m", "venv", "venv")
        constraints = ROOT / "constraints.txt"
        self.run(folder / "venv/bin/pip", "install", "-q", "--constraint", constraints, package)

    def run(self, *command: object) -> str:
        return subprocess.run(list(map(str, command)), check=True, **self.options).stdout

    def expect(self, holds: bool, what: str) -> None:
        print(f"{self.way}: {'' if holds else 'FAILED: '}{what}")
        if not holds:
            sys.exit(1)

    def summaries(self, folder: str) -> list[dict]:
        files = (self.folder / folder / "audit" / n / "summary.json" for n in ("before", "after"))
        return [json.loads(file.read_bytes()) for file in files]


def check_full(install: Install) -> None:
    install.run(install.inure, "demo", "--out", "demo")
    install.run(install.inure, "graph", "show", "薇")
    before, after = (one["robust_accuracy"] for one in install.summaries("demo"))
    has_report = (install.folder / "demo/report.html").exists()
    install.expect(after > before and has_report, f"the demo went from {before:.0%} to {after:.0%}")
    install.run(install.inure, "export", "demo", "--out", "exported")


def check_runtime(install: Install) -> None:
    inure, folder = install.inure, install.folder
    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    install.expect(megabytes < MOST_MEGABYTES, f"the environment has {megabytes:.0f} MB")
    (folder / "filter.py").write_text(FILTER)
    (folder / "log.txt").write_text(f"see you at six\n{DISGUISED}\n")
    brief = ["--eval-rows", 40, "--max-queries", 30]
    install.run(inure, "guard", "filter:keywords", SAMPLE, "--evade", "spam", "--out", "g", *brief)
    before, after = (one["robust_accuracy"] for one in install.summaries("g"))
    install.expect(
        after > before, f"a guard raised robust accuracy from {before:.0%} to {after:.0%}"
    )
    found = install.run(inure, "scan", "g", "log.txt", "--model", "filter:keywords")
    install.expect(json.loads(found)["text"] == DISGUISED, "scan found the disguise")
    (folder / "texts.txt").write_text(f"{DISGUISED}\n加薇信\n", encoding="utf-8")
    restored = json.loads(install.run(inure, "restore", "texts.txt").splitlines()[0])["restored"]
    install.expect(restored == "claim your free prize", "restore undid it")
    check_server(install)
    command = [inure, "harden", EXPORTED, SAMPLE, "--out", "hardened"]
    refused = subprocess.run(command, stderr=subprocess.PIPE, **install.options)
    names_it = refused.returncode == 2 and "pip install inure" in refused.stderr
    install.expect(names_it, "harden named the install command")


def check_server(install: Install) -> None:
    expected = json.loads(EXPORTED.with_name("exported-predictions.json").read_bytes())
    command = [install.inure, "serve", EXPORTED, "--port", "0"]
    with subprocess.Popen(command, **install.options) as server:
        try:
            url = f"{server.stdout.readline().split()[-1]}/v1/classify"
            body = json.dumps({"texts": [one["text"] for one in expected]}).encode()
            with build_opener(ProxyHandler({})).open(url, body, 60) as reply:
                labels = [one["label"] for one in json.load(reply)["results"]]
            rows = ({"text": one["text"], "label": one["label"]} for one in expected)
            (install.folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
            for out, model in (("of-url", url), ("of-folder", EXPORTED)):
                brief = ["--max-queries", 10, "--out", out]
                install.run(install.inure, "audit", model, "rows.jsonl", *brief)
        finally:
            server.terminate()
    is_right = labels == [one["label"] for one in expected] and server.returncode == 0
    install.expect(is_right, "an exported guard was served, audited and stopped")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=WAYS)
    only = parser.parse_args().only
    for way in [only] if only else WAYS:
        with TemporaryDirectory() as scratch:
            check = check_runtime if way.startswith("runtime") else check_full
            check(Install(way, Path(scratch)))


if __name__ == "__main__":
    main()
