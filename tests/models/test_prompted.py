import json

import pytest
import torch
from toys import ROWS, save_tiny

import inure
from inure.models.loading import load_prompted

PROMPT = "the story {text} was "


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("causal"), "gpt2")


def test_a_label_scores_the_log_probability_of_its_words(folder):
    words = ["great", "awful", "zq great"]
    victim = load_prompted(folder, None, "cpu", PROMPT, words)
    texts = ["a", "what a {text} \\1 movie it is"]
    found = victim.logits(victim.encode([(text,) for text in texts]))
    tokenizer, model = victim._tokenizer, victim._model
    for text, scores in zip(texts, found, strict=True):
        start = len(tokenizer(f"the story {text} was")["input_ids"])
        for word, score in zip(words, scores, strict=True):
            ids = torch.tensor([tokenizer(f"the story {text} was {word}")["input_ids"]])
            labels = torch.where(torch.arange(ids.shape[1]) < start, -100, ids)
            expected = -model(ids, labels=labels).loss.item() * (ids.shape[1] - start)
            assert score == pytest.approx(expected, rel=1e-4)


def test_a_long_pair_is_cut_and_the_prompt_is_not(folder):
    victim = load_prompted(folder, None, "cpu", "{text} and {text_pair} was", ["great", "awful"])
    (ids,) = victim.encode([("great story " * 500, "awful")])
    assert 50 < len(ids) <= 66
    assert victim._tokenizer.decode(ids).endswith(" and awful was")


def test_the_command_audits_a_language_model(cli, folder, data_file, tmp_path):
    options = ["--prompt", PROMPT, "--label-map", "positive=great,negative=awful", "--json"]
    done = cli(
        "audit", folder, data_file, "--rows=20", "--attack=spacing", "--out", tmp_path, *options
    )
    assert json.loads(done.out)["setup"]["labels"] == {"negative": "awful", "positive": "great"}


def test_bad_prompts_and_models_are_refused(folder, encoder):
    for model, prompt, cause in (
        (folder, "no slot", "must hold {text}"),
        (folder, "{text} {text_pair}", "must hold {text}"),
        (folder, "story " * 80 + "{text}", "no room"),
        (encoder, PROMPT, "causal language model"),
    ):
        with pytest.raises(inure.InputError, match=cause):
            inure.audit(model, ROWS[:10], attacks="spacing", prompt=prompt)
