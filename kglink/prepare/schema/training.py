"""Train the column networks h and g without labels. Only this module of the stage imports torch.

Two samples from disjoint halves of a column are a match, and so are columns of one name in different tables.
The other columns of a batch are the non-matches.
"""

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from kglink.core.errors import InputError
from kglink.core.text.normalize import term_words
from kglink.prepare.schema import kinds
from kglink.prepare.schema.encoder import ColumnEncoder
from kglink.prepare.schema.kinds import Ints, Kind
from kglink.prepare.schema.values import Values
from kglink.progress import SILENT, Progress

_WIDTH, _EMBEDDING, _SUBWORD_WIDTH, _LSTM_WIDTH = 96, 48, 48, 24
_BATCH = 192
_SAMPLE = {Kind.NUMBER: 64, Kind.WORDS: 24, Kind.STRING: 16}
_NON_MATCHES_PER_MATCH = 100  # their weight in the loss; at 1 the near misses would hardly count
_NON_MATCHES_FOR_G = 200
_ADJUSTMENT_STEPS = 400
_NAMESAKE_SHARE = 0.15
_OTHER_ENCODER_SHARE = 0.08  # the line between words and strings is thin, so their two spaces must agree


def train_encoder(
    columns: pl.DataFrame,
    steps: int,
    *,
    start: ColumnEncoder | None = None,
    adjust: bool = True,
    progress: Progress = SILENT,
) -> ColumnEncoder:
    """Train on a frame of `name` and `values`, a list of texts.

    `start` gives the weights to go on from. Without `adjust`, g stays 0, which is the paper's ablation.
    """
    rate = 5e-4 if start else 6e-3
    return _fit(_networks(start, adjust), _Corpus(columns), steps, rate, _NON_MATCHES_PER_MATCH, progress)


def refit_adjustment(columns: pl.DataFrame, encoder: ColumnEncoder, progress: Progress = SILENT) -> ColumnEncoder:
    """Fit g afresh to the finished h. While h still moves, it takes over much of the job of g."""
    kept = ColumnEncoder({name: array for name, array in encoder.weights.items() if ".g." not in name})
    networks = _networks(kept, adjust=True)
    for name, parameter in networks.named_parameters():
        parameter.requires_grad_(name not in kept.weights)
    return _fit(networks, _Corpus(columns), _ADJUSTMENT_STEPS, 2e-3, _NON_MATCHES_FOR_G, progress)


def _networks(start: ColumnEncoder | None, adjust: bool) -> "_Networks":
    with torch.random.fork_rng():
        torch.manual_seed(0)
        networks = _Networks(adjust)
    if start:
        networks.load_state_dict({name: torch.tensor(array) for name, array in start.weights.items()}, strict=False)
    return networks


def _fit(
    networks: "_Networks", corpus: "_Corpus", steps: int, rate: float, non_matches: float, progress: Progress
) -> ColumnEncoder:
    random = np.random.default_rng(0)
    optimizer = torch.optim.AdamW(networks.parameters(), fused=True)
    for step in range(steps):
        progress.step("Training on columns", step, steps)
        optimizer.param_groups[0]["lr"] = rate * min((step + 1) / 30, 1) * (1 - step / steps)
        optimizer.zero_grad()
        for_matches, for_non_matches = _losses(networks, corpus, random)
        (for_matches + non_matches * for_non_matches).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(networks.parameters(), 2)
        optimizer.step()
    return ColumnEncoder({name: array.numpy() for name, array in networks.state_dict().items()})


class _Corpus:
    """Every column's values, shuffled and laid end to end."""

    def __init__(self, columns: pl.DataFrame) -> None:
        columns = columns.filter(pl.col("values").list.len() >= 4).with_row_index("column")
        if len(columns) < 2:
            raise InputError("Training needs at least two columns with four values each. Give more tables.")
        values = columns.select("column", text="values").explode("text")
        values = values.sample(fraction=1, shuffle=True, seed=0).sort("column", maintain_order=True)
        texts = values["text"].unique().sort()
        column, value, read = (
            values["column"].to_numpy(),
            texts.search_sorted(values["text"]).to_numpy(),
            Values.of(texts),
        )
        self.kinds = kinds.infer_kinds(read, column, value, len(columns))
        is_kept = (self.kinds[column] != Kind.NUMBER) | ~np.isnan(read.number[value])
        self.sizes, self.text_ids = np.bincount(column[is_kept]), value[is_kept]
        self.starts = self.sizes.cumsum() - self.sizes
        self.numbers, every = read.number[self.text_ids].astype(np.float32), np.arange(len(read))
        self.words, self.strings = kinds.word_bytes(read, every), kinds.string_bytes(read, every)
        words = term_words(columns["name"])
        name = pl.format("{} {}", words, pl.Series(self.kinds == Kind.NUMBER))
        name = pl.when(words.str.contains("[a-z]{3}")).then(name).otherwise(pl.col("column").cast(pl.String))
        self.variables = columns.select(name.rank("dense") - 1).to_series().to_numpy().astype(np.int64)
        self.by_variable = np.argsort(self.variables, kind="stable")
        self.namesakes = np.bincount(self.variables)

    def namesake(self, columns: Ints, random: np.random.Generator) -> Ints:
        """For each column, one of the same variable: itself where it has no other."""
        variables = self.variables[columns]
        firsts = (self.namesakes.cumsum() - self.namesakes)[variables]
        return np.asarray(self.by_variable[firsts + random.integers(self.namesakes[variables])])

    def sample(self, columns: Ints, turns: np.ndarray, size: int) -> Ints:
        """(columns, size) positions, from the half of each column that begins `turns` of the way round it."""
        sizes = self.sizes[columns, None]
        within = (turns[:, None] * sizes).astype(np.int64) + np.arange(size) % (sizes // 2)
        return np.asarray(self.starts[columns, None] + within % sizes)


class _Networks(nn.Module):
    def __init__(self, adjust: bool) -> None:
        super().__init__()
        self.subwords = nn.EmbeddingBag(kinds.SUBWORD_BUCKETS, _SUBWORD_WIDTH, include_last_offset=True)
        self.characters = nn.Embedding(256, 16)
        self.lstm = nn.LSTM(16, _LSTM_WIDTH, batch_first=True, bidirectional=True)
        nn.init.normal_(self.subwords.weight, std=0.3)
        for kind, width in zip(Kind, (kinds.NUMBER_WIDTH, _SUBWORD_WIDTH, 2 * _LSTM_WIDTH), strict=True):
            g = _two_layers(2 * _WIDTH, 1)
            if not adjust:
                nn.init.zeros_(g.get_parameter("2.weight"))
                nn.init.constant_(g.get_parameter("2.bias"), -30)
                g.requires_grad_(False)
            parts = {"value": _two_layers(width, _WIDTH), "h": _two_layers(2 * _WIDTH, _EMBEDDING), "g": g}
            self.add_module(kind.name.lower(), nn.ModuleDict(parts))

    def forward(self, kind: Kind, corpus: _Corpus, positions: Ints) -> Tensor:
        """(columns, embedding + 1): h, then g."""
        drawn = (corpus.numbers if kind == Kind.NUMBER else corpus.text_ids)[positions]
        distinct, which = np.unique(drawn, return_inverse=True)
        if kind == Kind.NUMBER:
            inputs = torch.from_numpy(kinds.number_bits(distinct))
        elif kind == Kind.WORDS:
            inputs = self.subwords(*map(torch.from_numpy, kinds.subwords(corpus.words[distinct])))
        else:
            inputs = self.lstm(self.characters(torch.from_numpy(corpus.strings[distinct]).long()))[0].mean(dim=1)
        value, h, g = self.get_submodule(kind.name.lower()).children()
        bags, vectors = torch.from_numpy(which), value(inputs).tanh()
        pooled = torch.cat([nn.functional.embedding_bag(bags, vectors, mode=mode) for mode in ("mean", "max")], dim=1)
        return torch.cat([h(pooled), nn.functional.softplus(g(pooled))], dim=1)


def _two_layers(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, outputs))


def _losses(networks: _Networks, corpus: _Corpus, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """The mean cross-entropy of a batch's matches, and of its non-matches."""
    size = min(_BATCH, len(corpus.sizes))
    chances = np.where(corpus.kinds == Kind.NUMBER, 1.0, 2.0)  # numbers would otherwise fill most of a batch
    left = random.choice(len(chances), size, replace=False, p=chances / chances.sum())
    right = np.where(random.random(size) < _NAMESAKE_SHARE, corpus.namesake(left, random), left)
    columns, turn = np.concatenate([left, right]), random.random(size)
    turns = np.concatenate([turn, turn + 0.5])
    encoders = corpus.kinds[columns]
    crossed = (encoders != Kind.NUMBER) & (random.random(2 * size) < _OTHER_ENCODER_SHARE)
    encoders = np.where(crossed, Kind.WORDS + Kind.STRING - encoders, encoders)

    outputs = torch.zeros(2 * size, _EMBEDDING + 1)
    for kind in Kind:
        rows = np.flatnonzero(encoders == kind)
        if len(rows):
            outputs[rows] = networks(kind, corpus, corpus.sample(columns[rows], turns[rows], _SAMPLE[kind]))
    h, g = outputs[:, :-1], outputs[:, -1]
    own = h.square().sum(dim=1) + g
    distances = (own[:size, None] + own[size:] - 2 * h[:size] @ h[size:].T).clamp(1e-4, 1e4)
    differ = torch.from_numpy(corpus.variables[left, None] != corpus.variables[right])
    non_matches = -(torch.log(-torch.expm1(-distances.clamp(max=30))) * differ).sum() / differ.sum().clamp(min=1)
    # A name is weak evidence: beyond a point, a far namesake is taken for another variable and pulls less.
    matches = distances.diagonal()
    matches = torch.where(torch.from_numpy(left == right), matches, 2 * torch.log1p(matches / 2))
    return matches.mean(), non_matches
