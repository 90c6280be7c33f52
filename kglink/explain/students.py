"""Small matchers that learn from labelled pairs of records, and know nothing else."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from kglink.core.arrays import Flags
from kglink.core.errors import SettingsError
from kglink.explain.functions import Row, as_record


class Pair(NamedTuple):
    source: Row
    target: Row
    key: Hashable = None  # for a teacher or an explainer that needs to know which pair an edit came from


Predictor = Callable[[Sequence[Pair]], Flags]
Student = Callable[[Sequence[Pair], Flags, int], Predictor]  # learns from pairs, their labels and a seed


def light(pairs: Sequence[Pair], labels: Flags, seed: int) -> Predictor:
    """Logistic regression on which words the records share, and on how much of each value the other record has."""
    from sklearn.feature_extraction import FeatureHasher
    from sklearn.linear_model import SGDClassifier

    hasher = FeatureHasher(2**16)
    model = SGDClassifier("log_loss", max_iter=40, tol=None, random_state=seed)
    model.fit(hasher.transform(map(_features, pairs)), labels)
    return lambda asked: model.predict(hasher.transform(map(_features, asked)))


def _features(pair: Pair) -> dict[str, float]:
    sides = [
        {value.property: set(re.findall(r"\w+", value.text.casefold())) for value in as_record(row).values}
        for row in (pair.source, pair.target)
    ]
    whole = [set().union(*side.values()) for side in sides]
    features: dict[str, float] = {}
    for side, (own, other) in enumerate(zip(sides, reversed(whole), strict=True)):
        features |= {f"{side} {word in other} {word}": len(whole[side]) ** -0.5 for word in whole[side]}
        for name, words in own.items():
            for kind, some in (("words", words), ("codes", {word for word in words if not word.isalpha()})):
                if some:
                    features[f"{side} {name} {kind} shared"] = len(some & other) / len(some)
                    features[f"{side} {name} {kind} lacking"] = len(some - other) / len(some)
    return features


def distilbert(
    pairs: Sequence[Pair],
    labels: Flags,
    seed: int,
    *,
    model: str = "distilbert/distilbert-base-uncased",
    epochs: int = 40,
    batch: int = 64,
    length: int = 256,
    rate: float = 3e-5,
) -> Predictor:
    """Fine-tunes a transformer on the two records' text. The defaults are Minun's, and want a GPU."""
    import torch

    try:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer
    except ImportError as error:
        raise SettingsError("This student needs transformers. Install kglink with its extra `text`.") from error

    torch.manual_seed(seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer = AutoTokenizer.from_pretrained(model)
    network = AutoModelForSequenceClassification.from_pretrained(model, num_labels=2).to(device)
    optimizer = torch.optim.AdamW(network.parameters(), rate, fused=True)

    def logits(some: Sequence[Pair]) -> Any:
        texts = [_text(pair.source) for pair in some], [_text(pair.target) for pair in some]
        tokens = tokenizer(*texts, truncation=True, max_length=length, padding=True, return_tensors="pt").to(device)
        return network(tokens["input_ids"], tokens["attention_mask"]).logits

    network.train()
    for _ in range(epochs):
        for rows in torch.split(torch.randperm(len(pairs)), batch):
            answers = torch.tensor(labels[rows.tolist()], dtype=torch.long, device=device)
            optimizer.zero_grad()
            loss: Any = torch.nn.functional.cross_entropy(logits([pairs[row] for row in rows.tolist()]), answers)
            loss.backward()
            optimizer.step()
    network.eval()

    def predict(asked: Sequence[Pair]) -> Flags:
        with torch.no_grad():
            parts = [logits(asked[start : start + batch]).argmax(1).cpu() for start in range(0, len(asked), batch)]
        return np.concatenate(parts).astype(bool)

    return predict


def _text(row: Row) -> str:
    return " ; ".join(value.text for value in as_record(row).values)


STUDENTS: dict[str, Student] = {"light": light, "distilbert": distilbert}
