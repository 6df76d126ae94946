"""TextAttack's side of against_textattack.py. It runs in TextAttack's own environment."""

import json
import sys
import time
from pathlib import Path

import textattack
import torch
import transformers
from textattack.attack_recipes import DeepWordBugGao2018, PWWSRen2019
from textattack.attack_results import SkippedAttackResult, SuccessfulAttackResult
from textattack.models.wrappers import HuggingFaceModelWrapper

RECIPES = {"deepwordbug": DeepWordBugGao2018, "pwws": PWWSRen2019}


class Tuned(HuggingFaceModelWrapper):
    """Pads to the longest text, where the installed wrapper pads to the model's window."""

    def __call__(self, texts: list[str]) -> torch.Tensor:
        inputs = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        with torch.inference_mode():
            return self.model(**inputs.to(self.model.device)).logits


def main() -> None:
    order = json.loads(Path(sys.argv[1]).read_text())
    model = transformers.AutoModelForSequenceClassification.from_pretrained(order["model"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(order["model"])
    wrapper = Tuned(model, tokenizer)
    attack = RECIPES[order["attack"]].build(wrapper)
    attack.transformation(textattack.shared.AttackedText("loads word lists"))
    textattack.shared.utils.set_seed(order["seed"])
    lines, started = [], time.process_time()
    for text, label in order["rows"]:
        result = attack.attack(text, label)
        lines.append(
            {
                "is_right": not isinstance(result, SkippedAttackResult),
                "is_broken": isinstance(result, SuccessfulAttackResult),
                "queries": result.num_queries,
            }
        )
    found = {"seconds": time.process_time() - started, "rows": lines}
    Path(sys.argv[2]).write_text(json.dumps(found))


if __name__ == "__main__":
    main()
