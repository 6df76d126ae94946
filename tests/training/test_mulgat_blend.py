import pytest
import torch
import transformers
from inure.models.generators.proposals import proposed_words
from toys import ROWS, save_tiny_writer
from training_tools import batch, build, prepared

import inure
from inure.models.generators import cache
from inure.models.generators.near_words import ProposedWords
from inure.models.generators.rewriter import Rewriter
from inure.models.loading import load_classifier
from inure.training.base import SHIFT
from inure.training.blend import embedding_gradients

SWAPS = {"great": "lovely", "movie": "story", "awful": "boring"}


@pytest.fixture(scope="module")
def swapper(tmp_path_factory):
    pairs = [
        {"text": row["text"], "adversarial": row["text"].replace(word, other)}
        for row in ROWS
        for word, other in SWAPS.items()
        if word in row["text"]
    ]
    start = save_tiny_writer(tmp_path_factory.mktemp("bart"), "bart")
    settings = {"epochs": 40, "batch_size": 32, "learning_rate": 0.01, "checkpoint_steps": 999}
    out = tmp_path_factory.mktemp("swapper")
    return str(inure.generator.train(start, pairs, out=out, settings=settings))


def test_the_first_proposal_is_the_swap_that_the_generator_learnt(swapper):
    rewriter = Rewriter.trained(swapper, torch.device("cpu"))
    proposed = proposed_words(rewriter, ["a great movie", "the acting was awful", "", "?! 42"])
    assert {word: proposed[word][0] for word in SWAPS} == SWAPS
    assert all(word not in others for word, others in proposed.items())
    assert proposed_words(rewriter, ["?! 42"]) == {}


def test_proposals_are_asked_for_once_for_the_same_generator_and_texts(swapper, monkeypatch):
    rewriter, asked = Rewriter.trained(swapper, torch.device("cpu")), []
    monkeypatch.setattr(
        cache, "proposed_words", lambda *given: asked.append(given[1]) or proposed_words(*given)
    )
    first, again, other = (
        cache.cached_proposals(rewriter, [text]) for text in ("so great", "so great", "so awful")
    )
    assert first == again and first["great"] and "great" not in other
    rewriter.low_precision = not rewriter.low_precision
    cache.cached_proposals(rewriter, ["so great"])
    assert asked == [["so great"], ["so awful"], ["so great"]]


def test_proposals_take_the_place_of_synonyms_where_they_keep_the_sense():
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "great", "nice", "fine", "bad"]
    tokenizer = transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)})
    proposed = {"good": ["bad", "unheard", "nice", "great"]}
    near = ProposedWords(tokenizer, torch.eye(len(words)), 4, proposed)
    found = [words[id] for id in near.of([words.index("good")])[0].tolist()]
    assert found[:3] == ["good", "nice", "great"] and "bad" not in found


def test_the_blend_climbs_the_loss_and_the_papers_form_has_none(tmp_path, classifier, swapper):
    def copy_with(**settings):
        victim = load_classifier(classifier, None, "cpu")
        method = build("mulgat", victim, generator=swapper, smoothing=0, **settings)
        ((inputs, labels, _),) = prepared(method, tmp_path).copies(batch())
        return victim, inputs, labels

    victim, inputs, labels = copy_with()
    shift = inputs.pop(SHIFT)
    assert (shift * embedding_gradients(victim, inputs, labels)).sum() > 0
    assert not shift[inputs["input_ids"] < 5].any()
    assert victim.trained_on == ["generator", "synonym"]
    victim, inputs, _ = copy_with(paper=True)
    assert SHIFT not in inputs and victim.trained_on == ["generator"]
