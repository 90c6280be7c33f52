"""Minun's teacher-student test: kglink's counterfactuals against LIME, SHAP and random edits.

    python -m benchmarks.explanations_student DATA --cache WORK
    python -m benchmarks.explanations_student DATA --cache WORK --student unmarked

It needs the packages `transformers`, `lime` and `shap`. The teacher is a `--fast` run. The set's official test pairs
are shuffled: the first `--train` teach the student and the next `--test` examine it. Their gold labels are not read.
Every rival method makes as many edits as kglink's counterfactual has, and none where kglink finds none.
"""

import random
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.explanations import TABLES, cached, matcher_of, parser_for, show
from kglink.explain import apply_edits
from kglink.explain.inquiry import Inquiry
from kglink.explain.search import ROUNDS, counterfactual
from kglink.explain.space import Space
from kglink.explain.steps import removals
from kglink.explain.students import STUDENTS, Pair, transformer
from kglink.explain.teaching import student_gains

SAMPLES = 80  # that LIME and SHAP each draw for a pair, about as many as kglink scores
SURE = 0.97  # surer flips than this are mostly copies of the target, which teach less
METHODS = ["kglink", "lime", "shap", "random"]
CHOICES = STUDENTS | {"unmarked": partial(transformer, marks=False, epochs=5)}


def as_row(record):
    return {value.property: value.text for value in record.values}


def by_lime(odds, count):
    from lime.lime_text import LimeTextExplainer

    def predict(texts):  # LIME sees the tokens' positions as its words, since a record is more than one text
        found = odds([set(range(count)) - set(map(int, text.split())) for text in texts])
        return np.column_stack([-found, found])

    explainer = LimeTextExplainer(split_expression=str.split, random_state=0, feature_selection="none")
    found = explainer.explain_instance(" ".join(map(str, range(count))), predict, num_samples=SAMPLES)
    weights = {int(word): weight for word, weight in found.as_list()}
    return np.array([weights[place] for place in range(count)])


def by_shap(odds, count):
    from shap import KernelExplainer

    np.random.seed(0)
    explainer = KernelExplainer(lambda masks: odds([np.flatnonzero(mask == 0) for mask in masks]), np.zeros((1, count)))
    return explainer.shap_values(np.ones(count), nsamples=SAMPLES, silent=True)


def by_attribution(weigh, inquiry, is_linked, size):
    """Weighs the source's tokens by the log-odds without them, and drops those that most support the decision."""
    space = Space(inquiry.record, removals(inquiry.pair))

    def odds(dropped):
        return np.array([outcome.log_odds for outcome in inquiry.model([space.applied(set(own)) for own in dropped])])

    weights = weigh(odds, len(space.steps)) * (1 if is_linked else -1)
    return space.applied(set(np.argsort(-weights, kind="stable")[:size]))


def lessons(inquiry, key, is_linked):
    """The source of one pair as each method edits it, and whether the matcher would link that."""
    space = inquiry.space(is_linked)  # with no steps that take a rival away, since a student sees no rivals
    if not (found := counterfactual(space, inquiry.model, is_linked, "greedy", ROUNDS, SURE)):
        return {}
    shuffled = space.compatible(random.Random(str(key)).sample(range(len(space.steps)), len(space.steps)))
    records = [
        apply_edits(inquiry.record, found.edits),
        by_attribution(by_lime, inquiry, is_linked, found.size),
        by_attribution(by_shap, inquiry, is_linked, found.size),
        space.applied(frozenset(shuffled[: found.size])),
    ]
    outcomes = zip(METHODS, records, inquiry.model(records), strict=True)
    return {method: (as_row(record), outcome.linked) for method, record, outcome in outcomes}


def official(matcher, name, fold, options):
    path = options.data / "link" / name / f"pairs-{fold}.tsv"
    keys = pl.read_csv(path, separator="\t", has_header=False, infer_schema=False)[:, :2].unique(maintain_order=True)
    keys = keys.sample(fraction=1, shuffle=True, seed=0).head(options.train + options.test).rows()
    return [Pair(as_row(matcher.source.record(a)), as_row(matcher.target.record(b)), (a, b)) for a, b in keys]


def in_half_precision(student):
    """Twice as quick, on a processor that has bfloat16."""
    import torch

    halved = torch.autocast("cpu", torch.bfloat16, cache_enabled=False)
    return lambda *examples: halved(halved(student)(*examples))


def gains(name, options):
    matcher = matcher_of(name, options)
    train = official(matcher, name, "test", options)[: options.train]
    test = official(matcher, name, options.fold, options)[options.train :]
    links = set(matcher.state.pairs.filter(outcome="linked").select("source", "target").rows())
    taught = cached(
        options.cache,
        f"{name}-{options.train}-lessons",
        lambda: {key: lessons(Inquiry(matcher, *key), key, key in links) for _, _, key in train},
    )

    def decision(source, key):
        return next((linked for row, linked in taught.get(key, {}).values() if row is source), key in links)

    def edited(method, pair):
        return taught[pair.key][method][0] if taught[pair.key] else None

    found = student_gains(
        lambda pairs: [decision(pair.source, pair.key) for pair in pairs],
        {method: partial(edited, method) for method in METHODS},
        train,
        test,
        in_half_precision(CHOICES[options.student]),
        options.seeds,
    )
    return found.with_columns(set=pl.lit(name))


def summary(found):
    """Means, with their standard errors over the seeds. A lead is kglink's over that method with the same seed."""
    f1, gain, value = pl.col("f1"), pl.col("gain"), pl.col("value")
    ours = f1.filter(explainer="kglink").first().over("set", "seed")
    runs = pl.concat(
        [
            found.filter(explainer="kglink").select("set", figure=pl.lit("F1 unaided"), value=f1 - gain),
            found.select("set", figure="explainer", value=gain),
            found.select("set", figure="lead over " + pl.col("explainer"), value=ours - f1),
        ]
    ).filter(pl.col("figure") != "lead over kglink")
    sets = runs.group_by("set", "figure", maintain_order=True).agg(value.mean(), variance=value.var() / pl.len())
    means = sets.group_by("figure", maintain_order=True).agg(value.mean(), pl.col("variance").mean() / pl.len())
    table = pl.concat([sets, means.with_columns(set=pl.lit("mean"))], how="diagonal")
    cell = pl.format("{} ± {}", value.round(1), pl.col("variance").sqrt().round(1).fill_null(float("nan")))
    return table.with_columns(cell=cell).pivot("figure", index="set", values="cell")


def main():
    parser = parser_for(__doc__, TABLES)
    parser.add_argument("--student", choices=CHOICES, default="bert")
    parser.add_argument("--fold", choices=["test", "valid"], default="test", help="to examine on; try ideas on `valid`")
    parser.add_argument("--train", type=int, default=200)
    parser.add_argument("--test", type=int, default=1500)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--cases", type=Path, help="a CSV file for each student's figures")
    options = parser.parse_args()
    found = pl.concat(gains(name, options) for name in options.sets)
    if options.cases:
        found.write_csv(options.cases)
    show(summary(found))


if __name__ == "__main__":
    main()
