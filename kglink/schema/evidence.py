"""Everything that says whether two columns correspond, as features of the pairs worth scoring."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kglink.model.arrays import Features, Floats, Ids, Sparse
from kglink.schema.agreement import linked_cells, measure_agreement
from kglink.schema.columns import Columns, Sides
from kglink.schema.encoder import ColumnEmbeddings, ColumnEncoder
from kglink.schema.keys import containments, plain_keys, view_keys
from kglink.schema.kinds import Kind
from kglink.schema.ontology import with_synonyms_unified

_ENCODED_CELLS, _ENCODED_PER_COLUMN = 3_000, 100
_COMPARED_CELLS, _COMPARED_PER_COLUMN = 20_000, 1_000
_ALL_PAIRS_UP_TO = 10_000
_CANDIDATES_PER_SIGNAL = 3
_DOUBT = 2  # imagined pairs that disagree, so that one lucky pair proves little


@dataclass(frozen=True, eq=False)
class Evidence:
    source: Ids  # column ids, a row for each candidate pair
    target: Ids
    features: Features  # the same whichever side is the source
    # On linked entities: the share of the source's words that the target has, and the reverse.
    word_shares: tuple[Floats, Floats]
    same_initials: Floats  # Cohen's kappa of the values' first letters


def gather_evidence(sides: Sides, encoder: ColumnEncoder) -> Evidence:
    both = (sides.source, sides.target)
    embeddings = [embed_columns(columns, sides.texts, encoder) for columns in both]
    samples = [columns.sample(_COMPARED_CELLS, _COMPARED_PER_COLUMN) for columns in both]
    linked = linked_cells(sides)
    views = view_keys(sides.texts, pl.concat(cells["value"] for cells in (*samples, *linked)))
    agreement = measure_agreement(sides, *linked, views)

    whole = pl.lit(plain_keys(sides.texts)).gather("value")
    keyed = {
        "values": [columns.cells.select("column", key=whole) for columns in both],
        **{name: [sample.join(views[name], on="value") for sample in samples] for name in ("words", "stems", "size")},
        **dict(zip(("name_words", "name_letters"), zip(*map(_name_keys, both), strict=True), strict=True)),
    }
    overlaps = {name: containments((one, len(both[0])), (other, len(both[1]))) for name, (one, other) in keyed.items()}
    signals = [overlaps["values"], overlaps["words"], overlaps["name_words"], agreement.shares["words"]]
    source, target = _candidates(embeddings[0], embeddings[1], [one + other for one, other in signals])

    def at(matrix: Sparse) -> Floats:
        matrix.sort_indices()
        return np.asarray(matrix[source, target]).ravel()

    support = at(agreement.support)
    shares = {name: [at(m).clip(0) / (support + _DOUBT) for m in pair] for name, pair in agreement.shares.items()}
    two_sided = {f"overlap_{name}": [at(matrix) for matrix in pair] for name, pair in overlaps.items()}
    two_sided |= {f"agreement_{name}": pair for name, pair in shares.items()}
    profiles = [_profile(*side, sides.texts) for side in zip(both, samples, embeddings, strict=True)]
    two_sided |= {name: [profiles[0][name][source], profiles[1][name][target]] for name in profiles[0]}
    features: Features = {"support": np.log1p(support) / 5, "coverage": support / max(support.max(), 1)}
    features["nearness"] = 1 - np.log1p(embeddings[0][source].gaps(embeddings[1][target])) / 4
    for name, (one, other) in two_sided.items():
        features[f"{name}_low"], features[f"{name}_high"] = np.minimum(one, other), np.maximum(one, other)
    beyond_chance = (support - at(agreement.chance["initial"])).clip(0) + _DOUBT
    same_initials = at(agreement.shares["initial"][0]) / beyond_chance
    return Evidence(source, target, features, (shares["words"][0], shares["words"][1]), same_initials)


def embed_columns(columns: Columns, texts: pl.Series, encoder: ColumnEncoder) -> ColumnEmbeddings:
    sample = columns.sample(_ENCODED_CELLS, _ENCODED_PER_COLUMN)
    return encoder.encode(sample.select("column", text=texts.gather(sample["value"])), len(columns))


def _name_keys(columns: Columns) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The words of the names, with synonyms unified, and their trigrams as written."""
    names = columns.headers.with_row_index("column").select("column", "words").drop_nulls()
    words = names.select("column", key=with_synonyms_unified(names["words"]).str.split(" ")).explode("key")
    starts = names.with_columns(" " + pl.col("words") + " ", start=pl.int_ranges(pl.col("words").str.len_bytes()))
    trigrams = starts.explode("start").select("column", key=pl.col("words").str.slice("start", 3))
    key = pl.col("key")
    return words.with_columns(key.str.strip_suffix("s").hash()), trigrams.with_columns(key.hash())


def _profile(columns: Columns, sample: pl.DataFrame, embeddings: ColumnEmbeddings, texts: pl.Series) -> Features:
    """What can be said of each column alone."""
    text = pl.col("text")
    whole = text.cast(pl.Int32, strict=False)
    counts = (
        sample.with_columns(texts.gather(sample["value"]))
        .group_by("column")
        .agg(
            pl.len(),
            variety=pl.col("value").n_unique(),
            length=text.str.len_bytes().mean(),
            counts_up=(whole.is_between(0, 2 * pl.len()).sum() / pl.len()),
            years=text.str.contains(r"\b(?:1[6-9]|20)\d\d\b").mean(),
        )
        .sort("column")
    )
    variety, sizes = counts["variety"].to_numpy(), counts["len"].to_numpy()
    filled = np.bincount(columns.cells["column"].to_numpy())
    words = with_synonyms_unified(columns.headers["words"].fill_null(""))
    return {
        "named": columns.headers["words"].is_not_null().to_numpy().astype(np.float32),
        "numeric": (embeddings.kinds == Kind.NUMBER).astype(np.float32),
        "name_is_label": words.str.contains(r"\bname\b").to_numpy().astype(np.float32),
        "wordy": (embeddings.kinds == Kind.WORDS).astype(np.float32),
        "filled": np.minimum(filled / columns.cells["subject"].n_unique(), 1),
        "length": np.log1p(counts["length"].to_numpy()) / 4,
        "counter": counts["counts_up"].to_numpy() * variety / sizes,
        "years": counts["years"].to_numpy(),
        "common": np.log1p(embeddings.g),
        "distinct": variety / sizes,
        "variety": np.log(np.minimum(variety, 50)) / 4,
    }


def _candidates(left: ColumnEmbeddings, right: ColumnEmbeddings, signals: list[Sparse]) -> tuple[Ids, Ids]:
    """All pairs of small inputs. Otherwise each column's best few by embedding and by each signal."""
    sources, targets = len(left.g), len(right.g)
    if sources * targets <= _ALL_PAIRS_UP_TO:
        return np.divmod(np.arange(sources * targets), targets)
    nearest = left.search(right, _CANDIDATES_PER_SIGNAL)[1]
    codes = [(np.arange(sources)[:, None] * targets + nearest).ravel()]
    for signal in signals:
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
