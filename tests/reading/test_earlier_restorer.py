"""The rules that folders of formats 1 and 2 still restore by."""

import json

import pytest
from rapidfuzz.distance import OSA

from inure.languages.english.rules.lexicon import Lexicon
from inure.languages.english.rules.restorer import EnglishRestorer
from inure.reading.earlier_restorer import EarlierRestorer
from inure.reading.restorer import Restorer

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
