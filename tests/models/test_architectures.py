"""Whatever the architecture, inure's scores are those of a transformers `pipeline`."""

import io
import json
from functools import cache
from pathlib import Path

import numpy as np
import peft
import pytest
import sentencepiece
import torch
import transformers
from toys import DIALOGUES, ROWS, tokenizer_for, weights
from training_tools import CLASSES

import inure
from inure.models.loading import is_bare_encoder, load_classifier, load_prompted, new_classifier

SHORT = ["a great story", "the acting was dreadful today", "a </s> b [SEP] <sep>"]
LONG = " ".join(row["text"] for row in ROWS[:14])  # More tokens than a model has positions.
ENCODER = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
ENCODER |= {"intermediate_size": 16, "max_position_embeddings": 34, "initializer_range": 0.5}
DECODER = ENCODER | {"num_key_value_heads": 2, "head_dim": 8, "bos_token_id": 0, "eos_token_id": 0}
DECODER |= {"pad_token_id": None}
VISION = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
VISION |= {"num_attention_heads": 1, "image_size": 16, "patch_size": 8}
BART = {
    f"{side}_{key}": size
    for side in ("encoder", "decoder")
    for key, size in [("layers", 1), ("attention_heads", 2), ("ffn_dim", 16)]
}
# The kind of tokenizer, the length that it states, and the config.
FAMILIES = {
    "bert": ("bert", 34, ENCODER),
    "distilbert": ("bert", 34, ENCODER | {"hidden_dim": 16}),
    "electra": ("bert", 34, ENCODER | {"embedding_size": 8}),
    "albert": ("bert", 34, ENCODER | {"embedding_size": 8}),
    "roberta": ("roberta", 32, ENCODER),
    "mpnet": ("roberta", 32, ENCODER),
    "modernbert": (
        "roberta",
        48,
        ENCODER | dict.fromkeys([f"{t}_token_id" for t in ("pad", "bos", "eos", "cls", "sep")], 1),
    ),
    "deberta-v2": (
        "bert",
        None,
        ENCODER
        | {
            "position_biased_input": False,
            "relative_attention": True,
            "pos_att_type": ["p2c", "c2p"],
            "pooler_hidden_size": 16,
        },
    ),
    "xlnet": (
        "xlnet",
        None,
        {"d_model": 16, "n_layer": 1, "n_head": 2, "d_inner": 16, "initializer_range": 0.5},
    ),
    "bart": ("roberta", 34, BART | {"d_model": 16, "max_position_embeddings": 34, "init_std": 0.5}),
    "t5": (
        "roberta",
        None,
        {
            "d_model": 16,
            "d_kv": 8,
            "d_ff": 16,
            "num_layers": 1,
            "num_heads": 2,
            "pad_token_id": 1,
            "eos_token_id": 2,
            "decoder_start_token_id": 1,
        },
    ),
    "gpt2": ("gpt2", 34, ENCODER | {"bos_token_id": 0, "eos_token_id": 0}),
    "llama": ("gpt2", None, DECODER),
    "gemma3": ("gpt2", None, DECODER),
}
ONE_STEP = {"epochs": 1, "warmup": 0, "learning_rate": 0.01}


@cache
def tokenizer_of(kind):
    if kind == "xlnet":
        specials = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "<eod>", "<eop>"]
        words = sorted({f"▁{word}" for row in ROWS for word in row["text"].split()})
        return transformers.XLNetTokenizer(vocab=[(one, -1.0) for one in specials + words])
    return tokenizer_for(kind)


def saved(folder, family, kind="AutoModelForSequenceClassification", **options):
    name, length, sizes = FAMILIES[family]
    tokenizer = tokenizer_of(name)
    tokenizer.model_max_length = length or int(1e30)
    tokenizer.model_input_names = ["input_ids", "attention_mask"] + ["token_type_ids"] * (
        family in ("bert", "electra", "albert", "xlnet")
    )
    tokenizer.init_kwargs["model_input_names"] = tokenizer.model_input_names
    sizes = sizes | {"vocab_size": len(tokenizer)}
    if family == "gemma3":
        sizes = {"text_config": sizes, "vision_config": VISION, "mm_tokens_per_image": 1}
    labels = {"id2label": dict(enumerate(CLASSES))}
    config = transformers.AutoConfig.for_model(family, **sizes | labels | options)
    torch.manual_seed(0)
    getattr(transformers, kind).from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def piped(model, inputs, **options):
    pipeline = transformers.pipeline("text-classification", model, top_k=None, **options)
    items = (
        one if isinstance(one, str) else {"text": one[0], "text_pair": one[1]} for one in inputs
    )
    answers = [pipeline([item], truncation=True)[0] for item in items]
    return np.array(
        [[one["score"] for one in sorted(row, key=lambda s: s["label"])] for row in answers]
    )


def assert_like_pipeline(folder):
    model, texts, pairs = inure.load(folder), [*SHORT, LONG], [SHORT[:2], (LONG, SHORT[2])]
    expected = piped(folder, texts + pairs)
    assert np.ptp(expected[:, 0]) > 1e-3  # The scores do depend on the text.
    for found in (
        np.vstack([model([one]) for one in texts + pairs]),
        np.vstack([model(texts), model(pairs)]),
    ):
        np.testing.assert_allclose(found, expected, atol=2e-5)


def harden(model, out, rows=ROWS[:12], method=None, **settings):
    options = {"attacks": "spacing", "max_queries": 1, "eval_rows": 2, "method": method}
    if rows[0] in ROWS:
        options["label_map"] = {"positive": 1, "negative": 0}
    return inure.harden(model, rows, out=out, settings=ONE_STEP | settings, **options)


@pytest.mark.parametrize("family", FAMILIES)
def test_scores_are_a_pipelines_before_and_after_hardening(tmp_path, family):
    start, out = saved(tmp_path / "start", family), str(tmp_path / "out")
    assert_like_pipeline(start)
    harden(start, out, [*ROWS[:11], {"text": SHORT[2], "label": "negative"}], tries=1)
    assert_like_pipeline(out)
    old, new = (load_classifier(name, None, "cpu") for name in (start, out))
    assert not torch.equal(weights(old.model), weights(new.model))
    inputs = [(text,) for text in (*SHORT, LONG)]
    assert new.encode(inputs) == old.encode(inputs)
    assert new.tokenizer.padding_side == old.tokenizer.padding_side
    assert new.encode([("a grеat story",)]) == new.encode(inputs[:1])  # A Cyrillic е


def test_hardening_keeps_a_tokenizers_settings(tmp_path):
    start = saved(tmp_path / "start", "bert")
    kept = {"padding_side": "left", "split_special_tokens": True, "chat_template": "{{ messages }}"}
    transformers.AutoTokenizer.from_pretrained(start, **kept).save_pretrained(start)
    harden(start, tmp_path / "out", tries=0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "out")
    assert {key: getattr(tokenizer, key) for key in kept} == kept
    assert tokenizer("a [SEP] a")["input_ids"].count(tokenizer.sep_token_id) == 1


def without_architectures(folder):
    path = Path(folder, "config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"architectures": None}))
    return folder


def test_without_architectures_the_weights_say_what_a_model_is(tmp_path, no_baseline):
    assert_like_pipeline(without_architectures(saved(tmp_path / "classifier", "gpt2")))
    bare = without_architectures(saved(tmp_path / "bare", "bert", "AutoModel"))
    with pytest.raises(inure.InputError, match="not a trained classifier"):
        inure.load(bare)
    assert inure.load(harden(bare, tmp_path / "out", method="plain").folder).labels == ["0", "1"]


def test_a_nested_config_serves_a_prompt_and_replies(tmp_path, no_baseline):
    start = saved(tmp_path / "start", "gemma3", "AutoModelForCausalLM")
    victim = load_prompted(start, None, "cpu", "{text} it is", ["boring", "great"])
    assert 20 < len(victim.encode([(LONG,)])[0]) <= 34
    run = harden(start, tmp_path / "out", DIALOGUES[:12], "plain", max_reply_tokens=2)
    assert inure.load(run.folder).predict("a story")[0].keys() == {"text", "reply"}


@pytest.mark.parametrize("family", ["albert", "mpnet", "xlnet"])
def test_lora_finds_layers_that_are_not_marked(tmp_path, family):
    start = saved(tmp_path / "start", family)
    harden(start, tmp_path / "out", method="plain", lora_rank=1)
    old, new = (transformers.AutoModel.from_pretrained(name) for name in (start, tmp_path / "out"))
    pairs = zip(*(getattr(m, "encoder", m).parameters() for m in (old, new)), strict=True)
    moved = [b - a for a, b in pairs if not torch.equal(a, b)]
    assert {int(torch.linalg.matrix_rank(one, atol=1e-5)) for one in moved} == {1}


@pytest.mark.parametrize("form", ["folder", "PeftModel", "loaded by transformers"])
def test_an_adapter_is_scored_and_trained_as_its_merged_model(tmp_path, form):
    labels = 3 if form == "folder" else 2  # The base model's config says 2.
    base, folder = saved(tmp_path / "base", "bert", "AutoModel"), str(tmp_path / "adapter")
    load = transformers.AutoModelForSequenceClassification.from_pretrained
    config = peft.LoraConfig(task_type="SEQ_CLS", r=2, init_lora_weights=False)
    adapted, tokenizer = (
        peft.get_peft_model(load(base, num_labels=labels), config).eval(),
        tokenizer_of("bert"),
    )
    adapted.save_pretrained(folder)
    with torch.no_grad():
        expected = adapted(**tokenizer(SHORT, padding=True, return_tensors="pt")).logits.softmax(-1)
    model = (
        folder
        if form == "folder"
        else (adapted if form == "PeftModel" else load(folder), tokenizer)
    )
    np.testing.assert_allclose(inure.load(model)(SHORT), expected, atol=2e-5)
    harden(model, tmp_path / "out", method="plain", learning_rate=1e-9)
    assert not list(tmp_path.glob("out/adapter*"))
    np.testing.assert_allclose(piped(str(tmp_path / "out"), SHORT), expected, atol=2e-5)
    assert any("lora" in name for name, _ in adapted.named_parameters())


@pytest.mark.parametrize(
    ("family", "kind", "task"),
    [("llama", "AutoModelForCausalLM", "CAUSAL_LM"), ("bert", "AutoModel", "FEATURE_EXTRACTION")],
)
def test_an_adapter_without_a_head_is_a_bare_model(tmp_path, family, kind, task):
    model = getattr(transformers, kind).from_pretrained(saved(tmp_path / "base", family, kind))
    config = peft.LoraConfig(task_type=task, r=2, init_lora_weights=False)
    adapted, folder = peft.get_peft_model(model, config), str(tmp_path / "adapter")
    adapted.save_pretrained(folder)
    assert is_bare_encoder(folder)
    start = new_classifier(folder, CLASSES, "cpu", 0).model.base_model
    assert torch.equal(weights(start), weights(adapted.merge_and_unload().base_model))


def test_a_tokenizer_that_is_only_a_sentencepiece_file(tmp_path):
    start, pieces = saved(tmp_path, "albert"), io.BytesIO()
    texts = (row["text"] for row in ROWS)
    specials = {"pad_id": 0, "unk_id": 1, "bos_id": -1, "eos_id": -1, "minloglevel": 2}
    specials["control_symbols"] = ["[CLS]", "[SEP]", "[MASK]"]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=texts, model_writer=pieces, vocab_size=40, num_threads=1, **specials
    )
    for path in tmp_path.glob("tokenizer*"):
        path.unlink()
    (tmp_path / "spiece.model").write_bytes(pieces.getvalue())
    own = sentencepiece.SentencePieceProcessor(model_proto=pieces.getvalue()).encode(SHORT[0])
    assert load_classifier(start, None, "cpu").encode([SHORT[:1]])[0].ids == (2, *own, 3)
