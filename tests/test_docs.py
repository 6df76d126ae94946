"""The manual names what exists, and its examples run."""

import re
from pathlib import Path

import pytest
import typer

import inure
from inure.attacks import ATTACKS
from inure.cli import app
from inure.studying.file import read_study
from inure.training import METHODS
from inure.training.settings import TrainerSettings

DOCS = Path(__file__).parent.parent / "docs"
README = DOCS.parent / "README.md"


def page(names):
    return "".join((DOCS / f"{name}.md").read_text(encoding="utf-8") for name in names.split())


@pytest.mark.parametrize(
    ("registry", "name", "more"),
    [
        (ATTACKS, "attacks", []),
        (METHODS, "hardening methods chinese", list(TrainerSettings.model_fields)),
    ],
)
def test_every_component_and_setting_is_documented(registry, name, more):
    keys = [
        key for one in registry.names() for key in registry.load(one).settings_class.model_fields
    ]
    assert [word for word in registry.names() + keys + more if f"`{word}`" not in page(name)] == []


def test_the_library_page_lists_every_command_and_public_name():
    commands = [f"`inure {name}" for name in typer.main.get_command(app).commands]
    assert [one for one in commands if one not in page("library")] == []
    names = [*inure.__all__, "list", "TextRestorer"]
    assert [one for one in names if not re.search(rf"(`|inure[. ]){one}\b", page("library"))] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"\(docs/(\w+\.md)", README.read_text("utf-8").partition("## Manual")[2])
    assert sorted(listed) == sorted(path.name for path in DOCS.glob("*.md"))


def test_the_library_example_runs():
    names = {}
    exec(re.search(r"```python\n(.*?)```", page("library"), re.DOTALL)[1], names)
    assert (names["result"].clean_accuracy, names["result"].robust_accuracy) == (1, 0.5)


def test_the_restoring_example_is_what_the_restorer_does():
    text, restored = re.search(r'"text": "(.*?)", "restored": "(.*?)"', page("restoring")).groups()
    assert next(inure.restore([text]))["restored"] == restored


def test_the_table_of_methods_says_which_train_reply_models():
    lines = re.findall(r"^\| (`.*?) \|.* (yes|no) \|$", page("hardening"), re.MULTILINE)
    stated = {name: said for names, said in lines for name in re.findall("`(.*?)`", names)}
    expected = {name: METHODS.load(name).trains_replies for name in METHODS.names()}
    assert {name: said == "yes" for name, said in stated.items()} == expected


def test_every_link_leads_somewhere():
    for source in [*DOCS.glob("*.md"), README]:
        for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", source.read_text("utf-8")):
            target = source.parent / file if file else source
            assert target.exists(), (source.name, file)
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else [""]
            anchors = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            assert anchor in anchors, (source.name, file, anchor)


def test_the_example_study_is_one(tmp_path):
    (tmp_path / "study.toml").write_text(re.search(r"```toml\n(.*?)```", page("studies"), re.S)[1])
    assert len(list(read_study(tmp_path / "study.toml", None).cells({}))) == 12
