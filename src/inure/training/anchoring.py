"""Self-distillation: a text and its attacked copies learn the starting model's clean answer.

Labels would make a fine-tuned model unlearn its doubts along with its weak spots. The answers are
worked out once, so no second model stays in memory.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from inure.models.classifier.model import Classifier
from inure.models.network import Network
from inure.models.replies.model import ReplyModel
from inure.progress import progress
from inure.runtime.stages import as_read

ANCHOR = 1.0
Item = dict[str, Any]


@dataclass(frozen=True)
class Anchor:
    start: Network
    share: float
    """The starting model's part in each target. The label has the rest."""

    def added_to(self, batches: Sequence[Item]) -> list[Item]:
        start, anchored = replace(self.start, noise=None), []
        with progress("Recording the model's answers", len(batches)) as advance:
            for item in batches:
                rows = zip(item["texts"], item["contexts"], strict=True)
                inputs = as_read(start.stages, [texts + context for texts, context in rows])
                if isinstance(start, ReplyModel):
                    anchored.append(item | self._of_replies(start, inputs, item["contexts"]))
                else:
                    assert isinstance(start, Classifier)
                    logits = start.logits(start.encode(inputs))
                    targets = class_targets(logits, np.array(item["labels"]), self.share)
                    anchored.append(item | {"targets": targets})
                advance(1)
        return anchored

    def _of_replies(self, start: ReplyModel, inputs: Sequence[Any], contexts: Any) -> Item:
        """The model's own reply takes the place of the response, and so is the label."""
        replies = start.replies(start.encode(inputs))
        own = [(row[0], reply, *row[2:]) for row, reply in zip(inputs, replies, strict=True)]
        return {
            "contexts": [(reply, *old[1:]) for reply, old in zip(replies, contexts, strict=True)],
            "targets": start.token_targets(start.encode(own), self.share),
        }


def class_targets(logits: np.ndarray, labels: np.ndarray, share: float) -> np.ndarray:
    """Where the model is wrong, the label alone is the target (after Yan et al. 2021)."""
    if labels.ndim == 2:  # Each label of a multi-label head is 1, 0, or -1 where it is unknown.
        own = expit(logits[:, : labels.shape[1]])
        is_right = (own > 0.5) == (labels == 1)
        labels = np.where(labels < 0, own, labels)
    else:
        own = softmax(logits, axis=1)
        is_right = (own.argmax(axis=1) == labels)[:, None]
        labels = np.eye(own.shape[1])[labels]
    return (labels + share * is_right * (own - labels)).astype(np.float32)
