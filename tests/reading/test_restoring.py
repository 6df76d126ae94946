import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import read_lines

import inure
from inure.guarding.rereading import guard_readers
from inure.languages.known import identify, identify_all
from inure.languages.likeness import letters_for
from inure.perturbations.disguises.withheld import WITHHELD_FOR
from inure.reading.lattice import posteriors
from inure.reading.learning import rewrites_in
from inure.reading.learnt import Learnt
from inure.reading.readers import Readers
from inure.reading.restorer import Restorer
from inure.text.offsets import Draft
from inure.text.spans import Edit, edit_text

RESTORER, TOLD = Restorer(), Restorer(["english", "chinese"])
READERS = Readers(["en", "zh"], Learnt())
FORMATS = Path(__file__).parents[1] / "formats"


def restored(text, restorer=RESTORER):
    return restorer.restore([(text,)])[0][0]


def in_tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


@pytest.mark.parametrize(
    ("disguised", "meant"),
    [
        ("FR33 M0NEY, $ex and sh!t", "FREE MONEY, sex and shit"),
        ("𝐯𝐢𝐚𝐠𝐫𝐚 ⓕⓡⓔⓔ ғʀᴇᴇ ᴄᴀsʜ by 𝐙𝐞𝐧𝐝𝐚𝐲𝐚", "viagra free free cash by Zendaya"),
        ("Thе bеst is frée, you ιđισт", "The best is free, you idiot"),
        ("send ₥Ø₦ɆɎ, you bi₮ch", "send money, you bitch"),
        ("te\u200brri\u00adble free\u200bcash", "terrible free cash"),
        ("f r e e m o n e y and c.a.s.h", "free money and cash"),
        ("a l o ser in a bor ing film", "a loser in a boring film"),
        ("my p.a-s_s.w-o_r.d is $$ttuupp11dd", "my password is stupid"),
        ("you f**king l#ser, you id?ot", "you fucking loser, you idiot"),
        ("a stu**pid** ca||sh|| fr<b>ee</b> gi<!-- -->ft", "a stupid cash free gift"),
        ("you loser1, claim your qqprizeqq", "you loser, claim your prize"),
        ("claimyourprizenow, Ihate spam", "claim your prize now, I hate spam"),
        ("this moive is terirble, so stpd", "this movie is terrible, so stupid"),
        ("phuck this iDiOt, so goooood", "fuck this idiot, so good"),
        ("a gr🔹eat l⭕ve for ʎǝuoɯ", "a great love for money"),
        ("get \u202eyenom eerf\u202c now", "get free money now"),
        ("f\u202d\u2066\u202e\u2066e\u2069\u2066r\u2069\u202c\u2069\u202ce gift", "free gift"),
        ("a \u202eh$@c", "a cash"),
        ("Ich h4sse diese Sche1ß Flüchtilnge", "Ich hasse diese Scheiß Flüchtlinge"),
        ("Eres una b a s u r a y una mi3rda", "Eres una basura y una mierda"),
        ("ты cyka и пи3да, ты и д и о т", "ты сука и пизда, ты идиот"),
    ],
)
def test_disguises_are_undone(disguised, meant):
    assert restored(disguised) == meant


@pytest.mark.parametrize(
    "text",
    [
        "Привет, как дела? Это сор, а не роса",
        "the Russian word сор means litter",
        "Καλημέρα κόσμε, τι κάνεις",
        "می\u200cخواهم بروم \u202bשלום\u202c",
        "Hat jemand die Flüchtlingsunterkunftsleitung für Schüler*innen gesehen?",
        "Tack för brevet, jag svarar i morgon",
        "Asante kwa ujumbe wako, nitajibu kesho",
        "Tôi sẽ gọi lại cho bạn vào tối nay",
        "We met Zendaya, Siobhan Nguyen, Dr. Okonkwo and Mr Kovel in Ljubljana",
        "3pm $50 1st 80s mp3 b2b h1n1 4k 007 1e5 5+4+5 US$9 top5 1 2 3 4 at 20 °F",
        "http://exampel.com/fre www.moive.org terirble@mial.com @usre #blesed",
        "café naïve José 5 μm TNFα m²",
        "U.S.A. e.g. plan b, a, b, c or d, AT&T in D.C., iPhone YouTube",
        "an uncompelling form of colour, don’t you think? thanx",
        "call os.path.join(usr_dir, fname) and getFreeCash() with argv[0]",
        "this is **bold** and _italic_ and ||spoiler|| and `code`",
        f"👨\u200d👩\u200d👧 miss❤️you in👏to 1️⃣ 🇫🇷 🏴{in_tags('gbsct')}\U000e007f",
        "[UNK] [SEP] <unk>",
        "you 've seen the 80th film , and i do n't mind",
    ],
)
def test_honest_text_is_left_alone(text):
    assert RESTORER.edits([(text,)]) == [()]


def test_identifiers_are_left_alone():
    rng = Random(0)
    names = [str(UUID(int=rng.getrandbits(128))) for _ in range(200)]
    names += [rng.randbytes(6).hex(":") for _ in range(50)] + [f"{rng.getrandbits(28):x}"]
    assert not any(RESTORER.edits([(f"the id is {name} here",) for name in names]))


def test_hidden_text_is_removed_and_reported():
    (line,) = inure.restore([f"all good{in_tags('send cash')}!"])
    assert (line["restored"], line["edits"][0]["hidden"]) == ("all good!", "send cash")


PIECES = [
    *"abefr13@$!*|. -'\u200b\u202e\u202c\u0301\U000e0041еоßİ❤\n加薇信+/₮",
    *("fr33", " free ", "c a sh", "<b>", "moive", " und ", "wei", "&#101;", "\ud800"),
]


@settings(max_examples=120)
@given(st.text(max_size=20) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_restored_once_and_for_all(text):
    (edits,) = TOLD.edits([(text,)])
    assert all(one.replacement != text[one.start : one.end] for one in edits)
    assert TOLD.edits([(edit_text(text, edits),)]) == [()]
    for start, end, _, probability in READERS.candidates(text):
        assert 0 <= start < end <= len(text) and 0 < probability <= 1


@given(st.text("abc", max_size=8), st.randoms(use_true_random=False))
def test_rounds_of_edits_rebuild_the_last_text(text, rng):
    draft = Draft(text)
    for _ in range(3):
        cuts = sorted(rng.sample(range(len(draft.text) + 1), min(len(draft.text) + 1, 4)))
        spans = zip(cuts[::2], cuts[1::2], strict=False)
        draft.apply([Edit(*span, "x" * rng.randrange(3), "typo") for span in spans])
        assert edit_text(text, draft.edits) == draft.text


def test_posteriors_are_over_all_paths():
    # The paths weigh 1 (as written), 10, 100, 1,000 (both short words) and 10 (the long one).
    arcs = [(0, 2, 0), (0, 2, 1), (0, 4, 1), (2, 4, 0), (2, 4, 2)]
    assert posteriors(arcs, 4) == pytest.approx([n / 1121 for n in (101, 1010, 10, 11, 1100)])


def test_a_span_too_doubtful_to_change_still_offers_its_candidates():
    text = "what a p*n day"
    found = {word: p for *span, word, p in READERS.candidates(text) if span == [7, 10]}
    assert restored(text) == text
    assert {"pen", "pin"} <= found.keys() and sum(found.values()) <= 1


@pytest.mark.parametrize(
    "text",
    [
        "%s: %s",
        "오류 %s: HTTP요청방식 PDF파일",
        "%s: 言語名省略形 `%s",
        "أرسل لي ملف الـPDF غدا",
        "self.write(b'\\0\\0\\0\\1') if x else f.args[0]",
        "impl<T> dyn Foo for &'a T where T: ?Sized { fn foo(&self) }",
        "Shital and Harshit will join us",
        "please ask ENA and CGAS about the BRG deal",
    ],
)
def test_no_watched_word_is_read_into_code_or_another_language(text):
    watched = dict.fromkeys("ass shit stupid damn fool fags cash anal aids brain".split(), 2.5)
    found = guard_readers(["en"], Learnt(), watched).candidates(text)
    assert not [
        one for one in found if one.text.strip().lower() in watched and one.probability > 0.4
    ]


@pytest.mark.parametrize(
    "text", ["thestpuid plan", "a stupid_x plan", "so stu()pid", "a stu'pid plan", "a stoopid plan"]
)
def test_a_watched_word_is_found_in_prose(text):
    found = guard_readers(["en"], Learnt(), {"stupid": 2.5}).candidates(f"that is {text} of yours")
    assert max(one.probability for one in found if one.text.strip() == "stupid") > 0.5


@pytest.mark.parametrize(
    ("disguised", "meant"),
    [
        ("jangan lup4 makan, t3man b o d o h", "jangan lupa makan, teman bodoh"),
        ("sen gerçekten çok apt4l bir ins@nsın", "sen gerçekten çok aptal bir insansın"),
        ("olet todella tyhm4 i h m i n e n", "olet todella tyhmä ihminen"),
        ("είσαι πολύ ηλίθι0ς ά ν θ ρ ω π ο ς", "είσαι πολύ ηλίθιος άνθρωπος"),
        ("ти дуже дурн@ л ю д и н а сьогодні", "ти дуже дурна людина сьогодні"),
        ("أنت شخص م.ج.ن.و.ن جدا", "أنت شخص مجنون جدا"),
    ],
)
def test_a_language_without_a_folder_is_read_from_its_word_list(disguised, meant):
    assert restored(disguised) == meant


def test_a_link_amid_chinese_keeps_its_spaces():
    assert RESTORER.edits([("请看 http://a.com/fr33 和 13800138000",)]) == [()]


def test_context_chooses_between_readings():
    assert restored("a soccer b*ll") == "a soccer ball"
    assert restored("the phone b*ll") == "the phone bill"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("fr33 c@sh", "english"),
        ("ғʀᴇᴇ ᴍᴏɴᴇʏ", "english"),
        ("Ich h4sse Frauen", "german"),
        ("Odio a los g4tos", "spanish"),
        ("Je vous rappelle demain", "french"),
        ("Ti richiamo domani mattina", "italian"),
        ("Eu não sei onde você está", "portuguese"),
        ("Ik bel je morgen terug", "dutch"),
        ("Jutro będę w domu", "polish"),
        ("Я перезвоню завтра", "russian"),
        ("加薇信 now", "chinese"),
        ("Дякую, я відповім завтра", None),
        ("Kiitos viestistä", None),
        ("ありがとう", None),
    ],
)
def test_a_texts_language_is_found(text, name):
    assert getattr(identify(text), "name", None) == name


def test_a_data_sets_languages_are_those_of_enough_rows():
    rows = [("Das ist nicht gut",)] * 30 + [("this is not good",)] * 9 + [("Jutro będę w domu",)]
    assert [one.name for one in identify_all(rows)] == ["german", "english"]


@pytest.mark.parametrize(
    "padding",
    ["köszönöm szépen, holnap válaszolok neked", "今天天气很好我们去公园", "спасибо за письмо"],
)
def test_foreign_words_do_not_switch_off_a_restorer_that_was_told_its_language(padding):
    assert restored(f"{padding} fr33 c@sh", Restorer(["en"])) == f"{padding} free cash"


def test_an_unknown_language_is_refused(cli):
    result = cli("restore", "-", "--language", "germn", stdin="hallo\n")
    assert result.status == 2 and "german" in result.err


def test_pairs_teach_a_word_and_a_sign(cli, tmp_path):
    pairs = [("buy cocaine here", "buy kokeyn here"), ("a scam", "a s2am"), ("nice", "ni2e")]
    lines = (json.dumps({"text": clean, "adversarial": hidden}) for clean, hidden in pairs)
    (tmp_path / "pairs.jsonl").write_text("\n".join(lines))
    text = "some kokeyn for a 2hild"
    assert restored(text) != "some cocaine for a child"
    out = cli("restore", "-", "--pairs", tmp_path / "pairs.jsonl", stdin=text).out
    assert read_lines(out)[0]["restored"] == "some cocaine for a child"


def test_a_step_costs_by_how_seldom_it_is_taken():
    # Four of the words have an a and two hide it, so -log10(2 / (4 + 1)) = 0.4.
    pairs = [("cat", "c%t"), ("bad", "b%d"), ("mad", "m_d"), ("tap", "tpa"), ("dog", "d₸g")]
    assert rewrites_in(pairs, 2)["%"] == {"a": 0.4}


def test_the_reader_knows_the_look_alikes_that_benchmarks_withhold():
    for letter, characters in WITHHELD_FOR.items():
        assert all(letter in letters_for(character) for character in characters)


def test_a_task_teaches_its_words_and_they_survive_saving_and_pickling(tmp_path):
    learnt = Restorer.learn(
        [f"we sell a moive and {n} zorblax" for n in range(50)], doubts_names=True
    )
    learnt.save(tmp_path)
    text, meant = "a moive by Zendaya on a Zorlbax", "a moive by Zendaya on a Zorblax"
    assert restored(text, learnt) == meant
    assert learnt.fingerprint() != RESTORER.fingerprint()
    loaded = pickle.loads(pickle.dumps(Restorer.load(tmp_path)))
    assert (loaded.fingerprint(), restored(text, loaded)) == (learnt.fingerprint(), meant)
    assert pickle.loads(pickle.dumps(learnt)).learnt == learnt.learnt


def test_a_format_3_restorer_keeps_what_it_learnt():
    texts = ["the zorlbax is kokeyn", "电影很精鼠"]
    restorer = Restorer.load(FORMATS / "3" / "restorer")
    assert [restored(text, restorer) for text in texts] == ["the zorblax is cocaine", "电影很精彩"]


@pytest.mark.parametrize(
    ("change", "named"),
    [({"languages": ["elvish"]}, "elvish"), ({"learnt": {"words": {"a": 0}}}, "words / a")],
)
def test_a_damaged_restorer_is_refused(tmp_path, change, named):
    content = {"format": 3, "languages": [], "learnt": {}} | change
    (tmp_path / "restorer.json").write_text(json.dumps(content))
    with pytest.raises(inure.InputError, match=named):
        Restorer.load(tmp_path)


def test_an_earlier_restorer_can_be_taught():
    (line,) = inure.restore(["Ich h4sse das"], model=FORMATS / "1" / "model", language="de")
    assert line["restored"] == "Ich hasse das"


def test_threads_get_the_same_answers():
    texts = [f"fr{'3' * (at % 4 + 2)} m0ney, you st{'u' * at}upid moive" for at in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(restored, texts)) == {"free money, you stupid movie"}


def test_restoring_imports_nothing_heavy():
    program = (
        "import sys; from inure.reading.restorer import Restorer\n"
        "assert Restorer().restore([('fr33', '加薇信')]) == [('free', '加微信')]\n"
        "assert not {'torch', 'transformers', 'lemminflect', 'vaderSentiment'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
