import json
import math
import re
from pathlib import Path
from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toys import ATTACK_PAIRS, read_lines, write_rows
from training_tools import batch, build, prepared

import inure
from inure.languages.english.synonyms import synonyms_of
from inure.languages.known import LANGUAGES
from inure.models.generators.edit_model import EditModel
from inure.models.generators.saliency import Saliency
from inure.models.loading import load_classifier
from inure.text.spans import edit_texts
from inure.training.base import SHIFT, Batch
from inure.training.blend import embedding_gradients
from inure.training.methods.mulgat import carried_over

SHIPPED = EditModel.read()
PAIRS = [
    ("a good film.", "a g0od movie."),
    ("a good film.", "a g0od movie."),
    ("so wonderful", "so wnoderful"),
    ("a good film", "a bad firm"),  # An opposite, and a typo that spells a word.
    ("a film", "a film and so on"),
    ("a film", "Hello. a film"),
    ("加微信", "加薇信"),
]


def test_it_counts_each_kind_of_edit_and_none_that_may_change_the_label():
    assert EditModel.learn(PAIRS).model_dump() == {
        "pairs": 6,
        "kinds": {"typo": 3, "swap": 1},
        "typos": {"o": {"0": 1}, "on": {"no": 1}, "微": {"薇": 1}},
        "swaps": {"film": {"movie": 1}},
        "distractors": {" and so on": 1, "Hello. ": 1},
    }
    with pytest.raises(inure.InputError, match="No pair is left"):
        EditModel.learn([("a good film", "a bad film")])


def test_what_it_learnt_carries_over_to_other_words():
    model = EditModel.learn([("a good film", "a g0od film"), ("a film", "a film and so on")])
    texts = ("not the story", "no")
    copies = {edit_texts(texts, model.edits(texts, Random(seed))) for seed in range(40)}
    assert copies == {
        ("not the st0ry", "no"),
        ("not the st0ry and so on", "no"),
        ("not the st0ry", "no and so on"),
    }


@given(
    st.lists(
        st.sampled_from(["never", "the", "Lovely", "film,", "微信", "ab@cde.org", "wo", "é", ""])
    ),
    st.floats(0.01, 1),
    st.randoms(use_true_random=True),
)
def test_the_shipped_model_keeps_to_its_rate_and_to_content_words(words, rate, rng):
    text = " ".join(words)
    edits = [edit for edit in SHIPPED.edits((text,), rng, rate) if edit.kind != "distractor"]
    assert len(edits) <= math.ceil(rate * len(words))
    assert {text[edit.start : edit.end] for edit in edits} <= {"Lovely", "film", "微信", "é"}
    assert edits or not {"Lovely", "微信"} & set(words)


def test_no_swap_brings_in_a_word_that_filters_flag():
    swapper = SHIPPED.model_copy(update={"kinds": {"swap": 1}, "distractors": {}})
    copies = (swapper.edits(("black",), Random(seed)) for seed in range(200))
    written = {edit.replacement for edits in copies for edit in edits}
    assert "negro" in synonyms_of("black") and written and "negro" not in written


def test_the_shipped_model_holds_no_text_of_the_sets_that_it_learnt_from():
    assert all(set(others) <= set(synonyms_of(word)) for word, others in SHIPPED.swaps.items())
    assert max(len(part) for old, new in SHIPPED.typos.items() for part in (old, *new)) <= 3
    own = [re.escape(text) for language in LANGUAGES.values() for text in language.empty_sentences]
    piece = "|".join([*own, r"https://example\.com/\w{6}", r"@\w{6}", " "])
    assert all(re.fullmatch(f"(?:{piece})+", added) for added in SHIPPED.distractors)


def test_the_gradient_chooses_the_place_and_the_edit(classifier):
    victim, texts = load_classifier(classifier, None, "cpu"), ("the story was great", "a movie")
    ids = list(victim.encode([texts])[0].ids)
    lovely, boring = victim.token_vectors()[
        victim.tokenizer.convert_tokens_to_ids(["lovely", "boring"])
    ]
    sizes = {"the": 1e4, "story": 1e-2, "great": 1e2, "movie": 1.0}
    tokens = victim.tokenizer.convert_ids_to_tokens(ids)
    gradients = torch.stack([sizes.get(token, 0) * (boring - lovely) for token in tokens])
    saliency = Saliency(victim, texts, ids, gradients)
    places = saliency.places(Random(0))
    assert [(word.text, word.segment) for word in places] == [
        ("great", 0),
        ("movie", 1),
        ("story", 0),
    ]
    assert saliency.worst(places[0], ["lovely", "boring"]) == "boring"
    unread = Saliency(victim, texts, ids[:3], gradients[:3])
    assert [word.text for word in unread.words] == ["the", "story"]


def test_a_shift_follows_the_tokens_that_stay():
    shift = torch.tensor([[[1.0], [2], [3], [4]]])
    moved = carried_over(shift, torch.tensor([[7, 8, 9, 5]]), torch.tensor([[7, 1, 2, 9, 5]]))
    assert moved.flatten().tolist() == [1, 0, 0, 3, 4]


def test_mulgat_edits_by_default_and_its_control_only_blends(tmp_path, classifier):
    def copy_with(**settings):
        victim = load_classifier(classifier, None, "cpu")
        method = prepared(build("mulgat", victim, smoothing=0, **settings), tmp_path)
        ((inputs, labels, *_),) = method.copies(batch())
        return victim, inputs, labels, method.clean(batch())["input_ids"]

    victim, inputs, labels, clean = copy_with(samples=0)
    shift = inputs.pop(SHIFT)
    assert torch.equal(inputs["input_ids"], clean) and victim.trained_on == ["synonym"]
    assert (shift * embedding_gradients(victim, inputs, labels)).sum() > 0
    assert not shift[clean < 5].any()
    victim, guided, *_ = copy_with(blend=0)
    assert "typo" in victim.trained_on
    _, unguided, *_ = copy_with(paper=True)
    assert SHIFT not in unguided
    assert victim.loss(guided, labels) > victim.loss(unguided, labels) > victim.loss(inputs, labels)


def test_a_batch_gets_distractors_in_all_rows_or_none(tmp_path, classifier):
    EditModel.learn([("a film", "a flim"), ("a", "a story")]).write(tmp_path / "edits.json")
    victim = load_classifier(classifier, None, "cpu")
    method, counts = build("mulgat", victim, generator=str(tmp_path), paper=True), set()
    for seed in range(8):
        rows = Batch([("the",)] * 6, torch.ones(6, dtype=int), Random(seed))
        texts = victim.tokenizer.batch_decode(method.copies(rows)[0].inputs["input_ids"])
        counts.add(sum("story" in text for text in texts))
    assert counts == {0, 6}


def test_a_users_edit_model_is_trained_sampled_and_checked(cli, tmp_path, data_file):
    swap = {"text": "a film", "adversarial": "a movie"}
    pairs, out = write_rows(tmp_path / "pairs.jsonl", [swap, *ATTACK_PAIRS]), tmp_path / "out"
    assert cli("generator", "train", pairs, "--set", "level=character", "--out", out).status == 0
    stored = json.loads((out / "edits.json").read_text())
    assert stored["typos"] and not stored["swaps"]
    lines = read_lines(cli("perturb", data_file, "--generator", out, "--rows", 20).out)
    assert {len(line["text"]) - len(line["adversarial"]) for line in lines} - {0} == {1}
    for change, cause in [({"format": 2}, "Upgrade"), ({"kinds": {"typo": 0}}, "at kinds.typo")]:
        (out / "edits.json").write_text(json.dumps(stored | change))
        result = cli("perturb", data_file, "--generator", out)
        assert result.status == 2 and cause in result.err


def test_an_edit_model_of_format_1_opens():
    folder = Path(__file__).parents[1] / "formats/5/edit-model"
    assert next(inure.perturb(["the story"], generator=folder))["adversarial"] == "the st0ry"
