import difflib

import pytest
from rapidfuzz.distance import Levenshtein
from toys import CHINESE_ROWS, NEGATIVE, POSITIVE, ROWS, apply_records, count_words, named_scores

import inure
from inure.attacks import ATTACKS, scheduler
from inure.attacks.suites import SUITES, Suite
from inure.languages.english.sense import fitting_words

SEARCHES = [
    name
    for name in ATTACKS.names()
    if name not in ("replay", "generator") and ATTACKS.load(name).task != "replies"
]
ON_WORDS = [name for name in SEARCHES if ATTACKS.load(name).family in ("disguise", "rewording")]
ODD_TEXTS = [
    "great",
    "?!",
    "👨\u200d👩\u200d👧",
    "שלום great",
    "加薇信 great",
    "[MASK] great [SEP]",
]


def needs_exactly(word):
    def model(texts):
        found = [word in (text if isinstance(text, str) else text[1]).split() for text in texts]
        return [{"negative": 0.5, "positive": 2.0 * has} for has in found]

    return model


@pytest.mark.parametrize("name", [name for name in ON_WORDS if name != "hotflip"])
def test_every_attack_fools_a_brittle_model_in_the_right_half(attack, name):
    is_chinese = ATTACKS.load(name).language == "chinese"
    word, segment = ("好", "电影 好 看") if is_chinese else ("great", "the great movie")
    rows = [{"text": "a  story\ttoday", "text_pair": segment, "label": "positive"}]
    (result,) = attack(name, rows, needs_exactly(word))
    assert (result["outcome"], result["predicted"]) == ("broken", "negative")
    assert [edit["original"] for edit in result["edits"]] == [word]
    assert result["adversarial"] == "a  story\ttoday"
    assert result["adversarial_pair"] == apply_records(segment, result["edits"], "text_pair")


@pytest.mark.parametrize("name", SEARCHES)
def test_every_attack_repeats_keeps_its_budget_and_takes_odd_text(
    attack, name, monkeypatch, request
):
    needs_gradients = ATTACKS.load(name).needs_gradients
    model = request.getfixturevalue("classifier") if needs_gradients else named_scores
    rows = (
        ROWS[:10] + CHINESE_ROWS[:6] + [{"text": text, "label": "positive"} for text in ODD_TEXTS]
    )
    results = attack(name, rows, model, max_queries=6)
    assert max(result["queries"] for result in results) <= 6
    assert all(r["outcome"] != "error" for r in results)
    assert all(apply_records(r["text"], r["edits"]) == r["adversarial"] for r in results)
    monkeypatch.setattr(scheduler, "_SEARCHES_AT_ONCE", 1)
    assert attack(name, rows, model, max_queries=6) == results


def test_the_standard_suite_holds_every_search():
    standard, too_slow = SUITES["standard"], ("charmer", "exhaustive")
    held = standard.attacks + standard.for_filters + standard.for_mail
    assert sorted((*held, *too_slow, "encoding")) == SEARCHES


@pytest.mark.parametrize("name", [name for name in ON_WORDS if name != "hotflip"])
def test_every_attack_keeps_to_its_words_and_off_protected_ones(attack, name):
    asked = []

    def spy(texts):
        asked.extend(texts)
        return [
            {"yes": 2.0 + difflib.SequenceMatcher(None, t, text).ratio(), "no": 0} for t in texts
        ]

    def lost_under(protect):
        asked.clear()
        attack(name, [{"text": text, "label": "yes"}], spy, {"protect": protect}, max_queries=60)
        # A lost space is an edit of the word before it.
        pieces = [one.replace("byAcme", "b Acme").split() for one in asked]
        return {word for one in pieces for word in text.split() if word not in one}

    text = "great story 4711 at https://shop.example/deal by Acme 好看 电影"
    lost = lost_under("(?i)acme|电影")
    assert lost.isdisjoint(["4711", "https://shop.example/deal", "Acme", "电影"])
    # It does edit, and it is the pattern that keeps it off a word.
    assert lost and lost.isdisjoint(lost_under("|".join(["Acme", "电影", *lost])))


@pytest.mark.parametrize("name", ["deepwordbug", "beam", "hard-label", "pwws", "pruthi"])
def test_no_example_exceeds_max_words(attack, name):
    rows = [{"text": "great wonderful brilliant story", "label": "positive"}]
    outcomes = [attack(name, rows, settings={"max_words": most})[0] for most in (2, 3)]
    assert [(one["outcome"], len(one["edits"])) for one in outcomes] == [("held", 0), ("broken", 3)]


def test_a_bad_pattern_is_refused(attack):
    with pytest.raises(inure.InputError, match=r"protect.*not a regular expression"):
        attack("deepwordbug", ROWS[:2], settings={"protect": "("})


@pytest.mark.parametrize("name", ["real-word", "pwws", "textfooler", "bae", "bert-attack"])
def test_no_rewording_touches_a_negation(attack, name):
    (result,) = attack(name, [{"text": "never great", "label": "positive"}], needs_exactly("never"))
    assert result["outcome"] == "held"


@pytest.mark.parametrize("name", ["deepwordbug", "pwws", "beam"])
@pytest.mark.parametrize("scale", [1024, 1 / 1024])
def test_the_scale_of_the_logits_changes_nothing(attack, name, scale):
    rows = [{"text": "great lovely story, wonderful music", "label": 1}] * 5
    scaled = attack(name, rows, lambda texts: count_words(texts) * scale)
    assert scaled == attack(name, rows, count_words)
    assert {len(result["edits"]) for result in scaled} == {3}


def test_the_word_that_matters_most_is_edited_first_and_queries_are_counted(attack):
    (result,) = attack("leetspeak", [{"text": "movie story great", "label": "positive"}])
    assert [edit["original"] for edit in result["edits"]] == ["great"]
    # The clean text, three ranking probes, and two or three distinct disguises of one word.
    assert result["queries"] in (6, 7)


def test_queries_are_the_distinct_texts_that_the_model_saw(attack):
    asked = set()

    def spy(texts):
        asked.update(texts)
        return named_scores(texts)

    (result,) = attack("deepwordbug", [{"text": "an awful dull story", "label": "negative"}], spy)
    assert (result["outcome"], result["queries"]) == ("held", len(asked))


def test_edit_budgets_hold(attack):
    rows = [{"text": " ".join(POSITIVE), "label": "positive"}]

    def outcome(**settings):
        return attack("deepwordbug", rows, settings=settings)[0]

    assert outcome(max_word_share=0.75)["outcome"] == outcome(max_distance=3)["outcome"] == "held"
    broken = outcome(max_distance=8)
    assert 4 <= Levenshtein.distance(broken["text"], broken["adversarial"]) <= 8


def test_a_probe_is_never_an_example(attack):
    def ignores_spelling(texts):
        return [{"negative": 0.5, "positive": float(len(text.split()) > 1)} for text in texts]

    (result,) = attack(
        "deepwordbug", [{"text": "great story", "label": "positive"}], ignores_spelling
    )
    assert result["outcome"] == "held"


def test_a_success_that_does_not_repeat_alone_is_not_counted(attack):
    def wrong_only_in_batches(texts):
        return [{"negative": 0.5, "positive": 2.0 * (len(texts) == 1)} for _ in texts]

    (result,) = attack(
        "deepwordbug", [{"text": "great", "label": "positive"}], wrong_only_in_batches
    )
    assert result["outcome"] == "held"


def test_rows_share_batches(attack):
    sizes = []

    def spy(texts):
        sizes.append(len(texts))
        return named_scores(texts)

    attack("deepwordbug", [row for row in ROWS if row["label"] == "negative"], spy)
    assert max(sizes) > 100


def test_replay_scores_the_file_as_it_stands():
    rows = [
        {"text": "a great film", "adversarial": "a gr8 film!", "label": "positive"},
        {"text": "a great film", "adversarial": "a lovely film", "label": "positive"},
    ]
    broken, held = inure.audit(named_scores, rows, attacks="replay").results
    assert (broken["outcome"], broken["adversarial"], held["outcome"]) == (
        "broken",
        "a gr8 film!",
        "held",
    )
    assert [edit["replacement"] for edit in broken["edits"]] == ["gr8", "film!"]
    with pytest.raises(inure.InputError, match="--adversarial"):
        inure.audit(named_scores, ROWS, attacks="replay")


def test_swaps_keep_sentiment_part_of_speech_and_negation():
    assert fitting_words("good", ["bad", "great", "happily", "not", NEGATIVE[0]]) == ["great"]
    assert fitting_words("widest", ["narrowest", "broadest"]) == ["broadest"]
    assert fitting_words("never", ["always", "often"]) == []


@pytest.mark.parametrize(
    ("rows", "english", "chinese"),
    [
        (ROWS[:2], True, False),
        (CHINESE_ROWS[:2], False, True),
        (ROWS[:2] + CHINESE_ROWS[:2], True, True),
    ],
)
def test_a_suite_runs_the_attacks_for_the_languages_of_the_rows(
    monkeypatch, rows, english, chinese
):
    monkeypatch.setitem(SUITES, "mixed", Suite(2, ("deepwordbug", "graph", "argot")))
    ran = inure.audit(named_scores, rows, suite="mixed").summary["attacks"]
    assert ("deepwordbug" in ran, "graph" in ran, "argot" in ran) == (english, chinese, chinese)
