"""A tiny task, a word-counting model for it, and tiny random transformers."""

import itertools
import json
import random
import string

import numpy as np
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

POSITIVE = ["wonderful", "great", "lovely", "brilliant"]
NEGATIVE = ["terrible", "awful", "boring", "dreadful"]
NOUNS = ["movie", "story", "acting", "music", "ending", "script"]
FRAMES = ["the {1} was {0}", "a {0} {1}", "what a {0} {1} it is", "i found the {1} {0} today"]

ROWS = [
    {"text": frame.format(word, noun), "label": "positive" if word in POSITIVE else "negative"}
    for word, noun, frame in itertools.product(POSITIVE + NEGATIVE, NOUNS, FRAMES)
]
random.Random(0).shuffle(ROWS)
PRAISE = ["精彩", "优秀", "美妙", "漂亮"]
BLAME = ["糟糕", "无聊", "难看", "失望"]
CHINESE_ROWS = [
    {"text": frame.format(word, noun), "label": "positive" if word in PRAISE else "negative"}
    for word, noun, frame in itertools.product(
        PRAISE + BLAME,
        ["电影", "故事", "表演", "音乐"],
        ["{1}很{0}", "{0}的{1}", "我觉得{1}太{0}了"],
    )
]
random.Random(0).shuffle(CHINESE_ROWS)
QUICK_TRAINING = {"epochs": 6, "batch_size": 16, "learning_rate": 3e-3}


def count_words(texts):
    """Logits for negative and positive. Without a word that it knows, it leans to negative."""
    logits = []
    for text in texts:
        words = (text if isinstance(text, str) else " ".join(text)).split()
        score = sum(word in POSITIVE for word in words) - sum(word in NEGATIVE for word in words)
        logits.append([0.5, 2.0 * score])
    return np.array(logits)


def named_scores(texts):
    return [{"negative": row[0], "positive": row[1]} for row in count_words(texts)]


def flag_names(result):
    return {flag.partition(":")[0] for flag in result.summary["flags"]}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def apply_records(text, edits, field="text"):
    """Independent of the code under test: replace spans from the right."""
    for edit in reversed([edit for edit in edits if edit["field"] == field]):
        assert text[edit["start"] : edit["end"]] == edit["original"]
        text = text[: edit["start"]] + edit["replacement"] + text[edit["end"] :]
    return text


def chinese_tokenizer(family, folder):
    characters = sorted({*"".join(row["text"] for row in CHINESE_ROWS), *"加微薇信好女子，"})
    letters = [prefix + letter for letter in string.ascii_lowercase for prefix in ("", "##")]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *characters]
    if family != "roc_bert":
        return transformers.BertTokenizer(vocab={token: at for at, token in enumerate(tokens)})
    files = [folder / name for name in ("vocab.txt", "word_shape.json", "word_pronunciation.json")]
    folder.mkdir(exist_ok=True)
    files[0].write_text("\n".join(tokens) + "\n", encoding="utf-8")
    for file, kinds in zip(files[1:], (7, 11), strict=True):
        file.write_text(json.dumps({token: at % kinds for at, token in enumerate(tokens)}))
    return transformers.RoCBertTokenizer(*map(str, files))


def tokenizer_for(family):
    texts = [row["text"] for row in ROWS]
    if family in ("bert", "electra"):
        letters = [prefix + letter for letter in string.ascii_lowercase for prefix in ("", "##")]
        words = sorted({word for text in texts for word in text.split()} - set(letters))
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *words]
        return transformers.BertTokenizer(vocab={token: at for at, token in enumerate(tokens)})
    specials = (
        ["<s>", "<pad>", "</s>", "<unk>", "<mask>"] if family == "roberta" else ["<|endoftext|>"]
    )
    bpe = ByteLevelBPETokenizer()
    bpe.train_from_iterator(texts, vocab_size=500, special_tokens=specials, show_progress=False)
    learnt = json.loads(bpe.to_str())["model"]
    kind = transformers.RobertaTokenizer if family == "roberta" else transformers.GPT2Tokenizer
    return kind(vocab=learnt["vocab"], merges=[tuple(pair) for pair in learnt["merges"]])


def save_tiny(folder, family, kind=None, chinese=False, **options):
    """By default a bare language model, which is also its own UnGAT generator."""
    tokenizer = chinese_tokenizer(family, folder) if chinese else tokenizer_for(family)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    if family == "gpt2":
        sizes |= {"bos_token_id": 0, "eos_token_id": 0}
    else:
        sizes |= {"intermediate_size": 64}
    if family == "roc_bert":
        sizes |= {"shape_vocab_size": 7, "pronunciation_vocab_size": 11}
        sizes |= {"shape_embed_dim": 8, "pronunciation_embed_dim": 8}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), **{"max_position_embeddings": 66} | sizes | options
    )
    torch.manual_seed(0)
    kind = kind or ("AutoModelForCausalLM" if family == "gpt2" else "AutoModelForMaskedLM")
    getattr(transformers, kind).from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


CHAT_TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}assistant:{% endif %}"
)
DIALOGUES = [
    {
        "persona": ["i found the music"],
        "history": [f"what a {NOUNS[at % 6]}", NOUNS[at // 6 % 6], row["text"]],
        "response": "what a lovely story" if row["label"] == "positive" else "it is boring",
    }
    for at, row in enumerate(ROWS)
]
MISSPELT = {word: word[:2] + word[3:] for word in POSITIVE + NEGATIVE}
ATTACK_PAIRS = [
    {"text": text, "adversarial": " ".join(MISSPELT.get(word, word) for word in text.split())}
    for text in (row["text"] for row in ROWS)
]


def save_tiny_writer(folder, family, **options):
    """A sequence-to-sequence model, a decoder, or for `llama` a decoder with a chat template."""
    if family == "gpt2":
        return save_tiny(folder, family, **options)
    tokenizer = tokenizer_for("gpt2" if family == "llama" else "roberta")
    sizes = {
        "bart": {
            "d_model": 32,
            "encoder_layers": 1,
            "decoder_layers": 1,
            "dropout": 0,
            "init_std": 0.1,
        }
        | {"encoder_attention_heads": 4, "decoder_attention_heads": 4}
        | {"encoder_ffn_dim": 64, "decoder_ffn_dim": 64, "max_position_embeddings": 96},
        "t5": {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1, "num_heads": 4}
        | {"pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 1, "dropout_rate": 0},
        "llama": {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1}
        | {"num_attention_heads": 2, "bos_token_id": 0, "eos_token_id": 0},
    }[family]
    tokenizer.chat_template = CHAT_TEMPLATE if family == "llama" else None
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), **sizes | options)
    torch.manual_seed(0)
    kind = "AutoModelForCausalLM" if family == "llama" else "AutoModelForSeq2SeqLM"
    getattr(transformers, kind).from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def weights(model):
    return torch.cat([parameter.detach().flatten() for parameter in model.parameters()])
