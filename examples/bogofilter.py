"""Audit and guard bogofilter (`apt install bogofilter`), with the word list that it has learnt.

python examples/bogofilter.py MAIL OUT

MAIL holds `spam` and `ham` that bogofilter has not learnt from. BOGOFILTER_DIR picks a word list.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import inure

SPAM_CUTOFF = 0.99


def spamicity(messages):
    with TemporaryDirectory() as folder:
        files = [Path(folder, str(number)) for number in range(len(messages))]
        for file, message in zip(files, messages, strict=True):
            file.write_bytes(message.encode())
        names = "".join(f"{file}\n" for file in files)
        done = subprocess.run(
            ["bogofilter", "-TT", "-b"], input=names, text=True, stdout=subprocess.PIPE
        )
    return [{"spam": float(line.split()[-1])} for line in done.stdout.splitlines()]


if __name__ == "__main__":
    mail, out = sys.argv[1:]
    result = inure.guard(spamicity, mail, evade="spam", threshold=SPAM_CUTOFF, out=out)
    print(result)
