"""One timed run for audits.py, in a process that holds TextAttack or any release of inure."""

import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Order = dict[str, Any]
Attacked = list[tuple[bool, int]]
"""For each row that was attacked: whether it broke, and the queries that it took."""


def transformer(name: str) -> tuple[Any, Any]:
    import transformers

    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    return model, transformers.AutoTokenizer.from_pretrained(name)


def textattack_run(order: Order) -> Callable[[], Attacked]:
    import textattack
    import torch
    from textattack.attack_recipes import DeepWordBugGao2018, PWWSRen2019
    from textattack.attack_results import SkippedAttackResult, SuccessfulAttackResult

    model, tokenizer = transformer(order["model"])

    class Tuned(textattack.models.wrappers.HuggingFaceModelWrapper):
        """It pads to the longest text, where the installed wrapper pads to the model's window."""

        def __call__(self, texts: list[str]) -> torch.Tensor:
            inputs = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
            with torch.inference_mode():
                return model(**inputs).logits

    recipe = {"deepwordbug": DeepWordBugGao2018, "pwws": PWWSRen2019}[order["recipe"]]
    attack = recipe.build(Tuned(model, tokenizer))
    attack.transformation(textattack.shared.AttackedText("loads word lists"))
    textattack.shared.utils.set_seed(order["seed"])
    classes = model.config.label2id

    def run() -> Attacked:
        found = (attack.attack(row["text"], classes[row["label"].upper()]) for row in order["rows"])
        return [
            (isinstance(result, SuccessfulAttackResult), result.num_queries)
            for result in found
            if not isinstance(result, SkippedAttackResult)
        ]

    return run


def victim_of(order: Order) -> Any:
    if "filter" in order:
        from parts.filters import FILTERS

        return FILTERS[order["filter"]].load(Path(order["folder"]))
    if not order.get("hides_gradients"):
        return transformer(order["model"])
    from inure.models.loading import load_classifier

    own = load_classifier(order["model"], None, None)
    return lambda texts: [
        dict(zip(own.classes, logits, strict=True))
        for logits in own.logits(own.encode([(text,) for text in texts])).tolist()
    ]


def inure_run(order: Order) -> Callable[[], Attacked]:
    import inure

    victim, rows, options = victim_of(order), order["rows"], order.get("options", {})
    inure.audit(victim, [rows[0], rows[-1]], **options | {"max_queries": 3})  # Loads word lists.

    def run() -> Attacked:
        found: dict[int, tuple[bool, int]] = {}
        for line in inure.audit(victim, rows, seed=order["seed"], **options).results:
            if line["right_when_clean"] and line["detail"] != "not_attacked":
                # Every attack counts the clean text, which is scored once.
                is_broken, queries = found.get(line["row"], (False, 1))
                is_broken |= line["outcome"] == "broken"
                found[line["row"]] = is_broken, queries + line["queries"] - 1
        return list(found.values())

    return run


def measured(order: Order) -> dict[str, Any]:
    run = (textattack_run if "recipe" in order else inure_run)(order)
    started, attacked = time.process_time(), run()
    seconds, usage = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF)
    return {"attacked": attacked, "seconds": seconds, "memory": usage.ru_maxrss}


if __name__ == "__main__":
    print("\n" + json.dumps(measured(json.load(sys.stdin))))
