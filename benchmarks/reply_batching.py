"""An audit of a reply model, beside scoring the same candidates one at a time.

The audit's time includes making the candidates. The other side only generates each reply with
`transformers` and takes the reference's likelihood; a sample is timed and scaled up.
"""

import argparse
import time
from pathlib import Path
from random import Random

import torch

import inure
from inure import defaults
from inure.models.loading import load_reply_model
from inure.models.replies.model import Encoding, ReplyModel
from inure.models.replies.scores import quality_of
from inure.models.replies.victim import ReplyVictim


@torch.inference_mode()
def score_alone(reply_model: ReplyModel, candidate: Encoding) -> None:
    ids, longest = torch.tensor([candidate.ids]), reply_model.settings.max_reply_tokens
    written = reply_model.model.generate(ids, max_new_tokens=longest, do_sample=False, num_beams=1)
    reply_model.model(input_ids=ids, labels=torch.tensor([candidate.target]))
    quality_of(
        reply_model.tokenizer.decode(written[0], skip_special_tokens=True), candidate.reference
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a fine-tuned sequence-to-sequence model")
    parser.add_argument("--data", type=Path, required=True, help="holds empathetic_dialogues/")
    parser.add_argument("--rows", type=int, default=8)
    parser.add_argument("--max-queries", type=int, default=defaults.MAX_REPLY_QUERIES)
    parser.add_argument("--sample", type=int, default=40)
    arguments = parser.parse_args()
    reply_model = load_reply_model(arguments.model, None, "cpu")
    candidates: list[Encoding] = []
    real, scoring = ReplyVictim.logits, [0.0]

    def recorded(
        victim: ReplyVictim, encodings: list[Encoding], low_precision: bool = False
    ) -> object:
        candidates.extend(encodings)
        started = time.process_time()
        scores = real(victim, encodings, low_precision)
        scoring[0] += time.process_time() - started
        return scores

    def audit(rows: int, max_queries: int) -> None:
        data = arguments.data / "empathetic_dialogues/dev.jsonl.gz"
        inure.audit(
            inure.load(reply_model), data, attacks="dgslow", rows=rows, max_queries=max_queries
        )

    audit(1, 3)  # Loads the helper models.
    ReplyVictim.logits, started = recorded, time.process_time()
    audit(arguments.rows, arguments.max_queries)
    ours, distinct = time.process_time() - started, list(dict.fromkeys(candidates))
    sample, started = Random(0).sample(distinct, arguments.sample), time.process_time()
    for candidate in sample:
        score_alone(reply_model, candidate)
    alone = (time.process_time() - started) * len(distinct) / len(sample)
    print(
        f"{len(distinct)} candidates. The audit: {ours:.0f} s, {scoring[0]:.0f} s of it scoring. "
        f"One at a time: {alone:.0f} s, {alone / ours:.1f} times the audit."
    )


if __name__ == "__main__":
    main()
