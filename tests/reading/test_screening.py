import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inure.guarding.rereading import guard_readers
from inure.languages.english.dictionary import count_of_pair
from inure.languages.identifying import language_code
from inure.reading.learnt import Learnt
from inure.reading.reader import Effort, Reader
from inure.reading.readers import hidden_words
from inure.reading.restorer import Restorer
from inure.reading.screening import Screen

HIDDEN = hidden_words(["en"])
SCREENED, UNSCREENED = (Reader(["en"], Learnt(), HIDDEN, Effort()) for _ in range(2))
UNSCREENED._screen.may_hide_a_word = UNSCREENED._screen.may_join = lambda text: True
SCREEN = Screen(SCREENED.lattices, frozenset(), Effort().slack)
WORDS = [word for word in SCREENED.lexicon.words[:3000] if len(word) > 3 and word.isalpha()]


def likely(reader, text):
    return [found[:3] for found in reader.candidates(text) if found.probability > 0.6]


@settings(max_examples=150)
@given(st.sampled_from(WORDS), st.integers(1, 20), st.sampled_from(["", " ", ".", "3", "a", "k"]))
def test_the_screen_hides_no_word_that_is_one_edit_away(word, at, put):
    at = at % (len(word) - 1) + 1
    for text in (word[:at] + put + word[at:], word[:at] + put.strip() + word[at + 1 :]):
        assert likely(SCREENED, text) == likely(UNSCREENED, text)


@pytest.mark.parametrize(
    "text", ["Covington", "yogurt,", "Nevada/Utah", "#GoodMorning", "YouTube!"]
)
def test_names_and_punctuated_words_are_spared_the_search(text):
    assert not SCREEN.may_hide_a_word(text)


@pytest.mark.parametrize(
    ("text", "word"),
    [("#YouIdiot", "idiot"), ("https://a.example/x id1ot", "idiot")],
)
def test_a_watched_word_is_found_in_camel_case_and_after_a_link(text, word):
    found = guard_readers(["en"], Learnt(), {word: 2.5}).candidates(text)
    assert word in [one.text.strip().lower() for one in found if one.probability > 0.5]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("a study of pathsloyg in cshol", "a study of pathology in school"),
        ("it rained th rughout the night", "it rained throughout the night"),
        ("a long sci-fi film", "a long sci-fi film"),
        ("di un il famigliafiglio non un", "di un il famiglia figlio non un"),
    ],
)
def test_restoring_at_the_edges_of_the_search(text, meant):
    assert Restorer().restore([(text,)]) == [(meant,)]


def test_letters_that_spell_out_a_word_do_not_count_as_english():
    assert language_code("Ich h a s s e i n d e r Tat alle") == "de"


def test_pairs_have_the_counts_of_the_packages_file():
    assert count_of_pair("abcs", "of") == 10_956_800
    assert count_of_pair("film", "a") == 11_811_840
    assert count_of_pair("film", "ab") == count_of_pair("ilm", "a") == 0
