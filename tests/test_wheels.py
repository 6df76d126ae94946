"""The two wheels are one package."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
FULL, RUNTIME = (
    tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    for folder in (ROOT, ROOT / "runtime")
)


def requirements(project):
    return {*project["dependencies"]}.union(*project["optional-dependencies"].values())


def test_the_runtime_allows_no_version_that_the_full_wheel_does_not():
    assert requirements(RUNTIME) <= requirements(FULL)


def test_both_declare_the_licences_of_the_bundled_data():
    sources = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("SOURCES.md"))
    named = {one.replace(" ", "-") for one in re.findall(r"CC BY[\w-]* \d\.\d", sources)}
    assert FULL["license"] == RUNTIME["license"]
    assert named | {"Unicode-3.0", "LicenseRef-WordNet"} <= set(FULL["license"].split())
