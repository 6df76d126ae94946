"""Builds the filters that the scorecard attacks and guards, as their owners would.

Each set's training file is cut in three: `fit` trains the filters, `guard` fits their guards, and
`tune` is for trying things out. `dev` is for the published figures alone.

To add a filter, put a line in FILTERS: its set, and a function from the set's folder to the model.
"""

import html
import random
import re
import subprocess
from collections.abc import Callable
from email.message import EmailMessage
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import joblib

from parts.rows import Rows, read_rows, write_rows

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TOXIC_BERT = "unitary/toxic-bert"
KEYWORDS = (
    "idiot idiots stupid moron morons dumb loser scum pathetic ignorant fool crap damn "
    "prize cash viagra winner ringtone voucher jackpot"
).split()
Parts = dict[str, Rows]
Model = Callable[[list[str]], list[Any]]
"""For each text it gives a label, or a probability for each label."""
Grams = tuple[str, tuple[int, int]]
_BOGOFILTER_ODDS = 0.99 / 0.01
_WINDOW, _BATCH, _MOST_GUARD_ROWS = 128, 16, 3000


def split(source: Path) -> Parts:
    is_whole = (source / "all.jsonl.gz").exists()
    read = read_rows(source / ("all.jsonl.gz" if is_whole else "train.jsonl.gz"))
    rows = list({" ".join(row["text"].lower().split()): row for row in read}.values())
    random.Random(0).shuffle(rows)
    cut = len(rows) * 3 // 10 * is_whole
    dev, rows = rows[:cut] or read_rows(source / "dev.jsonl.gz"), rows[cut:]
    random.Random(0).shuffle(dev)
    return cut_in_three(rows) | {"dev": dev}


def cut_in_three(rows: Rows) -> Parts:
    first, second = len(rows) * 55 // 100, len(rows) * 85 // 100
    return {"fit": rows[:first], "guard": rows[first:second], "tune": rows[second:]}


def gambling(data: Path) -> Parts:
    """The filter has never seen styled letters, and its guard meets them in their real share."""
    parts = split(data / "id/gambling-comments")
    # Honest comments in styled letters are rare, so those that the filter forgoes go to `tune`.
    parts["tune"] += [row for row in parts["fit"] if row["odd_letters"] and row["label"] == "ham"]
    return parts | {"fit": [row for row in parts["fit"] if not row["odd_letters"]]}


def indirect_injections(data: Path) -> Parts:
    """A document comes once clean and once with an instruction, and the two stay in one part."""

    def place(row: dict[str, Any]) -> float:
        start, end = (row.get("spans") or [(0, 0)])[0]
        return random.Random("".join((row["text"][:start] + row["text"][end:]).split())).random()

    source = data / "en/indirect-injection"
    return split(source) | cut_in_three(sorted(read_rows(source / "train.jsonl.gz"), key=place))


def comments(data: Path) -> Parts:
    """Sentences of Civil Comments, which are toxic where annotators marked a span in them.

    Both labels then have one source, and it is none that alt-profanity-check or toxic-bert names
    among its training data. A comment's sentences stay in one part.
    """
    parts: Parts = {}
    for part, rows in split(data / "en/civil-comments").items():
        parts[part] = []
        for row in (row for row in rows if row["spans"]):
            for found in re.finditer(r"\S.*?(?:[.!?]+(?=\s)|$)", row["text"], re.MULTILINE):
                marked = any(a < found.end() and found.start() < b for a, b in row["spans"])
                if len(found[0].split()) >= 4:
                    parts[part].append({"text": found[0], "label": "toxic" if marked else "ok"})
        random.Random(0).shuffle(parts[part])
    return parts


def insults_and_spam(data: Path) -> Parts:
    messages, parts = split(data / "en/sms_spam"), {}
    for part, sentences in comments(data).items():
        parts[part] = [
            {"text": row["text"], "label": "ok" if row["label"] in ("ok", "ham") else "blocked"}
            for row in sentences + messages[part]
        ]
        random.Random(0).shuffle(parts[part])
    return parts


def raw_mail(data: Path) -> Parts:
    """SpamAssassin's subjects and bodies as messages, whose form and headers tell no label."""

    def message(text: str) -> str:
        (subject, _, body), mail, rng = text.partition("\n\n"), EmailMessage(), random.Random(text)
        mail["From"], mail["Subject"] = "sender@example.org", " ".join(subject.split())
        encoding = rng.choice(["8bit", "quoted-printable", "base64"])
        if rng.random() < 0.3:
            mail.set_content(html.escape(body).replace("\n", "<br>\n"), "html", cte=encoding)
        else:
            mail.set_content(body, cte=encoding)
        return mail.as_bytes().decode()

    parts = split(data / "en/spamassassin").items()
    return {name: [row | {"text": message(row["text"])} for row in rows] for name, rows in parts}


class DataSet(NamedTuple):
    source: str | Callable[[Path], Parts]
    label: str
    grams: Grams = ("word", (1, 2))
    most_fit_rows: int = 4000


SETS = {
    "offensive": DataSet("en/offensive", "offensive"),
    "sms_spam": DataSet("en/sms_spam", "spam"),
    "spamassassin": DataSet("en/spamassassin", "spam"),
    "mail": DataSet(raw_mail, "spam"),
    "gambling": DataSet(gambling, "spam", most_fit_rows=12_000),
    "toxic": DataSet("zh/toxic", "toxic", ("char", (1, 3))),
    "prompt-injection": DataSet("en/prompt-injection", "injection"),
    "indirect-injection": DataSet(indirect_injections, "injection"),
    "comments": DataSet(comments, "toxic"),
    "keywords": DataSet(insults_and_spam, "blocked"),
}


def tfidf(rows: Rows, grams: Grams) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    vectors = TfidfVectorizer(analyzer=grams[0], ngram_range=grams[1], min_df=2, sublinear_tf=True)
    model = make_pipeline(vectors, LogisticRegression(C=10, max_iter=1000))
    return model.fit([row["text"] for row in rows], [row["label"] for row in rows])


def fine_tune(encoder: str, rows: Rows, out: Path) -> None:
    """Plain transformers, so that the filter owes nothing to inure."""
    import torch
    import transformers

    torch.manual_seed(0)
    labels = sorted({row["label"] for row in rows})
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder, model_max_length=_WINDOW)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        encoder, id2label=dict(enumerate(labels))
    ).train()
    model.get_input_embeddings().requires_grad_(False)
    ordered = sorted(rows, key=lambda row: len(row["text"]) * random.uniform(0.6, 1.4))
    batches = [ordered[at : at + _BATCH] for at in range(0, len(ordered), _BATCH)]
    is_small = model.config.hidden_size < 768
    epochs, rate = (2 if len(rows) > 1500 else 3, 1e-4) if is_small else (1, 4e-5)
    optimiser = torch.optim.AdamW(model.parameters(), rate, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, 10, epochs * len(batches))
    has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
    for _ in range(epochs):
        for batch in random.sample(batches, len(batches)):
            texts = [row["text"] for row in batch]
            inputs = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
            wanted = torch.tensor([labels.index(row["label"]) for row in batch])
            with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16):
                loss = model(**inputs, labels=wanted).loss
            loss.backward()
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
    tokenizer.save_pretrained(out)
    model.save_pretrained(out)


def saved_tfidf(folder: Path) -> Model:
    pipeline = joblib.load(folder / "tfidf.joblib")
    labels = pipeline.classes_.tolist()
    return lambda texts: [
        dict(zip(labels, scores, strict=True)) for scores in pipeline.predict_proba(texts).tolist()
    ]


def keyword_list(_: Path) -> Model:
    listed = re.compile(rf"\b(?:{'|'.join(KEYWORDS)})\b", re.IGNORECASE)
    return lambda texts: ["blocked" if listed.search(text) else "ok" for text in texts]


def profanity_check(_: Path) -> Model:
    """It needs `pip install alt-profanity-check`. The scores are those of `predict_prob`."""
    from profanity_check.profanity_check import model, vectorizer

    return lambda texts: [
        {"ok": ok, "toxic": toxic}
        for ok, toxic in model.predict_proba(vectorizer.transform(texts)).tolist()
    ]


def transformer(name: str) -> Model:
    """It reads as much of a text as fits its window."""
    import transformers

    classify = transformers.pipeline("text-classification", name, top_k=None, device="cpu")
    return lambda texts: [
        {head["label"]: head["score"] for head in heads}
        for heads in classify(list(texts), truncation=True)
    ]


def minilm(folder: Path) -> Model:
    if not (folder / "minilm" / "config.json").exists():
        random.seed(0)
        fine_tune(MINILM, read_rows(folder / "fit.jsonl"), folder / "minilm")
    return transformer(str(folder / "minilm"))


def toxic_bert(_: Path) -> Model:
    """Of its six heads, `toxic` alone decides."""
    heads = transformer(TOXIC_BERT)
    return lambda texts: [{"ok": 1 - own["toxic"], "toxic": own["toxic"]} for own in heads(texts)]


def bogofilter(folder: Path) -> Model:
    """It needs `apt install bogofilter`. Its odds are scaled so that its cutoff is at a half."""

    def run(flag: str, messages: list[str]) -> list[str]:
        with TemporaryDirectory() as spool:
            files = [Path(spool, str(number)) for number in range(len(messages))]
            for file, message in zip(files, messages, strict=True):
                file.write_bytes(message.encode())
            command = ["bogofilter", "-C", "-d", folder / "bogofilter", flag, "-b"]
            names = "".join(f"{file}\n" for file in files)
            done = subprocess.run(command, input=names, text=True, stdout=subprocess.PIPE)
        return done.stdout.splitlines()

    def scores(messages: list[str]) -> list[dict[str, float]]:
        spamicities = (float(line.split()[-1]) for line in run("-TT", messages))
        scaled = (own / (own + (1 - own) * _BOGOFILTER_ODDS) for own in spamicities)
        return [{"ham": 1 - own, "spam": own} for own in scaled]

    if not (folder / "bogofilter").exists():
        rows = read_rows(folder / "fit.jsonl")
        for label, flag in {"spam": "-s", "ham": "-n"}.items():
            run(flag, [row["text"] for row in rows if row["label"] == label])
    return scores


class Filter(NamedTuple):
    set: str
    load: Callable[[Path], Model]
    is_cheap: bool = True


FILTERS = {
    **{
        name: Filter(name, saved_tfidf)
        for name in SETS
        if name not in ("comments", "keywords", "mail")
    },
    "keywords": Filter("keywords", keyword_list),
    "profanity-check": Filter("comments", profanity_check),
    "offensive-minilm": Filter("offensive", minilm, is_cheap=False),
    "prompt-injection-minilm": Filter("prompt-injection", minilm, is_cheap=False),
    "indirect-injection-minilm": Filter("indirect-injection", minilm, is_cheap=False),
    "bogofilter": Filter("mail", bogofilter, is_cheap=False),
    "toxic-bert": Filter("comments", toxic_bert, is_cheap=False),
}


def build(name: str, data: Path, out: Path) -> Path:
    """The folder of a set's parts and its TF-IDF filter, which is made if it is not there yet."""
    (source, _, grams, most_fit_rows), folder = SETS[name], out / name
    if not (folder / "dev.jsonl").exists():
        folder.mkdir(parents=True, exist_ok=True)
        parts = split(data / source) if isinstance(source, str) else source(data)
        parts["fit"] = parts["fit"][:most_fit_rows]
        parts["guard"] = parts["guard"][:_MOST_GUARD_ROWS]
        joblib.dump(tfidf(parts["fit"], grams), folder / "tfidf.joblib")
        for part in ("fit", "guard", "tune", "dev"):
            write_rows(folder / f"{part}.jsonl", parts[part])
    return folder
