import json
from collections import Counter
from random import Random

import pytest
import torch
from toys import (
    ATTACK_PAIRS,
    MISSPELT,
    ROWS,
    apply_records,
    named_scores,
    read_lines,
    save_tiny,
    save_tiny_writer,
    write_rows,
)
from training_tools import CLASSES, TEXTS, batch, build, prepared

import inure
from inure.data.columns import Columns
from inure.data.pairs import level_of, read_pairs
from inure.models.generators.rewriter import Draw, Rewriter, SamplingSettings, sample_tokens
from inure.models.loading import load_classifier, new_classifier
from inure.training.base import Batch
from inure.training.rewriting import Rewriting
from inure.training.settings import RewritingSettings, TrainerSettings

CPU = torch.device("cpu")


def pairs_in(source):
    return list(read_pairs(source, Columns(), "utf-8"))


@pytest.mark.parametrize(
    "content",
    [
        "text,adversarial\nso good,so g00d\nsame,same\nno copy,\n",
        "Attacks\n\nattack_name;Original_Text;perturbed_text;status\n"
        "viper;so good;so g00d;success\nclean;fine;fine.;clean\nbae;bad;poor;failed\n",
        "original_text,perturbed_text,result_type\n"
        "so [[good]],so [[g00d]],Successful\n[[bad]],[[poor]],Failed\n",
    ],
)
def test_pair_files_tcab_and_textattack_logs_give_their_successes(tmp_path, content):
    (tmp_path / "pairs.csv").write_text(content)
    assert pairs_in(tmp_path / "pairs.csv") == [("so good", "so g00d")]


def test_a_run_folder_gives_each_half_that_an_attack_changed(tmp_path):
    rows = [
        {"text": "a story", "text_pair": row["text"], "label": row["label"]} for row in ROWS[:9]
    ]
    results = inure.audit(named_scores, rows, attacks="leetspeak", out=tmp_path).results
    broken = [(r["text_pair"], r["adversarial_pair"]) for r in results if r["outcome"] == "broken"]
    assert broken and sorted(pairs_in(tmp_path)) == sorted(broken)


@pytest.mark.parametrize(
    ("attacked", "level"),
    [
        ("a wnoderful flm", "character"),
        ("a 𝐰𝐨𝐧𝐝𝐞𝐫𝐟𝐮𝐥 film", "character"),
        ("a won derful film", "character"),
        ("a fantastic film", "word"),
        ("a wonderful movie", "word"),
    ],
)
def test_levels(attacked, level):
    assert level_of(("a wonderful film", attacked)) == level


def test_several_sources_a_level_and_the_default_model(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("inure.defaults.GENERATOR", save_tiny_writer(tmp_path / "bart", "bart"))
    swaps = write_rows(tmp_path / "swaps.jsonl", [{"text": "a film", "adversarial": "a movie"}])
    typos = write_rows(tmp_path / "typos.jsonl", ATTACK_PAIRS[:5])
    for level, count in (("all", 6), ("word", 1), ("character", 5)):
        options = ["--set", f"level={level}", "--set", "epochs=1", "--out", tmp_path / level]
        assert cli("generator", "train", swaps, typos, *options).status == 0
        manifest = json.loads((tmp_path / level / "inure.json").read_text())
        assert manifest["training"]["rows"] == count


def test_what_is_no_pair_file_or_no_generator_is_named(cli, tmp_path, encoder, data_file):
    pairs = write_rows(tmp_path / "pairs.jsonl", ATTACK_PAIRS)
    for arguments, cause in [
        (["generator", "train", data_file], "holds no attacked texts"),
        (["generator", "train", encoder, pairs], "not a sequence-to-sequence model"),
        (["generator", "train", encoder], "Name the pairs"),
        (["generator", "train", "missing.csv", pairs], "missing.csv is missing"),
        (["audit", "toys:named_scores", data_file, "--attack", "generator"], "generator=DIR"),
    ]:
        result = cli(*arguments, "--out", tmp_path / "out")
        assert result.status == 2 and cause in result.err


def test_tokens_are_drawn_by_their_probability():
    scores = torch.tensor([[0.2, 0.5, 0.3]] * 100).log()
    chances = [(at + 0.5) / 100 for at in range(100)]
    assert Counter(sample_tokens(scores, chances, SamplingSettings()).tolist()) == {
        0: 20,
        1: 50,
        2: 30,
    }
    assert Counter(
        sample_tokens(
            scores[:8], [(at + 0.5) / 8 for at in range(8)], SamplingSettings(top_k=2)
        ).tolist()
    ) == {1: 4, 2: 4}


def test_perturb_samples_the_attack_that_it_learnt(cli, generator, data_file):
    lines = read_lines(cli("perturb", data_file, "--generator", generator, "--rows", 40).out)
    learnt = [
        line["adversarial"] == pair["adversarial"]
        for line, pair in zip(lines, ATTACK_PAIRS, strict=False)
    ]
    assert sum(learnt) > 25
    assert all(apply_records(line["text"], line["edits"]) == line["adversarial"] for line in lines)


def test_a_draw_is_the_same_in_any_batch_and_a_long_text_keeps_its_spacing(generator):
    rewriter, hot = Rewriter(generator, CPU), SamplingSettings(temperature=3)
    draws = [Draw(text, number) for (text,) in TEXTS[:6] for number in (0, 1)]
    together = rewriter.rewrite(draws, hot)
    assert together == [rewriter.rewrite([draw], hot)[0] for draw in draws]
    assert together[::2] != together[1::2]
    rewriter.max_tokens, cold = 6, SamplingSettings(top_k=1)
    (copy,) = rewriter.rewrite([Draw(" a great movie\n\na boring story\t", 0)], cold)
    assert copy == f" a {MISSPELT['great']} movie\n\na {MISSPELT['boring']} story\t"


def test_a_copy_is_drawn_again(generator, monkeypatch):
    answers = iter([["same", "n3w"], ["same"], ["s4me"]])
    monkeypatch.setattr(Rewriter, "_sample", lambda *_: next(answers))
    draws = [Draw("same", 0), Draw("new", 0)]
    assert Rewriter(generator, CPU).rewrite(draws, SamplingSettings()) == ["s4me", "n3w"]


def test_the_generator_is_an_attack(generator):
    rows = [row for row in ROWS[:20] if row["label"] == "positive"]
    settings = {"generator": generator, "draws": 4}
    assert (
        inure.audit(named_scores, rows, attacks="generator", settings=settings).robust_accuracy == 0
    )
    settings["protect"] = "|".join(MISSPELT)
    results = inure.audit(named_scores, rows, attacks="generator", settings=settings).results
    assert {line["outcome"] for line in results} <= {"held", "untried"}


def test_mulgat_adds_the_loss_on_generated_text_and_generates_once(
    tmp_path, classifier, generator, monkeypatch
):
    victim, rows = load_classifier(classifier, None, "cpu"), batch()
    settings = {"generator": generator, "top_k": 1, "drop_copies": False, "min_kept": 0}
    method = prepared(build("mulgat", victim, blend=0, **settings), tmp_path)
    written = Rewriter(generator, CPU).rewrite(
        [Draw(text, 0) for (text,) in rows.texts], SamplingSettings(top_k=1)
    )
    attacked = victim.loss(victim.tensors(victim.encode([(one,) for one in written])), rows.labels)
    clean = build("plain", victim).loss(rows)
    assert attacked > 2 * clean and method.loss(rows).item() == pytest.approx(
        (clean + attacked).item()
    )
    monkeypatch.setattr(Rewriter, "rewrite", lambda *_, **__: pytest.fail("not cached"))
    other = new_classifier(save_tiny(tmp_path / "gpt2", "gpt2"), CLASSES, "cpu", 1)
    assert prepared(build("mulgat", other, **settings), tmp_path)._generated == method._generated


def test_mulgat_filters_and_logs_copies_and_off_topic_texts(
    tmp_path, classifier, generator, monkeypatch
):
    texts = [("same", "too"), ("near", "this"), ("far off", "that"), ("same", "this")]
    written = {
        "same": "same",
        "too": "too",
        "near": "n3ar",
        "this": "this",
        "far off": "xyz",
        "that": "th4t",
    }
    monkeypatch.setattr(
        Rewriter, "rewrite", lambda _, draws, sampling: [written[d.text] for d in draws]
    )
    victim = load_classifier(classifier, None, "cpu")
    method = prepared(build("mulgat", victim, texts, generator=generator), tmp_path)
    assert method.log() == {"copies": 0.5, "off_topic": 0.25}
    assert [set(kept) for kept in method._generated.values() if kept] == [{("n3ar", "this")}]


@pytest.mark.parametrize("paper", [False, True])
def test_mulgat_takes_the_copy_with_the_lowest_margin(classifier, generator, paper):
    victim, text = load_classifier(classifier, None, "cpu"), ("a great movie",)
    method = build("mulgat", victim, [text], generator=generator, paper=paper)
    method._generated[text] = [("a lovely movie",), ("a boring movie",), ("a great story",)]
    ((inputs, *_),) = method.copies(Batch([text] * 9, torch.ones(9, dtype=int), Random(0)))
    chosen = set(victim.tokenizer.batch_decode(inputs["input_ids"], skip_special_tokens=True))
    assert (chosen == {"a boring movie"}) != paper


def test_a_long_pair_is_cut_into_its_edited_passages(generator):
    clean = "a great movie a boring story a lovely story a great story"
    pair = clean, "a grat movie a boring story a lovely story a great story too"
    rewriter = Rewriter(generator, CPU)
    job = Rewriting(RewritingSettings(max_tokens=6), rewriter, [pair], TrainerSettings())
    assert job.pairs == [("a great movie", "a grat movie"), ("a great story", "a great story too")]
    with pytest.raises(inure.InputError, match="No pair is left"):
        Rewriting(RewritingSettings(max_tokens=6, windows=False), rewriter, [pair], job.trainer)
