"""Everything that says whether two columns correspond, as features of the pairs worth scoring."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from kglink.core.arrays import Features, Floats, Ids, Sparse, offsets
from kglink.prepare.schema.agreement import Agreement, measure_agreement
from kglink.prepare.schema.cells import lowest_per_group
from kglink.prepare.schema.columns import Columns
from kglink.prepare.schema.encoder import ColumnEmbeddings, ColumnEncoder
from kglink.prepare.schema.headers import Headers
from kglink.prepare.schema.keys import Keys
from kglink.prepare.schema.kinds import Kind
from kglink.prepare.schema.shares import Shares, containments

_ENCODED, _ENCODED_PER_COLUMN = 6_000, 40
_ALL_PAIRS_UP_TO = 5_000
_CANDIDATES_PER_SIGNAL, _MIN_SIGNAL = 3, 0.05
_ROWS_AT_ONCE = 500
_PART_WITHIN_WHOLE, _PART_OF_WHOLE = 0.3, 0.85
_KAPPA_VIEWS = ("initial", "words", "repeats")
_CIRCUMSTANCES = (
    "name_same_plain",
    "overlap_name_letters_low",
    "overlap_values_high",
    "agreement_words_high",
    "contradiction",
)
_DOUBT = 2  # imagined pairs that disagree, so that one lucky pair proves little
_BENEFIT = 10  # imagined pairs that agree, so that a few wrong links prove little


@dataclass(frozen=True, eq=False)
class Evidence:
    source: Ids  # for each candidate pair, the number of each column within its side
    target: Ids
    features: Features  # the same whichever side is the source
    # On linked entities: the share of the source's words that the target has, and the reverse.
    word_shares: Floats


def gather_evidence(columns: Columns, encoder: ColumnEncoder) -> Evidence:
    sources, sample, embeddings = columns.sources, columns.sample, embed_columns(columns, encoder)
    keys, headers = columns.values.keys(), Headers(columns.headers)
    agreement = measure_agreement(columns.linked, keys, sources, columns.targets)
    sampled = keys.up_to("size").pooled(sample.column, sample.value, len(columns), sample.count)
    overlaps = containments(Keys.beside(_whole_values(columns), sampled, headers.keys()), sources)
    source, target = _candidates(embeddings[:sources], embeddings[sources:], overlaps, agreement)
    ends = np.stack([source, target + sources])

    support, found, chance = agreement.at(source, target)
    shares = {name: np.maximum(found[name] - chance[name], 0) / (support + _DOUBT) for name in found}
    overlap = overlaps.at(source, target)
    two_sided = {f"overlap_{name}": pair for name, pair in overlap.items()}
    two_sided |= {f"agreement_{name}": pair for name, pair in shares.items()}
    two_sided["filled_together"] = support / (agreement.filled[ends] + _DOUBT)
    two_sided |= {name: own[ends] for name, own in (_profile(columns, embeddings) | headers.profile()).items()}
    features = headers.compare(*ends) | _distances(columns, embeddings, ends)
    for name, (one, other) in two_sided.items():
        features[f"{name}_low"], features[f"{name}_high"] = np.minimum(one, other), np.maximum(one, other)
    features |= {"support": np.log1p(support) / 5, "coverage": support / max(support.max(), 1)}
    features["linked_share"] = np.full(len(source), columns.linked_share)
    for name in _KAPPA_VIEWS:  # Cohen's kappa, which a column of few values can reach too
        beyond, possible = (found[name] - chance[name]).max(axis=0), np.maximum(support - chance[name].max(axis=0), 0)
        features[f"kappa_{name}"] = beyond / (possible + _DOUBT)
    # Words that differ say nothing where one side has them in a code of its own, as F for female.
    features["kappa_best"] = np.maximum.reduce([features[f"kappa_{name}"] for name in _KAPPA_VIEWS]).clip(0, 1)
    differing = np.maximum(support - found["words"].max(axis=0), 0)
    features["disagreement"] = np.minimum(differing / (support + _BENEFIT), 1 - features["kappa_best"])
    # Columns that draw on the same words but differ on the same rows are two facts, such as two dates.
    features["contradiction"] = features["disagreement"] ** 2 * features["overlap_words_low"]
    features["made_up"], features["made_up_apart"] = (_made_up(own["words"], ends) for own in (shares, overlap))
    features |= _circumstances(features, ends)
    return Evidence(source, target, features, shares["words"])


def embed_columns(columns: Columns, encoder: ColumnEncoder) -> ColumnEmbeddings:
    return encoder.embed(columns.values, columns.sample.sample(_ENCODED, _ENCODED_PER_COLUMN), len(columns))


def _whole_values(columns: Columns) -> Keys:
    counts = columns.counts
    matrix = csr_matrix((counts.count, counts.value, offsets(np.bincount(counts.column))))
    return Keys(matrix, np.zeros(matrix.shape[1], np.int64), ["values"])


def _profile(columns: Columns, embeddings: ColumnEmbeddings) -> Features:
    """What the values say of each column alone."""
    sample, values = columns.sample, columns.values
    variety, sizes = np.bincount(columns.counts.column), np.bincount(columns.counts.column, columns.counts.count)
    number, total = values.number[sample.value], np.bincount(sample.column, sample.count)

    def mean(of_values: object) -> Floats:
        return np.bincount(sample.column, sample.count * np.asarray(of_values)) / total

    is_whole = number == np.floor(number)
    return {
        "numeric": (embeddings.kinds == Kind.NUMBER).astype(np.float32),
        "wordy": (embeddings.kinds == Kind.WORDS).astype(np.float32),
        "filled": np.minimum(columns.filled, 1),
        "cells": np.log(np.minimum(sizes, 50)) / 4,
        "length": np.log1p(mean(values.length[sample.value])) / 4,
        "counter": mean(is_whole & (number >= 0) & (number <= 2 * sizes[sample.column])) * variety / sizes,
        "years": mean(values.year[sample.value] > 0),
        "dates": mean(values.is_date[sample.value]),
        "common": np.log1p(embeddings.g),
        "distinct": variety / sizes,
        "variety": np.log(np.minimum(variety, 50)) / 4,
    }


def _distances(columns: Columns, embeddings: ColumnEmbeddings, ends: Ids) -> Features:
    """How near two columns' embeddings are, and their numbers or else their years."""
    sample, values = columns.sample, columns.values
    amount = np.arcsinh(np.where(values.is_date | np.isnan(values.number), values.year, values.number))[sample.value]
    weight, amount = sample.count * ~np.isnan(amount), np.nan_to_num(amount)
    total = np.bincount(sample.column, weight)
    mean, square = (np.bincount(sample.column, weight * amount**power) / np.maximum(total, 1) for power in (1, 2))
    mean, spread = mean[ends], np.sqrt(np.maximum(square - mean**2, 0))[ends] + 1e-4
    are_amounts = (total > np.bincount(sample.column, sample.count) / 2)[ends].all(axis=0)
    return {
        "nearness": 1 - np.log1p(embeddings[ends[0]].gaps(embeddings[ends[1]])) / 4,
        "near_mean": are_amounts / (1 + np.abs(mean[0] - mean[1]) / spread.sum(axis=0)),
        "near_spread": are_amounts * spread.min(axis=0) / spread.max(axis=0),
    }


def _made_up(shares: Floats, ends: Ids) -> Floats:
    """Where one column is a part of the other, as a given name is of a full name: how much other parts cover."""
    found = []
    for within, covers, whole in ((*shares, ends[1]), (*shares[::-1], ends[0])):
        part = covers * ((within >= _PART_WITHIN_WHOLE) & (covers <= _PART_OF_WHOLE * within))
        found.append(within * (part > 0) * np.minimum(np.bincount(whole, part)[whole] - part, 1))
    return np.asarray(np.maximum(*found))


def _circumstances(features: Features, ends: Ids) -> Features:
    """What the other columns show: whether the two sides name things alike, and whether the links can be trusted."""
    found = {}
    for name in _CIRCUMSTANCES:
        best = np.zeros(ends.max() + 1)
        np.maximum.at(best, ends.ravel(), np.tile(features[name], 2).astype(float))
        sides = np.split(best, [ends[1].min()])
        others = [(side.sum() - best[end]) / len(side) for side, end in zip(sides, ends, strict=True)]
        found[f"elsewhere_{name}"] = np.maximum(*others)
    return found


def _candidates(
    left: ColumnEmbeddings, right: ColumnEmbeddings, overlaps: Shares, agreement: Agreement
) -> tuple[Ids, Ids]:
    """All pairs of small inputs. Otherwise each column's nearest embedding, and its best few by each other signal."""
    sources, targets = len(left.g), len(right.g)
    if sources * targets <= _ALL_PAIRS_UP_TO:
        return np.divmod(np.arange(sources * targets), targets)
    # FAISS would take longer to load than this takes to run.
    offset, parts = np.square(right.h).sum(axis=1) + right.g, np.array_split(left.h, sources // _ROWS_AT_ONCE + 1)
    nearest = np.concatenate([(offset - 2 * part @ right.h.T).argmin(axis=1) for part in parts])
    signals = [overlaps.view(name) for name in ("values", "words", "name_words")] + [agreement.shares.view("words")]
    codes = [code for one, other in signals for code in _best_pairs((one + other)[:, :targets])]
    return np.divmod(np.unique(np.concatenate([np.arange(sources) * targets + nearest, *codes])), targets)


def _best_pairs(signal: Sparse) -> list[Ids]:
    """The best few of each row and of each column, as positions in the flattened matrix."""
    found = signal.tocoo()
    row, column, strength = (part[found.data >= _MIN_SIGNAL] for part in (found.row, found.col, found.data))
    codes = row.astype(np.int64) * signal.shape[1] + column
    return [codes[lowest_per_group(end, 1 / (1.0 + strength), _CANDIDATES_PER_SIGNAL)] for end in (row, column)]
