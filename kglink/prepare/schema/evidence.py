"""Everything that says whether two columns correspond, as features of the pairs worth scoring."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kglink.core.arrays import Features, Floats, Ids, Sparse
from kglink.prepare.schema.agreement import linked_cells, measure_agreement
from kglink.prepare.schema.cells import Cells
from kglink.prepare.schema.columns import Sides
from kglink.prepare.schema.encoder import ColumnEmbeddings, ColumnEncoder
from kglink.prepare.schema.keys import Keys, View, plain_keys, view_keys
from kglink.prepare.schema.kinds import Kind
from kglink.prepare.schema.ontology import with_synonyms_unified
from kglink.prepare.schema.shares import Shares, containments, values_at

_ENCODED_CELLS, _ENCODED_PER_COLUMN = 3_000, 100
_COMPARED_CELLS, _COMPARED_PER_COLUMN = 20_000, 1_000
_ALL_PAIRS_UP_TO = 10_000
_CANDIDATES_PER_SIGNAL = 3
_DOUBT = 2  # imagined pairs that disagree, so that one lucky pair proves little
_BENEFIT = 10  # imagined pairs that agree, so that a few wrong links prove little


@dataclass(frozen=True, eq=False)
class Evidence:
    source: Ids  # column ids, a row for each candidate pair
    target: Ids
    features: Features  # the same whichever side is the source
    # On linked entities: the share of the source's words that the target has, and the reverse.
    word_shares: tuple[Floats, Floats]
    same_initials: Floats  # Cohen's kappa of the values' first letters
    disagreement: Floats  # on linked entities, the share of words that the other side lacks: the lesser of the two


def gather_evidence(sides: Sides, encoder: ColumnEncoder) -> Evidence:
    sources, embeddings = len(sides.source), embed_columns(sides, encoder)
    cells = sides.joined(sides.source.cells, sides.target.cells)
    sample, linked = sides.sample(_COMPARED_CELLS, _COMPARED_PER_COLUMN), linked_cells(sides)
    values = np.flatnonzero(np.bincount(np.concatenate([sample.value, linked.value])))
    keys = Keys.of(view_keys(sides.texts, values), len(sides.texts))
    agreement = measure_agreement(sides, linked, keys)

    names = [words or "" for columns in sides.both for words in columns.headers["words"]]
    unified = with_synonyms_unified(names)
    column_keys = (
        Keys.of({"values": (cells.column, plain_keys(sides.texts).to_numpy()[cells.value])}, sides.width),
        keys.up_to("size").pooled(sample.column, sample.value, sides.width),
        Keys.of(_name_keys(names, unified), sides.width),
    )
    overlaps = [containments(each, sources) for each in column_keys]
    source, target = _candidates(embeddings[:sources], embeddings[sources:], [*overlaps, agreement.shares])
    ends = np.stack([source, target + sources])

    support, agreed = values_at(agreement.support, source, target), agreement.shares.at(source, target)
    shares = {name: pair.clip(0) / (support + _DOUBT) for name, pair in agreed.items()}
    two_sided = {f"overlap_{name}": pair for each in overlaps for name, pair in each.at(source, target).items()}
    two_sided |= {f"agreement_{name}": pair for name, pair in shares.items()}
    profile = _profile(sides, sample, embeddings) | _name_profile(unified)
    two_sided |= {name: of_columns[ends] for name, of_columns in profile.items()}
    features: Features = {"support": np.log1p(support) / 5, "coverage": support / max(support.max(), 1)}
    features["nearness"] = 1 - np.log1p(embeddings[ends[0]].gaps(embeddings[ends[1]])) / 4
    for name, (one, other) in two_sided.items():
        features[f"{name}_low"], features[f"{name}_high"] = np.minimum(one, other), np.maximum(one, other)
    chance = agreement.chance.at(source, target)
    same_initials = agreed["initial"][0] / ((support - chance["initial"][0]).clip(0) + _DOUBT)
    disagreement = (support - (agreed["words"] + chance["words"]).max(axis=0)).clip(0) / (support + _BENEFIT)
    return Evidence(source, target, features, (shares["words"][0], shares["words"][1]), same_initials, disagreement)


def embed_columns(sides: Sides, encoder: ColumnEncoder) -> ColumnEmbeddings:
    """The source's columns, then the target's."""
    sample = sides.sample(_ENCODED_CELLS, _ENCODED_PER_COLUMN)
    return encoder.encode(
        pl.DataFrame({"column": sample.column, "text": sides.texts.gather(sample.value)}), sides.width
    )


def _name_keys(names: list[str], unified: list[str]) -> dict[str, View]:
    """The words of the names, with synonyms unified, and their trigrams as written."""

    def view(keys: list[list[str]]) -> View:
        return np.repeat(np.arange(len(keys)), list(map(len, keys))), np.array(
            [key for own in keys for key in own], str
        )

    return {
        "name_words": view([[word.removesuffix("s") for word in name.split()] for name in unified]),
        "name_letters": view([[name[start : start + 3] for start in range(len(name))] for name in names]),
    }


def _name_profile(names: list[str]) -> Features:
    return {
        "named": np.array([bool(name) for name in names], np.float32),
        "name_is_label": np.array(["name" in name.split() for name in names], np.float32),
    }


def _profile(sides: Sides, sample: Cells, embeddings: ColumnEmbeddings) -> Features:
    """What the values say of each column alone."""
    texts, sizes = sides.texts.gather(sample.value), np.bincount(sample.column)
    distinct = np.unique(sample.column.astype(np.int64) << 32 | sample.value)
    variety, whole = np.bincount(distinct >> 32), texts.cast(pl.Int32, strict=False).to_numpy()
    filled = [np.bincount(own.cells.column) / np.count_nonzero(np.bincount(own.cells.subject)) for own in sides.both]

    def mean(of_cells: object) -> Floats:
        return np.bincount(sample.column, np.asarray(of_cells)) / sizes

    return {
        "numeric": (embeddings.kinds == Kind.NUMBER).astype(np.float32),
        "wordy": (embeddings.kinds == Kind.WORDS).astype(np.float32),
        "filled": np.minimum(np.concatenate(filled), 1),
        "length": np.log1p(mean(texts.str.len_bytes())) / 4,
        "counter": mean((whole >= 0) & (whole <= 2 * sizes[sample.column])) * variety / sizes,
        "years": mean(texts.str.contains(r"\b(?:1[6-9]|20)\d\d\b")),
        "common": np.log1p(embeddings.g),
        "distinct": variety / sizes,
        "variety": np.log(np.minimum(variety, 50)) / 4,
    }


def _candidates(left: ColumnEmbeddings, right: ColumnEmbeddings, signals: list[Shares]) -> tuple[Ids, Ids]:
    """All pairs of small inputs. Otherwise each column's best few by embedding and by each signal's first view."""
    sources, targets = len(left.g), len(right.g)
    if sources * targets <= _ALL_PAIRS_UP_TO:
        return np.divmod(np.arange(sources * targets), targets)
    nearest = left.search(right, _CANDIDATES_PER_SIGNAL)[1]
    codes = [(np.arange(sources)[:, None] * targets + nearest).ravel()]
    for shares in signals:
        one, other = shares.view(shares.names[0])
        signal = one + other
        rows, columns = _best_per_row(signal)
        codes.append(rows * targets + columns)
        columns, rows = _best_per_row(signal.T.tocsr())
        codes.append(rows * targets + columns)
    return np.divmod(np.unique(np.concatenate(codes)), targets)


def _best_per_row(matrix: Sparse) -> tuple[Ids, Ids]:
    from scipy.sparse import identity
    from sparse_dot_topn import sp_matmul_topn

    matrix.sort_indices()
    same = identity(matrix.shape[0], dtype=matrix.dtype, format="csr")
    best = sp_matmul_topn(same, matrix, top_n=_CANDIDATES_PER_SIGNAL, threshold=0.05).tocoo()
    return best.row.astype(np.int64), best.col.astype(np.int64)
