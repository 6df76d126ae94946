"""The property that defines each search."""

import numpy as np
import pytest
import torch
from toys import ROWS, named_scores, save_tiny

import inure
from inure.attacks.recipes.pwws import weighted_order
from inure.languages.english.thesaurus import synonyms
from inure.models.classifier.model import Classifier
from inure.models.helpers.language import MaskedLanguageModel
from inure.models.loading import load_classifier


def row(text, label="positive"):
    return [{"text": text, "label": label}]


def scoring(lead):
    return lambda texts: [{"negative": 0.0, "positive": lead(text)} for text in texts]


def test_pwws_orders_words_by_weight_times_best_swap():
    # Of a margin of 10, the weights are e^0.8 : e^0.1 : e^0 and the swaps gain 0.2, 0.45 and 0.42.
    # Their products are 0.445, 0.497 and 0.42.
    without, swapped = {"a": 2, "b": 9, "c": 10}, {"a": 8, "b": 5.5, "c": 5.8}
    assert weighted_order(without, swapped, 10) == ["b", "a", "c"]


def test_synonyms_come_from_wordnet_or_a_file(attack, tmp_path):
    assert "movie" in synonyms().related("Films")
    assert "movies" in synonyms().inflected("films")
    (tmp_path / "mine.txt").write_text("\ufeffGreat, smashing\r\n\r\n", encoding="utf-8")
    (result,) = attack("pwws", row("a great film"), settings={"synonyms": f"{tmp_path}/mine.txt"})
    assert result["adversarial"] == "a smashing film"
    with pytest.raises(inure.InputError, match="Cannot read the synonyms"):
        attack("pwws", row("great"), settings={"synonyms": f"{tmp_path}/absent.txt"})


def test_bert_attack_shows_its_language_model_no_mask(encoder):
    helper, seen = MaskedLanguageModel(encoder, torch.device("cpu")), []
    helper._model.register_forward_pre_hook(
        lambda _, args, inputs: seen.append(inputs["input_ids"][0].tolist()), with_kwargs=True
    )
    assert len(helper.reread("a ", "great", " story", 5)) == 5
    assert seen == [helper._tokenizer("a great story")["input_ids"]]


def test_a_beam_recovers_from_the_best_first_edit(attack):
    def lead(text):
        edited = frozenset({"alpha", "bravo", "delta"} - set(text.split()))
        leads = {(): 9, ("alpha",): 3, ("bravo",): 6, ("delta",): 7, ("bravo", "delta"): -1}
        return float(leads.get(tuple(sorted(edited)), 2))

    def outcome(name, **settings):
        rows = row("alpha bravo delta")
        return attack(name, rows, scoring(lead), {"max_words": 2} | settings)[0]["outcome"]

    assert outcome("deepwordbug") == outcome("beam", width=1) == "held"
    assert outcome("beam", width=40) == "broken"


def test_pruthi_finds_the_one_slip_that_works_in_the_least_important_word(attack):
    model = scoring(lambda text: -1.0 if "stpry" in text else 1.0 + 4 * ("great" in text))
    assert attack("pruthi", row("great story"), model)[0]["adversarial"] == "great stpry"


def test_hard_label_needs_no_scores_and_keeps_only_the_edits_that_it_needs(attack):
    def labels(texts):
        return [max(scores, key=scores.get) for scores in named_scores(texts)]

    (result,) = attack("hard-label", row("great music, lovely story, a wonderful ending"), labels)
    assert [edit["original"] for edit in result["edits"]] == ["great", "lovely", "wonderful"]


def test_good_words_are_the_ones_that_the_model_takes_for_the_other_class(attack):
    model = scoring(lambda text: 1.5 - len({"school", "water"} & set(text.split())))
    (result,) = attack("good-word", row("win a prize"), model)
    assert sorted(result["adversarial"].split()[3:]) == ["school", "water"]
    assert attack("good-word", row("win a prize"), model, {"max_words": 1})[0]["outcome"] == "held"


@pytest.mark.parametrize(("text", "added"), [("win a prize", "Tuesday"), ("快来领奖", "星期二")])
def test_distractors_stack_and_leave_the_text_whole(attack, text, added):
    (result,) = attack("distract", row(text), scoring(lambda text: 1.5 - text.count(added)))
    assert result["adversarial"].startswith(f"{text} ")
    assert result["adversarial"].count(added) == 2


@pytest.mark.parametrize("name", ["distract", "good-word"])
def test_padding_goes_where_the_model_reads(attack, classifier, name, monkeypatch):
    asked, encode = [], Classifier.encode
    monkeypatch.setattr(
        Classifier, "encode", lambda self, inputs: asked.extend(inputs) or encode(self, inputs)
    )
    text = "a great story " * 200
    attack(name, row(text), classifier, max_queries=40)
    padded = [one for (one,) in asked if len(one) > len(text)]
    assert padded
    assert all(one.endswith(text) for one in padded)


@pytest.mark.parametrize("family", ["bert", "roberta", "gpt2"])
@pytest.mark.parametrize("goal", [(0, None), (0, 2)])
def test_the_gradient_estimate_is_right_for_a_small_step(tmp_path, family, goal):
    folder = save_tiny(tmp_path, family, "AutoModelForSequenceClassification", num_labels=3)
    classifier = load_classifier(folder, None, "cpu")
    classifier.model.double()
    texts = [("a great story",), ("a awful story",)]
    old, new = (encoding.ids for encoding in classifier.encode(texts))
    ((old_id, new_id),) = (pair for pair in zip(old, new, strict=True) if pair[0] != pair[1])
    table = classifier.model.get_input_embeddings().weight.data
    table[new_id] = table[old_id] + 1e-4 * torch.randn(32, generator=torch.manual_seed(0))
    with torch.no_grad():
        z = classifier.model(**classifier.tensors(classifier.encode(texts))).logits.numpy()
    margins = z[:, 0] - z[:, 1:].max(axis=1) if goal[1] is None else z[:, :2].max(axis=1) - z[:, 2]
    estimates = classifier.estimated_changes(texts[0], texts, *goal)
    assert estimates == [0, pytest.approx(margins[1] - margins[0], rel=0.05)]
    assert all(weights.grad is None for weights in classifier.model.parameters())


def test_hotflip_breaks_a_transformer_and_refuses_a_function(attack, classifier):
    results = attack("hotflip", ROWS[:30], classifier)
    broken = [result for result in results if result["outcome"] == "broken"]
    assert len(broken) > 3
    assert {len(result["edits"]) for result in broken} <= {1, 2}
    with pytest.raises(inure.InputError, match="needs the gradients"):
        attack("hotflip", ROWS[:2])


def test_a_gpu_searches_in_half_precision_and_confirms_in_full(attack, classifier, monkeypatch):
    expected = attack("deepwordbug", ROWS[:30], classifier)
    passes, logits = [], Classifier.logits

    def overflowing(self, encodings, low_precision=False):
        passes.append((low_precision, len(encodings)))
        found = logits(self, encodings, low_precision)
        return found * np.inf if low_precision and len(passes) % 3 == 0 else found

    monkeypatch.setattr(Classifier, "on_gpu", True)
    monkeypatch.setattr(Classifier, "logits", overflowing)
    monkeypatch.setattr("inure.attacks.scheduler._SEARCHES_AT_ONCE_ON_GPU", 4)
    found = attack("deepwordbug", ROWS[:30], classifier)
    assert [result["outcome"] for result in found] == [result["outcome"] for result in expected]
    assert any(low_precision for low_precision, _ in passes)
    assert passes.count((False, 1)) >= sum(result["outcome"] == "broken" for result in found) > 5


def test_an_example_that_only_half_precision_finds_does_not_count(attack, classifier, monkeypatch):
    def always_fooled_roughly(self, encodings, low_precision=False):
        return np.tile([1.0, 0] if low_precision else [0, 1.0], (len(encodings), 1))

    monkeypatch.setattr(Classifier, "on_gpu", True)
    monkeypatch.setattr(Classifier, "logits", always_fooled_roughly)
    assert attack("deepwordbug", row("a great story"), classifier)[0]["outcome"] == "held"
