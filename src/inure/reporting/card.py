"""The model card of a hardened folder."""

from pathlib import Path

from inure.folders import write_text
from inure.models.classifier.mvp import MvpClassifier
from inure.models.cvgi.model import CvgiClassifier
from inure.models.network import Network
from inure.models.replies.model import ReplyModel
from inure.reporting.comparison import Comparison
from inure.reporting.replies import COLUMNS, ReplyComparison
from inure.reporting.tables import markdown_of
from inure.reporting.verdict import verdict_of
from inure.text.escaping import counted, markdown_table, markdown_text

_NEEDS_INURE = """\
The whole defence needs inure, which undoes disguises before the model reads the text:

```python
import inure
inure.load("path/to/this/folder").predict(["fr33 c@sh"])
```

The folder also loads in plain `transformers`. That keeps the trained weights and the tokenizer's
rules for look-alike, invisible, spaced-out and leetspeak letters, and corrects no typos and no
Chinese. The column `transformers` measures it. `restorer.json` lists words and word pairs of the
training texts.
"""
_NEEDS_POSTFIX = """\
This is a CVGI model. It needs inure, which finds the suspect characters with the language model and
the variation graph in `cvgi/` and shows the model their candidates:

```python
import inure

inure.load("path/to/this/folder").predict(["加薇信"])
```

Plain `transformers` loads the weights and appends nothing. The column `transformers` measures that.
"""
_NEEDS_PROMPTS = """\
This is an MVP model: a masked language model that names the class after a prompt. Load it with
`inure.load("path/to/this/folder")`. Plain `transformers` finds no classifier in it.
"""
_NEEDS_NOISE = """\
AdvFooler's noise needs `inure.load("path/to/this/folder")`. Plain `transformers` loads the weights
and adds none. The column `transformers` measures that.
"""
_RESTORES_TURNS = """\
Undoing disguises in the last turn needs `inure.load("path/to/this/folder")`. Plain `transformers`
loads the weights alone. `restorer.json` lists words and word pairs of the training texts.
"""
_WEIGHTS_ONLY = "The folder loads in plain `transformers`, and needs nothing else.\n"


def write_card(
    comparison: Comparison | ReplyComparison, model: Network, folder: Path, method: str, rows: int
) -> None:
    if isinstance(comparison, Comparison):
        kind, task = "text classifier", "text-classification"
        figures = markdown_of(comparison)
    else:
        kind, task = "reply model", "text-generation"
        table = [["(95% interval)", "run", *COLUMNS]]
        table += [[title, run, *cells] for title, run, cells in comparison.lines()]
        figures = [markdown_table(table)]
    needs = {
        _RESTORES_TURNS if isinstance(model, ReplyModel) else _NEEDS_INURE: model.restorer,
        _NEEDS_POSTFIX: isinstance(model, CvgiClassifier),
        _NEEDS_PROMPTS: isinstance(model, MvpClassifier),
        _NEEDS_NOISE: model.noise,
    }
    sections = [
        f"---\nlibrary_name: transformers\npipeline_tag: {task}\n---",
        f"# A {kind} hardened with inure",
        verdict_of(comparison).markdown(),
        f"Trained with the method `{method}` on {counted(rows, 'row')}; `inure.json` has the "
        f"starting model and the settings. {markdown_text(comparison.findings())}",
        *figures,
        "`report.html` has the examples and any warnings.",
        *([text for text, applies in needs.items() if applies] or [_WEIGHTS_ONLY]),
    ]
    if not comparison.goal:  # Any row may then be an example. Git and the hub follow this file.
        write_text(folder / ".gitignore", "# These quote rows.\nreport.html\nresults.jsonl\n")
    write_text(folder / "README.md", "\n\n".join(sections))
