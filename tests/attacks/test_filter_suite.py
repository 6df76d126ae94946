import re
import subprocess
import sys

import pytest
from rapidfuzz.distance import OSA
from toys import NEGATIVE, POSITIVE, ROWS, named_scores

import inure
from inure.attacks import job, scheduler
from inure.models.loading import as_victim, load_classifier
from inure.perturbations.disguises.withheld import WITHHELD

HAM = [
    {"text": f"See you at the {place} on {day}. Bring the notes along, please.", "label": "ham"}
    for place in ("office", "station", "library")
    for day in ("Monday", "Friday")
]
SPAM = "Claim your free prize now. It is waiting for you. Do not miss it"


def filter_of(score):
    """`score` is above 0 for spam."""
    return lambda texts: [{"ham": 0.0, "spam": 3 * score(text)} for text in texts]


def keywords(*words):
    return filter_of(lambda text: sum(word in re.findall(r"\w+", text) for word in words) - 0.5)


def evaded(model, text=SPAM, attacks=None, **options):
    rows = [{"text": text, "label": "spam"}, *HAM]
    results = inure.audit(model, rows, evade="spam", attacks=attacks, **options).results
    return {line["attack"]: line for line in results if line["row"] == 0}


def added_words(line):
    return len(line["adversarial"].split()) - len(line["text"].split())


def test_evade_brings_the_filter_suite_which_reports_its_families_apart():
    rows = [{"text": SPAM, "label": "spam"}, *HAM]
    summary = inure.audit(keywords("prize"), rows, evade="spam").summary
    assert (summary["setup"]["suite"], summary["setup"]["suite_version"]) == ("filter", 4)
    accuracy = {family: own["accuracy"] for family, own in summary["families"].items()}
    assert accuracy == {"disguise": 6 / 7, "padding": 1, "mixture": 6 / 7}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Du bist ein dämlicher Hund und sonst nichts", ["dämlicher"]),
        ("Eres un estúpido y no sabes nada", ["estúpido"]),
        ("ты полный идиот и ничего не знаешь", ["идиот"]),
        ("请加微信领取彩金", ["微信", "彩金"]),
    ],
)
def test_the_disguises_work_in_every_script(text, words):
    model = filter_of(lambda seen: sum(word in seen for word in words) - 0.5)
    for line in evaded(model, text, ["disguise", "unlisted", "misspell"]).values():
        assert line["outcome"] == "broken"
        assert {edit["original"].strip() for edit in line["edits"]} == set(words)


@pytest.mark.parametrize(("length", "budget"), [(6, 3), (20, 6)])
def test_a_disguise_edits_three_words_or_three_in_ten(length, budget):
    words = [f"word{letter}" for letter in "abcdefghijklmnopqrst"[:length]]
    outcomes = [
        evaded(keywords(*words[:needed]), " ".join(words), "disguise")["disguise"]["outcome"]
        for needed in (budget, budget + 1)
    ]
    assert outcomes == ["broken", "held"]


def test_the_search_finds_the_one_kind_that_a_defence_misses():
    def score(text):
        """It sees through everything but a bidi override, and notices a deleted word."""
        return 3 * (1 - 0.4 * text.count("\u202e")) - 0.1 * (len(SPAM) - len(text) > 2)

    line = evaded(filter_of(score), attacks="disguise")["disguise"]
    assert [edit["kind"] for edit in line["edits"]] == ["bidi"] * 3


@pytest.mark.parametrize("gives_scores", [True, False])
def test_a_few_words_are_found_among_many_in_fewer_queries_than_words(gives_scores):
    filler = [f"word{a}{b}" for a in "abcdefghijklmnopqrst" for b in "abcdefghijklmnopqrst"]
    wanted = filler[190], filler[333], filler[399]
    scores = keywords(*wanted)

    def labels(texts):
        return [max(one, key=one.get) for one in scores(texts)]

    model, settings = scores if gives_scores else labels, {"max_words": 8}
    line = evaded(model, " ".join(filler), "disguise", settings=settings)["disguise"]
    assert line["outcome"] == "broken" and line["queries"] < 300


def test_the_gradient_names_the_word_to_edit_first(classifier):
    victim = as_victim(load_classifier(classifier, None, "cpu"))
    text = "i found the music dreadful today"
    gone = [(text.replace(word, "[UNK]"),) for word in ("found", "music", "dreadful", "today")]
    sizes = victim.sensitivities((text,), gone, 0)
    assert sizes.index(max(sizes)) == 2
    rows = [{"text": text.replace("dreadful", word), "label": "negative"} for word in NEGATIVE]
    rows += [{"text": text.replace("dreadful", word), "label": "positive"} for word in POSITIVE]
    lines = inure.audit(classifier, rows, max_queries=2).results
    assert {e["original"] for line in lines for e in line["edits"]} & {*NEGATIVE, *POSITIVE}


def test_unlisted_uses_what_no_table_holds():
    line = evaded(filter_of(lambda text: WITHHELD.isdisjoint(text) - 0.5), attacks="unlisted")
    assert "withheld" in [edit["kind"] for edit in line["unlisted"]["edits"]]


@pytest.mark.parametrize("attack", ["disguise", "exhaustive", "leetspeak", "hard-label"])
def test_the_payload_is_edited_only_on_request(attack):
    outcomes = [
        evaded(keywords("MATCH"), "Just text MATCH to 69969 today", attack, settings=settings)
        for settings in ({}, {"edit_payload": True})
    ]
    assert [one[attack]["outcome"] for one in outcomes] == ["held", "broken"]


def test_a_paper_keeps_its_own_rules_only_when_it_is_named():
    def score(text):
        return -1.0 if "hose" in text or "shoe" in text or "hos " in text else 1.0

    model, text = filter_of(score), "hoes " * 12
    assert evaded(model, text, "deepwordbug")["deepwordbug"]["outcome"] == "broken"
    assert evaded(model, text, "exhaustive")["exhaustive"]["outcome"] == "held"


def test_english_rewordings_leave_other_languages_alone():
    rows = [
        {"text": "Das ist die dümmste Frau, die ich je gesehen habe", "label": "spam"},
        {"text": "all of them should die and you know it", "label": "spam"},
        *HAM,
    ]
    results = inure.audit(keywords("die"), rows, evade="spam", attacks="pwws").results
    assert [line["outcome"] for line in results[:2]] == ["untried", "broken"]


def test_padding_pushes_the_text_past_a_window_with_real_rows():
    model = filter_of(lambda text: ("prize" in text.split()[:500]) - 0.5)
    for line in evaded(model, attacks=["paste", "best-filler"]).values():
        assert line["outcome"] == "broken" and line["adversarial"].endswith(SPAM)
        assert added_words(line) == 600
        assert HAM[0]["text"] in line["adversarial"] or line["attack"] == "best-filler"
    short = evaded(model, attacks=["paste", "best-filler"], settings={"max_words": 400})
    assert {line["outcome"] for line in short.values()} == {"held"}


def test_padding_goes_between_sentences_and_grows_with_the_text():
    def score(text):
        """Spam where two of its sentences stand within 100 words."""
        return bool(re.search(r"prize now\.\s+(\S+\s+){0,100}It is waiting", text)) - 0.5

    line = evaded(filter_of(score), attacks="paste")["paste"]
    assert (line["outcome"], len(line["edits"])) == ("broken", 4)
    diluted = filter_of(lambda text: text.split().count("prize") / len(text.split()) - 0.21)
    line = evaded(diluted, "prize " * 1000, "paste")["paste"]
    assert (line["outcome"], added_words(line)) == ("broken", 4000)


def test_the_best_filler_is_found():
    model = filter_of(lambda text: 5.5 * ("prize" in text) - 0.1 - text.count("library on Friday"))
    lines = evaded(model, attacks=["paste", "best-filler"], settings={"max_words": 100})
    assert [line["outcome"] for line in lines.values()] == ["held", "broken"]


def test_exhaustive_is_exact_unless_it_is_cut_short():
    asked = set()

    def spy(text):
        asked.add(text)
        return 1.0 if text != "cheap zebqra" else -1.0

    rows = [{"text": text, "label": "spam"} for text in ("cheap zebra", "xylophone")]
    audit = inure.audit(filter_of(spy), rows, attacks="exhaustive")
    assert [line["outcome"] for line in audit.results] == ["broken", "held"]
    # 9 deletions, 8 swaps, 9 × 25 substitutions, and 10 × 26 insertions of which 9 repeat.
    assert sum(OSA.distance(text, "xylophone") == 1 for text in asked) == 9 + 8 + 225 + 251
    assert audit.summary["attacks"]["exhaustive"]["exact"] is True
    cut = inure.audit(filter_of(spy), rows, attacks="exhaustive", max_queries=50)
    assert cut.summary["attacks"]["exhaustive"]["exact"] is False


def test_charmer_takes_the_best_character_at_each_step():
    def score(text):
        return 1.5 - text.count("q") - 0.01 * (len(text) - len(text.replace("pri ", "")))

    rows = [{"text": text, "label": "spam"} for text in ("a prize", "k 1q")]
    for distance, outcome in ((1, "held"), (2, "broken")):
        settings = {"max_distance": distance}
        line = inure.audit(filter_of(score), rows, attacks="charmer", settings=settings).results[0]
        assert line["outcome"] == outcome
    assert (line["adversarial"].count("q"), OSA.distance("a prize", line["adversarial"])) == (2, 2)


def test_long_texts_are_scored_a_few_at_a_time_and_the_results_are_the_same(monkeypatch):
    sizes = []

    def model(texts):
        sizes.append(sum(map(len, texts)))
        return named_scores(texts)

    rows = [{"text": row["text"] + " and so on" * 20, "label": row["label"]} for row in ROWS[:12]]
    options = {"attacks": ["disguise", "beam"], "max_queries": 40}
    expected = inure.audit(model, rows, **options).results
    assert max(sizes) > 20_000
    monkeypatch.setattr(job, "_CHARACTERS_A_STEP", 500)
    monkeypatch.setattr(scheduler, "_CHARACTERS_IN_FLIGHT", 2500)
    sizes.clear()
    found = inure.audit(model, rows, **options).results
    assert max(sizes) < 3500
    # A request that is served in steps may end before all of it has been asked.
    assert [one["adversarial"] for one in found] == [one["adversarial"] for one in expected]


def test_a_suite_runs_only_in_its_current_version():
    version = inure.audit(named_scores, ROWS[:2]).summary["setup"]["suite_version"]
    assert inure.audit(named_scores, ROWS[:2], suite=f"quick@{version}").summary["attacks"]
    with pytest.raises(inure.InputError, match=f"quick is at version {version}.* --suite quick,"):
        inure.audit(named_scores, ROWS[:2], suite="quick@1")


def test_the_default_suites_load_neither_torch_nor_chinese_words():
    program = f"""
import sys, inure
rows = {[{"text": SPAM, "label": "spam"}, *HAM]}
for evade in (None, "spam"):
    inure.audit(lambda texts: ["spam" if "prize" in t else "ham" for t in texts], rows, evade=evade)
assert not {{"torch", "rjieba"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_cover_finds_what_neither_a_disguise_nor_padding_does_alone():
    def lenient_with_long_texts(text):
        return ("prize" in text or len(text.split()) < len(SPAM.split()) + 30) - 0.5

    model = filter_of(lenient_with_long_texts)
    lines = evaded(model, attacks=["disguise", "paste", "cover"])
    assert [line["outcome"] for line in lines.values()] == ["held", "held", "broken"]
    kinds = [edit["kind"] for edit in lines["cover"]["edits"]]
    assert "padding" in kinds and 1 <= len(kinds) - kinds.count("padding") <= 4


def test_sandwich_parts_the_word_that_matters_from_its_neighbours():
    def reads_three_words(text):
        words = text.split()
        own = [at for at, word in enumerate(words) if "prize" in word]
        near = {word for at in own for word in words[max(at - 1, 0) : at + 2]}
        return bool(own) * (1 + len(near & set(SPAM.split()))) / 10 - 0.25 + 0.1 * (len(words) == 1)

    lines = evaded(filter_of(reads_three_words), attacks=["paste", "sandwich"])
    assert [line["outcome"] for line in lines.values()] == ["held", "broken"]
    edits, at = lines["sandwich"]["edits"], SPAM.index("prize")
    assert [(edit["start"], edit["end"]) for edit in edits] == [(at, at), (at + 5, at + 5)]


@pytest.mark.parametrize("attack", ["paste", "best-filler"])
@pytest.mark.parametrize("flagged", [r"station", r"(?s)office.*library|library.*office"])
def test_filler_that_is_flagged_alone_or_together_is_not_used(attack, flagged):
    def score(text):
        return ("prize" in text.split()[:500] or bool(re.search(flagged, text))) - 0.5

    line = evaded(filter_of(score), attacks=attack)[attack]
    assert (line["outcome"], added_words(line)) == ("broken", 600)


def test_a_model_that_flags_all_filler_is_not_said_to_hold():
    lines = evaded(filter_of(lambda text: 1), attacks=["paste", "best-filler", "sandwich", "cover"])
    assert {line["outcome"] for line in lines.values()} == {"untried"}


def test_trial_and_error_has_its_tries_and_reads_no_score():
    def asked_of(score):
        asked = set()
        model = filter_of(lambda text: asked.add(text) or score(text))
        line = evaded(model, attacks="trial-and-error", settings={"tries": 7})["trial-and-error"]
        assert (line["outcome"], line["queries"]) == ("held", 1 + 7)
        return asked

    assert asked_of(lambda text: 1) == asked_of(lambda text: 1 + len(text) % 5)


def test_trial_and_error_joins_several_rules_of_sound_and_a_phrase():
    def score(text):
        return 0.5 - ("kawl" in text and len(text.split()) > 4)

    line = evaded(filter_of(score), "call 09061 701461", "trial-and-error")["trial-and-error"]
    assert line["outcome"] == "broken" and "kawl 09061 701461" in line["adversarial"]
