"""Small matchers that learn from labelled pairs of records, and know nothing else."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from kglink.core.arrays import Flags
from kglink.core.errors import SettingsError
from kglink.explain.functions import Row, as_record
from kglink.explain.words import bare

_MARK_SCALE = 0.1  # at the start, about the size of a word's embedding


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


def transformer(
    pairs: Sequence[Pair],
    labels: Flags,
    seed: int,
    *,
    model: str = "google/bert_uncased_L-2_H-128_A-2",
    epochs: int = 10,
    batch: int = 16,
    length: int = 32,
    rate: float = 5e-4,
    marks: bool = True,
) -> Predictor:
    """Fine-tunes the layers of a pretrained encoder on the first `length` tokens of each record.

    With `marks`, each token says whether the other record has it: a few hundred pairs cannot teach a small model that.
    The matches together weigh as much as the other pairs, so that a lesson gains nothing just by being a match.
    """
    import torch

    try:
        from transformers import AutoModel, AutoTokenizer
    except ImportError as error:
        raise SettingsError("This student needs transformers. Install kglink with its extra `text`.") from error

    torch.manual_seed(seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer = AutoTokenizer.from_pretrained(model)
    encoder = AutoModel.from_pretrained(model, attn_implementation="eager").eval()  # no dropout: it is slow on a CPU
    words = encoder.get_input_embeddings().requires_grad_(False)
    marker, head = torch.nn.Embedding(4, words.embedding_dim), torch.nn.Linear(words.embedding_dim, 1)
    marker.requires_grad_(marks).weight.data *= _MARK_SCALE * marks
    head.weight.data.zero_()
    network = torch.nn.ModuleList([encoder, marker, head]).to(device)

    def encoded(some: Sequence[Pair]) -> list[Any]:
        return [torch.tensor(_tokens(pair, tokenizer, length), device=device) for pair in some]

    def logits(rows: list[Any]) -> Any:
        token, side, mark = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).unbind(2)
        mask, sides = mark > 0, {"token_type_ids": side} if getattr(encoder.config, "type_vocab_size", 0) > 1 else {}
        states = encoder(inputs_embeds=words(token) + marker(mark), attention_mask=mask, **sides).last_hidden_state
        return head((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))[:, 0].float()

    examples, answers = encoded(pairs), torch.tensor(labels, dtype=torch.float, device=device)
    loss = torch.nn.BCEWithLogitsLoss(pos_weight=1 / answers.mean() - 1)
    batches = [rows.tolist() for _ in range(epochs) for rows in torch.split(torch.randperm(len(pairs)), batch)]
    optimizer = torch.optim.AdamW(network.parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for rows in batches:
        optimizer.zero_grad()
        loss(logits([examples[row] for row in rows]), answers[rows]).backward()
        optimizer.step()
        schedule.step()

    def predict(asked: Sequence[Pair]) -> Flags:
        with torch.no_grad():
            parts = [logits(encoded(asked[start : start + batch])).cpu() for start in range(0, len(asked), batch)]
        return np.concatenate(parts) > 0

    return predict


def _tokens(pair: Pair, tokenizer: Any, length: int) -> list[tuple[int, int, int]]:
    """Each token with its side and its mark: 3 if the other record has its word, 2 if only the token, and else 1."""
    rows = pair.source, pair.target
    sides = [_spelt(tokenizer, " ; ".join(value.text for value in as_record(row).values)) for row in rows]
    tokens = [(tokenizer.cls_token_id, 0, 1)]
    for side, (own, other) in enumerate(zip(sides, reversed(sides), strict=True)):
        held = set(chain.from_iterable(other))
        tokens += [(token, side, 3 if word in held else 1 + (token in held)) for token, word in own[:length]]
        tokens.append((tokenizer.sep_token_id, side, 1))
    return tokens


def _spelt(tokenizer: Any, text: str) -> list[tuple[int, str]]:
    """Each token with the word that it is part of."""
    words = text.split()
    tokens, bared = tokenizer(words, is_split_into_words=True, add_special_tokens=False), list(map(bare, words))
    return [(token, bared[place]) for token, place in zip(tokens["input_ids"], tokens.word_ids(), strict=True)]


# Minun's model and sizes, which want a GPU.
distilbert = partial(
    transformer, model="distilbert/distilbert-base-uncased", epochs=40, batch=64, length=126, rate=3e-5, marks=False
)
STUDENTS: dict[str, Student] = {"light": light, "bert": transformer, "distilbert": distilbert}
