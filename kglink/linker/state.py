"""Between a run's ids and the names under which its state is kept."""

import numpy as np
import polars as pl

from kglink.core.arrays import Floats
from kglink.core.graph import positions
from kglink.core.pairs import Pairs, Scored
from kglink.core.records import Records
from kglink.core.state import Premises
from kglink.core.views import Embeddings
from kglink.linker.rounds import Rounds
from kglink.resolve.decision import Decision
from kglink.resolve.matching import Matching


def by_name(pairs: Pairs, source: Records, target: Records, **columns: Floats | pl.Series) -> pl.DataFrame:
    ends = {"source": source.entities["node"][pairs.source], "target": target.entities["node"][pairs.target]}
    return pl.DataFrame(ends | columns)


def by_id(named: pl.DataFrame, source: Records, target: Records) -> Scored:
    """The pairs whose entities are both there, certain unless they have a `probability`."""
    ends = positions("source", source.entities["node"]), positions("target", target.entities["node"])
    probability = pl.col("probability") if "probability" in named.columns else pl.lit(1).alias("probability")
    ids = named.with_columns(*ends, probability.cast(pl.Float32)).drop_nulls(["source", "target"])
    ids = ids.sort("source", "target")
    return Scored(
        Pairs(*(ids[end].to_numpy().astype(np.int64) for end in ("source", "target"))), ids["probability"].to_numpy()
    )


def outcomes(matching: Matching, decision: Decision) -> pl.DataFrame:
    """The `pairs` of a `RunState`."""
    pairs, known = matching.scored.pairs, matching.known

    def among(others: Pairs) -> pl.Expr:
        return pl.lit(pl.Series(pairs.within(others)))

    decided = {"linked": decision.links, "unchained": decision.unchained, "withheld": decision.withheld}
    return by_name(pairs, matching.source, matching.target, probability=matching.scored.probability).with_columns(
        given=pl.when(among(known.links)).then(True).when(among(known.rejected)).then(False),
        outcome=pl.coalesce(pl.when(among(part.pairs)).then(pl.lit(name)) for name, part in decided.items()),
    )


def premises_of(rounds: Rounds) -> Premises:
    sides = rounds.source, rounds.target

    def named(records: Records, vectors: Floats) -> pl.DataFrame:
        return pl.DataFrame({"node": records.entities["node"], "vector": vectors}).filter(
            np.asarray(vectors.any(axis=1))
        )

    return Premises(
        by_name(rounds.premises.pairs, *sides, probability=rounds.premises.probability),
        by_name(rounds.builder.correlated_on, *sides),
        {
            name: (named(sides[0], view.source), named(sides[1], view.target))
            for name, view in rounds.embeddings.items()
        },
    )


def embeddings_of(premises: Premises, source: Records, target: Records) -> dict[str, Embeddings]:
    def table(named: pl.DataFrame, records: Records) -> Floats:
        named = named.with_columns(positions("node", records.entities["node"])).drop_nulls("node")
        vectors = named["vector"].to_numpy()
        whole = np.zeros((len(records), vectors.shape[1]), np.float32)
        whole[named["node"].to_numpy()] = vectors
        return whole

    return {
        name: Embeddings(table(ours, source), table(theirs, target))
        for name, (ours, theirs) in premises.vectors.items()
    }
