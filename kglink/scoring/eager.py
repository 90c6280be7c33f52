"""EAGER (Obraczka, Schuchart and Rahm 2021): three similarities of the joined attributes beside both embeddings."""

from typing import Any

import numpy as np
import polars as pl
from rapidfuzz.distance import JaroWinkler

from kglink.core.arrays import Floats, Ids, binary, incidence, ratio
from kglink.core.errors import SettingsError
from kglink.core.execution import CORES, in_chunks
from kglink.core.groups import Groups, best_of, combinations
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.core.text.normalize import MAX_TEXT_LENGTH
from kglink.core.text.terms import grams
from kglink.core.views import Embeddings
from kglink.features.overlap import cosines
from kglink.features.similarities import levenshtein, scores

SAME_WORD = 0.88  # Jaro-Winkler similarity from which generalised Jaccard takes two words for one
MAX_WORDS = 8
COMPONENTS = 16


class Words:
    """The words of each of some texts."""

    def __init__(self, texts: pl.Series) -> None:
        split = texts.str.split(" ").to_frame("word").with_row_index().explode("word")
        self.words = split["word"].to_numpy()
        self.codes = split["word"].hash().to_numpy()
        # Only words that start alike can be nearly equal, and a word with digits has to be exactly equal.
        word = pl.col("word")
        self.starts = split.select(pl.when(word.str.contains(r"\d")).then(word).otherwise(word.str.head(1)).hash())[
            "word"
        ].to_numpy()
        self.groups = Groups(split["index"], len(texts), MAX_WORDS)


def generalised_jaccard(left: Words, right: Words, rows: Pairs) -> Floats:
    """Jaccard's index of the words, where a nearly equal word counts as much as it is similar."""
    pair, ours, theirs = combinations(left.groups, right.groups, rows)
    alike = left.starts[ours] == right.starts[theirs]
    pair, ours, theirs = pair[alike], ours[alike], theirs[alike]
    similar = np.ones(len(pair), np.float32)
    differ = left.codes[ours] != right.codes[theirs]
    similar[differ] = scores(
        left.words[ours[differ]], right.words[theirs[differ]], JaroWinkler.normalized_similarity, score_cutoff=SAME_WORD
    )

    def matched(word: Ids, groups: Groups, texts: Ids) -> Floats:
        slot = pair * MAX_WORDS + word - groups.starts[texts][pair]
        total: Floats = best_of(slot, similar, len(rows) * MAX_WORDS).reshape(-1, MAX_WORDS).sum(axis=1)
        return total

    shared = np.minimum(matched(ours, left.groups, rows.source), matched(theirs, right.groups, rows.target))
    return ratio(shared, left.groups.counts[rows.source] + right.groups.counts[rows.target] - shared)


class Joined:
    """Each entity's values as one text, in the order of their properties. Names stand in where there are none."""

    def __init__(self, records: Records) -> None:
        values = records.values.sort("entity", "property", "text").select("entity", "text")
        rows = pl.concat([values, records.names.select("entity", "text").join(values, on="entity", how="anti")])
        joined = rows.group_by("entity").agg(pl.col("text").str.join(" ").str.slice(0, MAX_TEXT_LENGTH))
        self.texts = np.full(len(records), "", object)
        self.texts[joined["entity"].to_numpy()] = joined["text"].to_numpy()
        words = joined.with_columns(pl.col("text").str.split(" ")).explode("text").unique().sort(pl.all())
        trigrams = grams(words, 3, spaces=True)
        self.trigrams = binary(incidence(trigrams["entity"], trigrams["term"], (len(records), 2**24)))
        # Only words that begin alike are compared, or a pair would cost the square of its texts' length.
        bundles = words.group_by("entity", start=pl.col("text").str.head(2)).agg(pl.col("text").str.join(" "))
        self.bundles = bundles.sort("entity", "start").with_row_index("bundle")
        self.words = Words(self.bundles["text"])
        self.lengths = np.bincount(self.bundles["entity"], self.words.groups.counts, len(records))


def attribute_features(source: Joined, target: Joined, pairs: Pairs) -> Floats:
    """Columns of Levenshtein, generalised Jaccard and trigram Dice similarity."""

    def compared(rows: slice) -> Floats:
        part = pairs[rows]
        ours, theirs = source.texts[part.source], target.texts[part.target]
        edits = levenshtein(ours, theirs) * (ours != "")  # two empty texts say nothing
        return np.column_stack([edits, _jaccard(source, target, part), _dice(source, target, part)]).astype(np.float32)

    return in_chunks(compared, len(pairs))


def _jaccard(source: Joined, target: Joined, pairs: Pairs) -> Floats:
    ends = pl.DataFrame({"entity": pairs.source, "partner": pairs.target}).cast(pl.UInt32).with_row_index("pair")
    met = ends.join(source.bundles.drop("text"), on="entity", maintain_order="left_right").join(
        target.bundles.drop("text"), left_on=["partner", "start"], right_on=["entity", "start"], maintain_order="left"
    )
    rows = Pairs(met["bundle"].to_numpy(), met["bundle_right"].to_numpy())
    index = generalised_jaccard(source.words, target.words, rows)
    words = source.words.groups.counts[rows.source] + target.words.groups.counts[rows.target]
    shared = np.bincount(met["pair"].to_numpy(), words * index / (1 + index), len(pairs))  # Jaccard's index, undone
    return ratio(shared.astype(np.float64), source.lengths[pairs.source] + target.lengths[pairs.target] - shared)


def _dice(source: Joined, target: Joined, pairs: Pairs) -> Floats:
    ours, theirs = source.trigrams[pairs.source], target.trigrams[pairs.target]
    return ratio(2.0 * ours.multiply(theirs).getnnz(axis=1), 1.0 * ours.getnnz(axis=1) + theirs.getnnz(axis=1))


def shortened(vectors: Embeddings) -> Embeddings:
    """Their principal components. Hundreds of columns would drown the four that compare the two entities."""
    axes = np.linalg.eigh(np.cov(np.vstack([vectors.source, vectors.target]).T, dtype=np.float32))[1][:, -COMPONENTS:]
    return Embeddings(vectors.source @ axes, vectors.target @ axes)


def embedding_features(vectors: Embeddings, short: Embeddings, pairs: Pairs) -> Floats:
    """Both `short` vectors, and the distance of the whole ones as a similarity. A missing one counts as unrelated."""
    distance = np.sqrt(np.maximum(2 - 2 * cosines(vectors, pairs), 0))
    return np.column_stack([short.source[pairs.source], short.target[pairs.target], 1 - distance / 2])


def random_non_links(links: Pairs, random: np.random.Generator) -> Pairs:
    """As many pairs as there are `links`, drawn among the links' entities; fewer where so many do not exist."""
    sources, targets = np.unique(links.source), np.unique(links.target)
    drawn = Pairs.of(random.choice(sources, 3 * len(links)), random.choice(targets, 3 * len(links)))
    drawn = drawn[~drawn.within(links)]
    return drawn[np.sort(random.permutation(len(drawn))[: len(links)])]


def new_classifier(choice: object) -> Any:
    """An unfitted classifier that gives probabilities: "forest", "mlp", or a copy of one of scikit-learn's kind."""
    from sklearn.base import clone
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.neural_network import MLPClassifier

    if choice == "forest":
        # With the usual few features for a split, the three attribute similarities would outvote the distance.
        return RandomForestClassifier(500, max_features=0.5, random_state=0, n_jobs=CORES)
    if choice == "mlp":
        return MLPClassifier((200, 20), alpha=1e-5, max_iter=500, random_state=0)
    if not isinstance(choice, type) and hasattr(choice, "fit"):
        if hasattr(choice, "predict_proba"):
            return clone(choice, safe=False)
        if hasattr(choice, "decision_function"):
            return CalibratedClassifierCV(clone(choice), cv=3)
    raise SettingsError(
        f"Unknown classifier {choice!r}. Try: forest, mlp, or an instance of a scikit-learn classifier."
    )
