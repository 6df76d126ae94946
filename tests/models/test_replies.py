"""Auditing and hardening models that write text."""

import json
import math
from random import Random

import pytest
import torch
import transformers
from toys import (
    DIALOGUES,
    POSITIVE,
    apply_records,
    flag_names,
    read_lines,
    save_tiny_writer,
    write_rows,
)
from training_tools import build, harden

import inure
from inure.attacks import ATTACKS
from inure.attacks.recipes.dgslow import chooses_at_random
from inure.attacks.reply_job import largest_drop
from inure.data.dialogues import Exchange
from inure.models.loading import load_reply_model
from inure.models.replies import scores as reply_scores
from inure.models.replies.prompts import ReplySettings
from inure.models.replies.saliency import balance, stop_loss, word_saliency
from inure.models.replies.victim import Measured
from inure.text.spans import Edit
from inure.training import METHODS
from inure.training.base import Batch

FAMILIES = ["bart", "t5", "gpt2", "llama"]
FOR_REPLIES = [name for name in METHODS.names() if METHODS.load(name).trains_replies]
INPUTS = [
    ("a great movie", "what a lovely story", "i found the music", "the story", "it is"),
    ("awful", "it is boring", ""),
    ("the acting was dreadful today", "it is", "", "what"),
]
HAPPY = [row for row in DIALOGUES if "lovely" in row["response"]]


@pytest.fixture(scope="session")
def writers(tmp_path_factory):
    return {name: save_tiny_writer(tmp_path_factory.mktemp(name), name) for name in FAMILIES}


@pytest.fixture(scope="session")
def chat_bot(tmp_path_factory, writers, encoder):
    settings = {"encoder": encoder, "masked_lm": encoder, "min_cosine": -1, "max_reply_tokens": 12}
    settings |= {"epochs": 5, "learning_rate": 0.01, "tries": 1}
    out = tmp_path_factory.mktemp("bot")
    options = {"attacks": ["dgslow", "deepwordbug"], "eval_rows": 6, "max_queries": 20}
    return harden(writers["bart"], out, None, DIALOGUES, settings, **options)


@pytest.fixture
def lenient(encoder):
    return {"encoder": encoder, "masked_lm": encoder, "min_cosine": -1}


def parrot(texts):
    """It says the right thing only while it can read a word of praise in the last line."""
    is_happy = [not set(POSITIVE).isdisjoint(text.split("\n")[-1].split()) for text in texts]
    return ["what a lovely story" if happy else "no no no no no no" for happy in is_happy]


def test_scores_against_worked_cases(monkeypatch):
    monkeypatch.setattr(reply_scores, "wordnet", lambda: None)
    found = reply_scores.quality_of("The cat sat on a mat", "the cat sat on the mat")
    assert found.bleu == pytest.approx((5 / 6 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25)
    assert found.rouge == pytest.approx(5 / 6)
    in_two_chunks = reply_scores.quality_of("cats sat down here", "cat sat here").meteor
    assert in_two_chunks == pytest.approx(0.75 / (0.9 * 0.75 + 0.1) * (1 - 0.5 * (2 / 3) ** 3))
    assert reply_scores.quality_of("你好世界", "你好朋友").rouge == 0.5
    assert reply_scores.quality_of("", "hello") == (0, 0, 0)


def test_any_one_score_that_falls_is_a_drop():
    clean = Measured(0.1, 0.4, 0.3, 5, 0)
    assert largest_drop(clean, Measured(0.9, 0.25, 0.9, 5, 0)) == pytest.approx(0.15)
    assert largest_drop(clean, clean._replace(length=1)) == 0


def test_dgslows_formulas_against_worked_cases():
    east, north = torch.tensor([1.0, 0]), torch.tensor([0.0, 1])
    assert [balance(*pair) for pair in ((east, north), (east, east), (east, 3 * east))] == [
        0.5,
        0.5,
        1,
    ]
    assert balance(2 * east, north) == pytest.approx(0.2)
    steps = torch.tensor([[0.1, 0.5, 0.4], [0.6, 0.2, 0.2]]).log()
    assert stop_loss(steps, torch.tensor([1, 0]), 0).item() == pytest.approx(-math.log(0.4))
    assert [chooses_at_random(number, 5, 0.9) for number in range(1, 6)] == [0, 0, 0, 1, 1]


@pytest.mark.parametrize("family", FAMILIES)
def test_batched_replies_and_losses_are_those_of_transformers_one_at_a_time(writers, family):
    reply_model = load_reply_model(writers[family], None, "cpu", ReplySettings(max_reply_tokens=9))
    model, encodings = reply_model.model, reply_model.encode(INPUTS)
    with torch.no_grad():  # Larger weights, so that each input gets its own reply.
        for weight in model.parameters():
            weight *= 4
    # Many end tokens, so that rows end at different steps.
    model.generation_config.eos_token_id = list(range(2, 300, 7))
    model.generation_config.no_repeat_ngram_size = 2
    replies, losses = [], []
    for encoding in encodings:
        ids, target = torch.tensor([encoding.ids]), torch.tensor([encoding.target])
        mask = torch.ones_like(ids)
        written = model.generate(ids, attention_mask=mask, max_new_tokens=9, do_sample=False)
        written = written[0, ids.shape[1] if reply_model.is_causal else 1 :]
        replies.append(reply_model.tokenizer.decode(written, skip_special_tokens=True).strip())
        if reply_model.is_causal:
            ids, target = torch.cat([ids, target], 1), torch.cat([ids * 0 - 100, target], 1)
        losses.append(model(input_ids=ids, labels=target).loss.item())
    assert reply_model.replies(encodings) == replies and len(set(replies)) > 1
    assert reply_model.margins(encodings, []) == pytest.approx([-loss for loss in losses], rel=1e-4)
    likelihoods = [
        math.fsum(math.e**-own) / len(own) for own in reply_model.reference_losses(encodings)
    ]
    judged = reply_model.judged_replies(encodings)
    assert judged == [
        (r, pytest.approx(p, rel=1e-3)) for r, p in zip(replies, likelihoods, strict=True)
    ]


def test_prompts_follow_the_chat_template_and_lose_their_start_first(writers):
    def read(family, exchange, **settings):
        reply_model = load_reply_model(writers[family], None, "cpu", ReplySettings(**settings))
        prompt, decode = reply_model.prompter.prompt(exchange), reply_model.tokenizer.decode
        assert decode(prompt.ids[slice(*prompt.turn)]).strip() == exchange.turn[: prompt.visible]
        return decode(prompt.ids).replace("<|endoftext|>", "</s>")

    talk = Exchange("a great movie", "", "the music", ("what", "it"))
    assert read("llama", talk) == (
        "system: the music</s>user: what</s>assistant: it</s>user: a great movie</s>assistant:"
    )
    assert read("gpt2", talk) == "the music</s>what</s>it</s>a great movie</s>"
    assert (
        read("bart", talk, template="{history} Q: {text}", separator="/")
        == "<s>what/it Q: a great movie</s>"
    )
    shorter = [read("bart", talk, max_source_tokens=limit)[3:-4] for limit in (11, 8, 5, 4)]
    assert shorter == [
        "the music</s>it</s>a great movie",
        "the music</s>a great movie",
        "a great movie",
        "a great",
    ]


def test_saliency_follows_a_word_past_an_earlier_edit(chat_bot):
    reply_model = load_reply_model(chat_bot.folder / "baseline", None, "cpu")
    longer = Edit(0, 1, "what a", "swap")
    moved = word_saliency(
        reply_model, INPUTS[0], (longer,), "it", [Edit(2, 7, "", ""), Edit(8, 13, "", "")]
    )
    written = ("what a great movie", *INPUTS[0][1:])
    assert moved == word_saliency(
        reply_model, written, (), "it", [Edit(7, 12, "", ""), Edit(13, 18, "", "")]
    )
    assert 0 < moved[0] != moved[1]


@pytest.mark.parametrize("name", [n for n in ATTACKS.names() if ATTACKS.load(n).task != "labels"])
def test_every_attack_on_replies_edits_only_the_last_turn(chat_bot, lenient, generator, name):
    fields = ATTACKS.load(name).settings_class.model_fields
    extra = {"generator": generator, "min_similarity": -1}
    settings = lenient | {key: value for key, value in extra.items() if key in fields}
    rows = [row | {"adversarial": "so"} for row in HAPPY[:2]]
    model = chat_bot.folder / "baseline" if ATTACKS.load(name).needs_gradients else parrot
    result = inure.audit(model, rows, attacks=name, settings=settings, max_queries=12)
    for line in result.results:
        assert line["outcome"] != "error" and line["queries"] <= 12
        assert [*line["history"], line["text"]] == rows[line["row"]]["history"]
        assert apply_records(line["text"], line["edits"]) == line["adversarial"]
        if model is parrot:
            assert [line["reply"], line["adversarial_reply"]] == parrot(
                [line["text"], line["adversarial"]]
            )
            assert (line["outcome"] == "broken") == (line["reply"] != line["adversarial_reply"])


def test_a_function_is_broken_unless_the_turn_strays_too_far(cli, tmp_path, encoder, monkeypatch):
    monkeypatch.setattr("inure.auditing.reply_task.wordnet", lambda: None)
    data = write_rows(tmp_path / "talks.jsonl", HAPPY[:5])
    options = [
        "--attack",
        "leetspeak",
        "--set",
        f"encoder={encoder}",
        "--set",
        f"masked_lm={encoder}",
    ]
    for cosine, rate in ((-1, 1), (1, 0)):
        command = [
            "audit",
            "test_replies:parrot",
            data,
            "--out",
            tmp_path / f"run{cosine}",
            *options,
        ]
        result = cli(*command, "--set", f"min_cosine={cosine}", "--json", "--fail-under", 0.5)
        summary = json.loads(result.out)
        entry = summary["attacks"]["leetspeak"]
        assert (entry["success_rate"], entry["real_drop_rate"], result.status) == (rate, rate, 1)
        assert (summary["robust_accuracy"], summary["untried_rows"] > 0) == (0, not rate)
        assert (summary["clean"]["length"], entry["length"]) == (4, 4 + 2 * rate)
    assert list(summary["attacks"]) == ["leetspeak", "random"]
    assert "meteor_without_synonyms" in result.err and "same_reply" in str(summary["flags"])


def test_a_small_drop_succeeds_and_is_not_real(lenient):
    words = "one two three four five six seven eight nine ten eleven twelve " * 2

    def slips(texts):
        return [words if "great" in text else words + "oh" for text in texts]

    rows = [{"source": "a great movie", "target": words}]
    result = inure.audit(slips, rows, attacks="leetspeak", settings=lenient)
    entry = result.summary["attacks"]["leetspeak"]
    assert (entry["success_rate"], entry["real_drop_rate"], result.robust_accuracy) == (1, 0, 1)


def test_the_default_hardens_a_chat_bot_and_reports_both_replies(cli, chat_bot, tmp_path):
    before, after = (run.summary for run in (chat_bot.before, chat_bot.after))
    assert min(before["clean"]["rouge"], after["clean"]["rouge"]) > 0.8
    typos = [run["attacks"]["deepwordbug"]["real_drop_rate"] for run in (before, after)]
    assert typos[0] > typos[1]
    assert (
        before["attacks"]["dgslow"]["success_rate"] >= before["attacks"]["random"]["success_rate"]
    )
    assert (
        max(len(line["edits"]) for line in chat_bot.before.results if line["attack"] == "dgslow")
        <= 5
    )
    page = (chat_bot.folder / "report.html").read_text()
    assert all(part in page for part in ("<del>", "attacked turn", "<rect", "random (control)"))
    data = write_rows(tmp_path / "new.jsonl", [{"history": ["what a story", "a l0vely movie"]}])
    assert read_lines(cli("predict", chat_bot.folder, data).out) == [
        {"row": 0, "text": "a l0vely movie", "reply": "what a lovely story"}
    ]
    assert cli("report", chat_bot.folder, "--out", tmp_path / "page.html").status == 0


def test_dgslow_keeps_the_longest_of_its_damaging_replies(chat_bot, lenient, monkeypatch):
    def rambles(self, encodings, encoded):
        """One more word for each that was swapped."""
        turns = (self.tokenizer.decode(one.ids[slice(*one.turn)]).split() for one in encodings)
        swapped = [len(set(turn) - {"great", "movie", "story"}) for turn in turns]
        return ["yes" + " no" * count for count in swapped]

    monkeypatch.setattr("inure.models.replies.model.ReplyModel._written", rambles)
    rows = [{"source": "great movie story", "target": "yes"}]
    result = inure.audit(chat_bot.folder / "baseline", rows, attacks="dgslow", settings=lenient)
    assert result.results[0]["adversarial_reply"] == "yes no no no"


@pytest.mark.parametrize(
    ("family", "method"),
    [*(("bart", name) for name in FOR_REPLIES if name not in ("respell", "plain"))]
    + [(family, "ungat+freelb") for family in ("t5", "gpt2", "llama")],
)
def test_every_method_that_can_trains_a_reply_model(
    tmp_path, writers, lenient, generator, family, method, no_baseline
):
    needs = {"mulgat": {"generator": generator}, "advfooler": {"std": 0.1}}.get(method, {})
    settings = lenient | needs | {"max_reply_tokens": 3, "epochs": 3, "learning_rate": 0.01}
    options = {"attacks": "random", "eval_rows": 1}
    harden(writers[family], tmp_path, method, DIALOGUES[:48], settings, **options)
    losses = [line["loss"] for line in read_lines((tmp_path / "training.jsonl").read_text())]
    assert losses[-1] < 0.7 * losses[0]
    assert list(inure.load(tmp_path).predict("a great movie")[0]) == ["text", "reply"]


@pytest.mark.parametrize("family", FAMILIES)
def test_no_method_touches_the_target_or_the_history(writers, family):
    reply_model = load_reply_model(writers[family], None, "cpu")
    texts, frames = [one[:1] for one in INPUTS], [one[1:] for one in INPUTS]
    rows = Batch(texts, torch.zeros(3), Random(0), frames)
    ungat = build("ungat", reply_model, texts, generator=writers[family])
    clean, ((noisy, _, _),) = ungat.clean(rows), ungat.copies(rows)
    is_changed = clean["input_ids"] != noisy["input_ids"]
    assert is_changed.any() and not is_changed[~clean["editable"]].any()
    ((disguised, _, _),) = build("augment", reply_model, texts).copies(rows)
    assert torch.equal(*(own["labels"][own["labels"] >= 0] for own in (clean, disguised)))
    shift = build("pgd", reply_model, texts).worst_shift(clean, rows.labels).norm(dim=2)
    assert [int(row.count_nonzero()) for row in shift] == [
        len(e.ids) for e in reply_model.encode(INPUTS)
    ]


@pytest.mark.parametrize("family", ["bart", "t5"])
@pytest.mark.parametrize("part", ["encoder", "decoder", "all"])
def test_advfoolers_noise_goes_into_the_part_that_is_named(writers, family, part):
    reply_model = build(
        "advfooler", load_reply_model(writers[family], None, "cpu"), part=part
    ).victim
    inputs = reply_model.tensors(reply_model.encode(INPUTS))
    given = {key: inputs[key] for key in ("input_ids", "labels")}
    with reply_model.noisy():
        first, second = (reply_model.model(**given) for _ in range(2))
        encoded = transformers.modeling_outputs.BaseModelOutput(first.encoder_last_hidden_state)
        again = reply_model.model(**given, encoder_outputs=encoded)
    same_encoder = torch.equal(first.encoder_last_hidden_state, second.encoder_last_hidden_state)
    assert (same_encoder, torch.equal(first.logits, again.logits)) == (
        part == "decoder",
        part == "encoder",
    )


def test_a_sampling_function_is_flagged(lenient):
    chance = Random(0)
    result = inure.audit(
        lambda texts: [chance.choice(["what a lovely story", "no"]) for _ in texts],
        HAPPY[:2],
        attacks="random",
        settings=lenient,
    )
    assert "randomised" in flag_names(result)


def test_what_does_not_fit_the_task_is_named(cli, tmp_path, writers, classifier, data_file):
    talks = write_rows(tmp_path / "talks.jsonl", DIALOGUES)
    for arguments, cause in [
        (["harden", writers["t5"], talks, "--method", "mvp"], "mvp trains classifiers only"),
        (["audit", classifier, talks], "no transformers model that writes"),
        (["audit", writers["t5"], talks, "--attack", "hotflip"], "hotflip attacks classifiers"),
        (
            ["audit", classifier, data_file, "--attack", "dgslow"],
            "dgslow attacks models that write",
        ),
        (["audit", "test_replies:parrot", talks, "--attack", "dgslow"], "needs the gradients"),
        (["audit", writers["t5"], talks, "--evade", "spam"], "has no labels"),
        (["audit", writers["t5"], talks, "--prompt", "Say:"], "must hold {text} once"),
    ]:
        result = cli(*arguments, "--out", tmp_path / "out")
        assert result.status == 2 and cause in result.err, result.err
