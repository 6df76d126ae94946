"""The rows of real Chinese spam that the benchmarks and tools share, and how they are split."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
from rapidfuzz.distance import LCSseq
from sklearn.feature_extraction.text import HashingVectorizer

from inure.languages.chinese.script import HAN
from parts.rows import Rows, read_rows

LENGTH, LEAST_SWAPS = 20, 2
_OPT_OUTS = ("退订", "拒收")
_SAME_TEMPLATE = 0.5
"""The cosine of two texts' character bigrams."""


def spam_pairs(data: Path, part: str) -> Rows:
    """`tune` is 70% and `check` the rest. Templates recur, so a message's opening decides."""

    def part_of(row: dict[str, str]) -> str:
        return "check" if zlib.crc32(characters(row["text"])[:4].encode()) % 10 < 3 else "tune"

    return [row for row in read_rows(data / "sms_variants/train.jsonl.gz") if part_of(row) == part]


def characters(text: str) -> str:
    return "".join(HAN.findall(text))


def spam_task(data: Path, trained: int, ham: int) -> dict[str, Rows]:
    """The parts `train`, `tune` and `check`, in which no template comes twice.

    Spam is what its sender disguised. Benign rows are marketing notices from the same collection,
    without which a filter learns only the source, and ham. `train` has `trained` undisguised rows
    of each label. The others have `ham` rows of ham, and each row corrected and as it was sent.
    The shipped ranker has learnt from the pairs of `tune`, so `check` shares no template with any.

    The sources mask digits and letters in their own ways, and their lengths differ. So every row is
    its message's first Chinese characters.
    """
    rng, known = Random(0), spam_pairs(data, "tune")
    rng.shuffle(known)
    seen = new_templates(labelled(known))
    unseen = new_templates(labelled(spam_pairs(data, "check")), known)
    spam, notices = ([row for row in seen if row["label"] == one] for one in ("spam", "benign"))
    others = [
        {"text": row["text"], "adversarial": row["text"], "label": "benign"}
        for row in read_rows(data / "sms_spam/train.jsonl.gz")
        if row["label"] == "ham" and len(opening(row["text"])) == LENGTH
    ]
    others = new_templates(rng.sample(others, len(others)), known + unseen)
    half, sides = trained // 2, ("text", "adversarial")
    parts = {
        "train": (spam[:trained] + notices[:half] + others[:half], sides[:1]),
        "tune": (spam[trained:][:ham] + notices[half:] + others[half:][:ham], sides),
        "check": (unseen + others[half + ham :][:ham], sides),
    }
    return {
        part: [{key: opening(row[key]) for key in keys} | {"label": row["label"]} for row in rows]
        for part, (rows, keys) in parts.items()
    }


def labelled(pairs: Rows) -> Rows:
    """The collection has no labels, so they follow from how a message was written."""
    return [
        pair | {"label": "spam" if is_disguised(pair) else "benign"}
        for pair in pairs
        if len(opening(pair["text"])) == LENGTH and (is_disguised(pair) or is_a_notice(pair))
    ]


def is_a_notice(pair: dict[str, str]) -> bool:
    """It disguises nothing, and after its opening it says how to unsubscribe."""
    written = characters(pair["adversarial"])
    return written == characters(pair["text"]) and any(one in written[LENGTH:] for one in _OPT_OUTS)


def opening(text: str) -> str:
    return characters(text)[:LENGTH]


def is_disguised(pair: dict[str, str]) -> bool:
    clean, written = (opening(pair[key]) for key in ("text", "adversarial"))
    return len(written) == LENGTH and LCSseq.distance(clean, written) >= LEAST_SWAPS


def new_templates(rows: Rows, known: Sequence[dict[str, str]] = ()) -> Rows:
    """The first row of each template that `known` lacks, by the whole text or its opening."""
    bigrams = HashingVectorizer(analyzer="char", ngram_range=(2, 2), binary=True)
    texts = [characters(row["text"]) for row in (*known, *rows)]
    whole, start = (bigrams.transform([text[:end] for text in texts]) for end in (None, LENGTH))
    is_near = (whole @ whole.T).maximum(start @ start.T) >= _SAME_TEMPLATE
    is_taken = np.arange(len(texts)) < len(known)
    for at in range(len(known), len(texts)):
        is_taken[at] = not is_taken[is_near[at].indices].any()
    return [row for row, taken in zip(rows, is_taken[len(known) :], strict=True) if taken]
