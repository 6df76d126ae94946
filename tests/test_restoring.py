import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA
from toys import apply_records, tokenizer_for
from transformers import AutoTokenizer

import inure
from inure.languages.chinese.script import has_chinese
from inure.languages.earlier_restorer import EarlierRestorer
from inure.languages.english.rules.lexicon import Lexicon
from inure.languages.english.rules.restorer import EnglishRestorer
from inure.languages.restorer import Restorer
from inure.models.classifier.normaliser import with_normaliser

RESTORER = EarlierRestorer(EnglishRestorer())
OTHER_SCRIPTS = [
    "Привет, как дела? Это сор, а не роса",
    "Καλημέρα κόσμε, τι κάνεις",
    "می\u200cخواهم بروم",
    "👨\u200d👩\u200d👧 ❤️ ok",
    "加微信",
]


@pytest.mark.parametrize(
    ("disguised", "meant"),
    [
        ("fr33 c@sh n0w", "free cash now"),
        ("FR33 M0NEY", "FREE MONEY"),
        ("cheap v1agra, $ex and sh!t", "cheap viagra, sex and shit"),
        ("𝐯𝐢𝐚𝐠𝐫𝐚 ⓕⓡⓔⓔ ｆｒｅｅ ᴄᴀsʜ", "viagra free free cash"),
        ("Thе bеst рау is frée", "The best pay is free"),
        ("te\u200brri\u00adble", "terrible"),
        ("f r e e money and c.a.s.h", "free money and cash"),
        ("a g o o d one", "a good one"),
        ("a t errible, bor ing film", "a terrible, boring film"),
        ("this moive is terirble", "this movie is terrible"),
        ("Teh wondrefull diretcor's cut", "The wonderful director's cut"),
        ("Claim Your Frree Prize Now", "Claim Your Free Prize Now"),
        ("a gr🔹eat l⭕ve, F🔷REE bo❌", "a great love, FREE box"),
        ("so goooood", "so good"),
        ("tеrirble", "terrible"),
    ],
)
def test_disguises_are_undone(disguised, meant):
    assert RESTORER.restore([(disguised,)]) == [(meant,)]


@pytest.mark.parametrize(
    "text",
    [
        *OTHER_SCRIPTS,
        "We met Zendaya, Siobhan Nguyen, Dr. Okonkwo and Mr Kovel in Ljubljana",
        "3pm $50 1st 80s mp3 b2b h1n1 4k 007 1e5 5+4+5 US$ top5 1 2 3 4",
        "http://exampel.com/fre www.moive.org terirble@mial.com @usre #blesed",
        "café naïve José 5 μm TNFα m²",
        "U.S.A. e.g. plan b, a part in to it, iPhone YouTube NASA",
        "an uncompelling form of colour, don’t you think",
        "Ce film est vraiment très mauvais",
        "Das ist nicht gut, wirklich schlecht",
        "thanks😊 love😍you no❌ in👏to ⭕lol",
        "[UNK] [SEP] <unk>",
    ],
)
def test_honest_text_is_left_alone(text):
    assert RESTORER.edits([(text,)]) == [()]


@given(
    st.text().filter(str.strip) | st.text("abfre13@$!. -'\u200bео", min_size=1).filter(str.strip)
)
def test_edits_account_for_every_change(text):
    assume(not has_chinese(text))
    (line,) = inure.restore([text])
    assert apply_records(text, line["edits"]) == line["restored"]


def test_context_chooses_between_readings():
    assert RESTORER.restore([("a cup of cffe", "an internet cffe")])[0] == (
        "a cup of coffee",
        "an internet cafe",
    )


def test_a_task_teaches_its_words_and_they_survive_saving(tmp_path):
    EarlierRestorer(EnglishRestorer(Lexicon.learn(["we sell moive and zorblax"] * 50))).save(
        tmp_path
    )
    restored = Restorer.load(tmp_path).restore([("moive zorlbax",)])[0]
    assert restored == ("moive zorblax",)


@pytest.mark.parametrize(
    ("doubts_names", "number", "meant"),
    [
        (True, 2, "so wonderful, a Wonderful film by Zendaya and Kovel"),
        (False, 1, "so Pnderful, a Wondrefull film by Zendaya and Kovel"),
    ],
)
def test_a_capital_shields_a_task_word_only_if_names_are_trusted(
    tmp_path, doubts_names, number, meant
):
    EarlierRestorer(
        EnglishRestorer(Lexicon.learn(["a wonderful good film"] * 50), doubts_names)
    ).save(tmp_path)
    text = "so Pnderful, a Wondrefull film by Zendaya and Kovel"
    assert Restorer.load(tmp_path).restore([(text,)]) == [(meant,)]
    assert json.loads((tmp_path / "restorer.json").read_text())["format"] == number


@pytest.mark.parametrize("typed", ["terirble", "gd", "wnderfl", "xqz", "don't"])
def test_the_index_misses_no_near_word(typed):
    lexicon = Lexicon()
    everything = lexicon._index[0]
    assert set(lexicon.within(typed, 2)) == {w for w in everything if OSA.distance(typed, w) <= 2}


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
