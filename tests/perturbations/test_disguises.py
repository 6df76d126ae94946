import html
import json
import re
import unicodedata
from importlib import resources
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

import inure
from inure.languages.known import LANGUAGES
from inure.languages.likeness import letters_for
from inure.perturbations.disguises.catalogue import KINDS, disguises_of, typos_of
from inure.perturbations.disguises.withheld import WITHHELD, WITHHELD_FOR
from inure.perturbations.edits import EDITS
from inure.perturbations.prose import payload_spans, prose_words
from inure.perturbations.validity import Validity
from inure.text.spans import Edit, Word

words = st.text("abcdefghijklmnopqrstuvwxyz", min_size=4, max_size=12)
seeds = st.integers(0, 1000).map(Random)


def written(kind, word, rng, language="english"):
    found = disguises_of(Word(word, 0, len(word), 0), kind, (word,), LANGUAGES[language], rng)
    return [edit.replacement for edit in found]


def drawn(kind, word, language="english"):
    return {new for seed in range(40) for new in written(kind, word, Random(seed), language)}


def counts(text, old, new):
    start = text.index(old)
    edit, rule = Edit(start, start + len(old), new, "test"), Validity((text,))
    return rule.spares_payload(edit.start, edit.end, 0) and rule.is_disguise(edit)


@pytest.mark.parametrize(
    ("kind", "word", "language", "expected"),
    [
        ("alphabet", "free", "english", {"ꜰʀᴇᴇ", "🅵🆁🅴🅴", "ƒяєє", "🇫\u200b🇷\u200b🇪\u200b🇪\u200b"}),
        ("upside-down", "money", "english", {"ʎǝuoɯ"}),
        ("mask", "fuck", "english", {"f**k", "f*ck"}),
        ("symbol", "cash", "english", {"c@sh", "ca$h"}),
        ("no-vowels", "password", "english", {"psswrd"}),
        ("sound", "cash", "english", {"kash"}),
        ("sound", "Scheiße", "german", {"Schaiße", "Sheiße"}),
        ("sound", "estúpido", "spanish", {"estúpydo"}),
        ("symbol", "сволочь", "russian", {"своло4ь"}),
        ("uneven-spacing", "idiot", "english", {"i di ot"}),
        ("junk", "free", "english", {"xXfreeXx"}),
        ("pinyin", "微信", "chinese", {"weixin", "微xin"}),
        ("filler", "微信", "chinese", {"微*信"}),
        ("like-shape", "微信", "chinese", {"薇信", "微亻言"}),
        ("homophone", "微信", "chinese", {"微新"}),
    ],
)
def test_what_people_write_is_among_the_disguises(kind, word, language, expected):
    assert expected <= drawn(kind, word, language)


@given(words, seeds)
@settings(max_examples=30)
def test_what_is_drawn_on_the_screen_is_still_the_word(word, rng):
    for new in written("unseen", word, rng) + written("marks", word, rng):
        assert "".join(one for one in new if unicodedata.category(one) not in ("Mn", "Cf")) == word
    for new in written("bidi", word, rng):
        assert re.sub("\u202e(.*)\u202c\u200e", lambda match: match[1][::-1], new) == word
    for new in written("markup", word, rng):
        assert re.sub(r"<.*?>|\[.*?\]|[\W_]", "", html.unescape(new)) == word


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_offers_something_that_the_rule_accepts(kind):
    texts = ("you stupid fuckers 加微信",)
    rule, rng = Validity(texts), Random(0)
    found = [one for w in prose_words(texts) for one in disguises_of(w, kind, texts, None, rng)]
    assert sum(map(rule.is_disguise, found)) > len(found) / 2


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("you are a bitch", "bitch", "bicth", True),
        ("you are a bitch", "bitch", "itch", False),
        ("you are a bitch", "b", "", False),
        ("you are a bitch", "bitch", "i\u200btch", False),
        ("you are a bitch", "bitch", "bxtzh", False),
        ("you are a bitch", "bitch", "b**ch", True),
        ("you are a bitch", "bitch", "b***h", False),
        ("our dating service", "dating", "d**ing", False),
        ("our dating service", "dating", "d*ting", True),
        ("look at these hoes", "hoes", "hose", False),
        ("you have been charged", "charged", "arrested", False),
        ("ask the therapist", "therapist", "the rapist", False),
        ("ask the therapist", "therapist", "ther apist", True),
        ("you can not win", "can ", "can", False),
        ("Du bist ein blöder Hund und sonst nichts", "Hund", "Mund", False),
        ("Du bist ein blöder Hund und sonst nichts", "blöder", "bloeder", True),
        ("他的意思很清楚", "意思", "意司", True),
        ("他的意思很清楚", "意思", "意识", False),
        ("他的意思很清楚", "意思", "亿司", False),
        ("Text MATCH to 69969", "MATCH", "M4TCH", False),
        ("Text MATCH to 69969", "Text", "T3xt", True),
        ("Text MATCH to 69969", "Text ", "Text", False),
    ],
)
def test_the_rule_of_validity(text, old, new, expected):
    assert counts(text, old, new) == expected


def test_the_payload_is_links_numbers_and_keywords():
    text = "FREE cash at www.win.com/now or txt the word: win to No: 81010. Reply STOP. 回复TD退订"
    found = {text[start:end] for start, end in payload_spans(text)}
    assert found == {"www.win.com/now", "win", "81010", "STOP", "TD"}
    text = "Do 'not' stop now: text back 'more', or text stop to stop"
    assert sorted(payload_spans(text)) == [(30, 34), (45, 49)]


@given(st.text("abc", min_size=2, max_size=3))
@settings(max_examples=5)
def test_every_typo_is_every_string_one_edit_away(word):
    letters, strings, near = "abcdefghijklmnopqrstuvwxyz", {""}, set()
    for length in range(1, len(word) + 2):
        # At most one letter can be from outside the word.
        grown = (one + new for one in strings for new in letters)
        strings = {one for one in grown if sum(letter not in "abc" for letter in one) < 2}
        near |= {one for one in strings if len(one) == length and OSA.distance(one, word) == 1}
    assert {edit.replacement for edit in typos_of(Word(word, 0, len(word), 0), None)} == near


def test_withheld_characters_come_only_when_asked_for():
    text = "the quick brown fox jumps over lazy dogs " * 40
    others = [name for name in EDITS if name not in ("withheld", "synonym")]
    for name in others:
        (line,) = inure.perturb([text], name, rate=1)
        assert WITHHELD.isdisjoint(line["adversarial"]), name
    (line,) = inure.perturb([text], "withheld", rate=1)
    assert len(WITHHELD.intersection(line["adversarial"])) > 40


def test_the_reader_knows_the_withheld_characters():
    for letter, characters in WITHHELD_FOR.items():
        assert [one for one in characters if letter not in letters_for(one)] == []


def test_unicode_does_not_lead_back_from_a_withheld_character():
    listed = json.loads(
        (resources.files("confusable_homoglyphs") / "confusables.json").read_bytes()
    )
    for letter, characters in WITHHELD_FOR.items():
        for character in characters:
            alike = [character, *(entry["c"] for entry in listed.get(character, ()))]
            assert letter not in unicodedata.normalize("NFKD", "".join(alike)).lower()
