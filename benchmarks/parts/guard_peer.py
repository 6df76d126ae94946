"""Runs under an earlier release of inure: fits its guard, then scores a list of texts a line."""

import json
import sys
from pathlib import Path

import inure
from parts.defences import guarded
from parts.filters import FILTERS, SETS
from parts.rows import read_rows

name, folder, out = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
label, rows = SETS[FILTERS[name].set].label, read_rows(folder / "guard.jsonl")
guard = guarded(FILTERS[name].load(folder), rows, label, out, {})
for line in sys.stdin:
    texts = json.loads(line)
    try:
        found = guard.model(texts).tolist() if texts else []
    except inure.InputError as error:
        print(json.dumps({"error": str(error)}), flush=True)
        continue
    scores = [dict(zip(guard.model.labels, own, strict=True)) for own in found]
    print(json.dumps({"scores": scores, "spent": guard.spent()}), flush=True)
