"""The model card of a hardened folder."""

from pathlib import Path

from inure.display import counted
from inure.folders import write_text
from inure.reporting.comparison import Comparison
from inure.reporting.terminal import figure_text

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
the variation graph in `cvgi/` and appends their candidates:

```python
import inure

inure.load("path/to/this/folder").predict(["加薇信"])
```

Plain `transformers` loads the weights and appends nothing. The column `transformers` measures that.
"""
_WEIGHTS_ONLY = "The folder loads in plain `transformers`, and needs nothing else.\n"


def write_card(comparison: Comparison, folder: Path, method: str, rows: int) -> None:
    names = list(comparison.runs)
    table = [["accuracy (95% interval)", *names], ["---"] * (len(names) + 1)]
    table += [
        ["+ " * line.is_cumulative + line.title, *map(figure_text, line.figures)]
        for line in comparison.lines
    ]
    after = comparison.runs["after"].summary
    needs = [_NEEDS_INURE] * after["restorer"] + [_NEEDS_POSTFIX] * after["cvgi"]
    sections = [
        "---\nlibrary_name: transformers\npipeline_tag: text-classification\n---",
        "# A text classifier hardened with inure",
        f"Trained with the method `{method}` on {counted(rows, 'row')}; `inure.json` has the "
        f"starting model and the settings. {comparison.verdict()}",
        "\n".join(f"| {' | '.join(cells)} |" for cells in table),
        f"Always giving the commonest label scores {comparison.majority:.1%}. "
        "`report.html` has the examples and any warnings.",
        *(needs or [_WEIGHTS_ONLY]),
    ]
    write_text(folder / "README.md", "\n\n".join(sections))
