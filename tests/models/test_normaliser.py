"""The rules that a hardened tokenizer carries."""

import pytest
from toys import tokenizer_for
from transformers import AutoTokenizer

from inure.models.classifier.normaliser import with_normaliser

OTHER_SCRIPTS = [
    "Привет, как дела? Это сор, а не роса",
    "Καλημέρα κόσμε, τι κάνεις",
    "می\u200cخواهم بروم",
    "👨\u200d👩\u200d👧 ❤️ ok",
    "加微信",
]


@pytest.fixture(scope="module", params=["bert", "roberta", "gpt2"])
def tokenizers(request, tmp_path_factory):
    """A model's own tokenizer, and the defended one as plain transformers loads it."""
    own, folder = tokenizer_for(request.param), tmp_path_factory.mktemp("tokenizer")
    with_normaliser(own).save_pretrained(folder)
    return own, AutoTokenizer.from_pretrained(folder)


@pytest.mark.parametrize(
    "disguised",
    [
        "grеаt",
        "𝐠𝐫𝐞𝐚𝐭",
        "gr\u200beat",
        "gr3at",
        "g r e a t",
        "g.r.e.a.t",
        "ցreat",
        "ցгеаτ",
        "ɠreaᴛ",
        "g⒭eat",
        "𝐠rеаt",
    ],
)
def test_the_saved_tokenizer_undoes_simple_disguises(tokenizers, disguised):
    own, defended = tokenizers
    assert defended(f"the {disguised} movie", "so") == own("the great movie", "so")


@pytest.mark.parametrize(
    ("disguised", "meant"),
    [
        ("ѕо ваԁ, the movie", "so bad, the movie"),
        ("а story that laϲks ѕепѕе", "a story that lacks sense"),
    ],
)
def test_the_saved_tokenizer_reads_look_alikes_at_a_texts_ends(tokenizers, disguised, meant):
    own, defended = tokenizers
    assert defended(disguised) == own(meant)


@pytest.mark.parametrize(
    "text",
    [
        *OTHER_SCRIPTS,
        "u r a star, it's a b or 10 mp3",
        "Я купил iPhone на рынке, а не в магазине",
        "Το νέο iPhone και το Android είναι εδώ",
        "a café in Łódź, with α = 0.05",
    ],
)
def test_the_saved_tokenizer_keeps_honest_text(tokenizers, text):
    own, defended = (tokenizer.backend_tokenizer.normalizer for tokenizer in tokenizers)
    assert defended.normalize_str(text) == (own.normalize_str(text) if own else text)


def test_hardening_twice_adds_the_rules_once(tokenizers):
    assert with_normaliser(tokenizers[1]) is tokenizers[1]


def test_an_emoji_does_not_swallow_the_word_that_it_touches(tokenizers):
    own, defended = tokenizers
    assert defended("a great🔹story")["input_ids"] == own("a great 🔹 story")["input_ids"]
    assert defended("5°C")["input_ids"] == own("5°C")["input_ids"]
