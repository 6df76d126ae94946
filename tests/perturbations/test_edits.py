import re
import unicodedata
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA
from toys import apply_records

import inure
from inure.languages.chinese.edits import argot_by_kind
from inure.languages.chinese.graph import load_graph
from inure.languages.english.dictionary import dictionary
from inure.languages.english.words import find_words
from inure.perturbations.edits import EDITS

words = st.text("abcdefghijklmnopqrstuvwxyz", min_size=1, max_size=12)
seeds = st.integers(0, 1000).map(Random)


@pytest.mark.parametrize("name", EDITS)
@settings(max_examples=20)
@given(text=st.text().filter(str.strip))
def test_text_outside_the_edits_is_kept(name, text):
    # So many characters that no kana or hangul in the text make it another language.
    text += " wonderful story " + "精彩的故事" * len(text)
    (line,) = inure.perturb([text], name, rate=1)
    assert line["edits"]
    assert apply_records(text, line["edits"]) == line["adversarial"] != text


@given(words, seeds)
def test_fancy_letters_normalise_back_and_repeats_collapse(word, rng):
    for new in EDITS["fancy"](word.capitalize(), rng):
        assert not any(map(str.isascii, new))
        assert unicodedata.normalize("NFKC", new) == word.capitalize()
    for new in EDITS["repeat"](word, rng):
        assert len(new) > len(word)
        assert re.sub(r"(.)\1+", r"\1", new) == re.sub(r"(.)\1+", r"\1", word)


def test_keyboard_slips_are_all_there_and_keep_both_ends():
    slips = EDITS["keyboard"]("ASKS", Random(0))
    same_length = {"AKSS", *(f"A{key}KS" for key in "WEADZX"), *(f"AS{key}S" for key in "IOJLM")}
    assert {slip for slip in slips if len(slip) == 4} == same_length
    assert {slip for slip in slips if len(slip) == 3} == {"AKS", "ASS"}
    assert {(slip[0], slip[-1]) for slip in slips} == {("A", "S")}
    assert EDITS["keyboard"]("ask", Random(0)) == []


@given(words, seeds)
def test_a_typo_is_one_edit(word, rng):
    assert all(OSA.distance(word, typo) <= 1 for typo in EDITS["typo"](word, rng))


@given(seeds)
def test_a_double_typo_is_two_edits(rng):
    assert [OSA.distance("wonderful", typo) for typo in EDITS["double-typo"]("wonderful", rng)] == [
        2
    ] * 4


@given(words, seeds)
def test_inner_typos_keep_both_ends(word, rng):
    assert all((new[0], new[-1]) == (word[0], word[-1]) for new in EDITS["inner-typo"](word, rng))


@given(words, seeds)
def test_removing_invisible_characters_gives_the_word_back(word, rng):
    assert {new.encode("ascii", "ignore").decode() for new in EDITS["invisible"](word, rng)} == {
        word
    }


def test_real_word_typos_are_words():
    others = EDITS["real-word"]("best", Random(0))
    assert len(others) == 8
    assert all(other in dictionary() and OSA.distance("best", other) == 1 for other in others)


def test_a_synonym_keeps_form_case_and_sentiment():
    def drawn(word):
        return {new for seed in range(60) for new in EDITS["synonym"](word, Random(seed))}

    assert "Movies" in drawn("Films") and "Movie" not in drawn("Films")
    assert "terrible" in drawn("awful") and "amazing" not in drawn("awful")  # WordNet lists both.
    assert drawn("never") == drawn("can") == set()


def test_addresses_handles_and_numbers_are_not_words():
    text = "Mail me@host.org or @bob at www.shop.com/free, it's 4you 'today' 加微信"
    assert [word.text for word in find_words((text,))] == ["Mail", "or", "at", "it's", "today"]


def test_rate_is_a_share_of_the_words_and_seeds_repeat():
    text = "wonderful " * 10
    first, again, other = (next(inure.perturb([text], "typo", seed=seed)) for seed in (1, 1, 2))
    assert len(first["edits"]) == 3
    assert first == again != other


def test_the_halves_of_a_pair_stay_apart():
    (line,) = inure.perturb([("aaaa aaaa", "zzzz zzzz")], "spacing", rate=1)
    assert (set(re.findall(r"[a-z]", line["adversarial"])), len(line["edits"])) == ({"a"}, 4)
    assert apply_records(line["text_pair"], line["edits"], "text_pair") == line["adversarial_pair"]


@given(seed=st.integers(0, 1000))
def test_every_graph_edit_is_an_edge_of_the_graph(seed):
    (line,) = inure.perturb(["请加微信领取彩金，好礼相送"], "graph", rate=1, seed=seed)
    assert len(line["edits"]) >= 5
    for edit in line["edits"]:
        assert edit["original"] in load_graph().candidates(edit["replacement"])


def test_argot_has_its_five_kinds():
    found = argot_by_kind("如果", Random(0), load_graph())
    assert list(found) == ["synonym", "shuffle", "split", "glyph", "pinyin"]
    assert all(found.values())
    assert found["shuffle"] == ["果如"] and "女口果" in found["split"]
    assert "假如" in found["synonym"]
