"""How often the copies of MulGAT's and UnGAT's generators fool a model, beside random edits."""

import argparse
from pathlib import Path

from parts import mulgat_copies, ungat_samples

from inure.models.generators.edit_model import SHIPPED

VICTIM = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands, add = parser.add_subparsers(required=True), {}
    for name, part in (("mulgat", mulgat_copies), ("ungat", ungat_samples)):
        command = commands.add_parser(name, description=part.__doc__)
        command.set_defaults(run=part.run)
        add[name] = command.add_argument
        add[name]("--data", type=Path, required=True, help="holds sst2/")
    add["mulgat"]("--generator", default=str(SHIPPED.parent), help="default: the shipped one")
    add["mulgat"]("--source", help="a classifier of SST-2 other than --model")
    add["mulgat"]("--model", default=VICTIM)
    add["mulgat"]("--rows", type=int)
    add["mulgat"]("--samples", type=Path, help="a file for each copy and whether it fools")
    add["ungat"]("--out", type=Path, default=Path("runs/ungat"))
    add["ungat"]("--model", default=ENCODER)
    add["ungat"]("--rows", type=int, default=8000)
    add["ungat"]("--eval", type=Path, help="default: SST-2's dev rows")
    add["ungat"]("--set", action="append", default=[], help="as in lookahead=0")
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
