"""Minun's teacher-student test: kglink's counterfactuals against LIME, SHAP and random edits.

    python -m benchmarks.explanations_student DATA --cache WORK
    python -m benchmarks.explanations_student DATA --student distilbert --sets amazon-google --seeds 1 --test 600

It needs the packages `lime` and `shap`. The teacher is a `--fast` run. The set's official test pairs are shuffled: the
first `--train` teach the student and the next `--test` examine it. Their gold labels are not read.
Every rival method makes as many edits as kglink's counterfactual has, and none where kglink finds none.
"""

import random

import numpy as np
import polars as pl

from benchmarks.explanations import TABLES, cached, matcher_of, parser_for, show
from kglink.explain import apply_edits, explain
from kglink.explain.functions import as_record
from kglink.explain.inquiry import Inquiry
from kglink.explain.space import Space
from kglink.explain.steps import removals
from kglink.explain.students import STUDENTS, Pair, distilbert
from kglink.explain.teaching import student_gains

SAMPLES = 150  # that LIME and SHAP each draw for a pair, about the most that kglink scores
METHODS = ["kglink", "lime", "shap", "random"]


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


def edited_sources(matcher, pair):
    """The source of one pair as each method edits it."""
    explanation, inquiry = explain(matcher, *pair.key), Inquiry(matcher, *pair.key)
    if not (found := explanation.counterfactual):
        return {}
    space, chance = inquiry.space(explanation.linked), random.Random(str(pair.key))
    shuffled = space.compatible(chance.sample(range(len(space.steps)), len(space.steps)))
    records = {
        "kglink": apply_edits(inquiry.record, found.edits),
        "lime": by_attribution(by_lime, inquiry, explanation.linked, found.size),
        "shap": by_attribution(by_shap, inquiry, explanation.linked, found.size),
        "random": space.applied(frozenset(shuffled[: found.size])),  # of the steps that kglink chooses from
    }
    return {method: as_row(record) for method, record in records.items()}


def teacher_of(matcher):
    links = set(matcher.state.pairs.filter(outcome="linked").select("source", "target").rows())

    def teacher(pairs):
        """The run's decision on pairs as they are, and the matcher's on the edits of one pair."""
        if len({pair.key for pair in pairs}) > 1:
            return [pair.key in links for pair in pairs]
        return matcher.score(*pairs[0].key, [as_record(pair.source) for pair in pairs]).linked

    return teacher


def split(matcher, name, options):
    path = options.data / "link" / name / f"pairs-{options.fold}.tsv"
    keys = pl.read_csv(path, separator="\t", has_header=False, infer_schema=False)[:, :2].unique(maintain_order=True)
    keys = keys.sample(fraction=1, shuffle=True, seed=0).head(options.train + options.test).rows()
    pairs = [Pair(as_row(matcher.source.record(a)), as_row(matcher.target.record(b)), (a, b)) for a, b in keys]
    return pairs[: options.train], pairs[options.train :]


def short_distilbert(pairs, labels, seed):
    """What one core can train in minutes."""
    import torch

    in_half_precision = torch.autocast("cpu", torch.bfloat16, cache_enabled=False)
    predict = in_half_precision(distilbert)(pairs, labels, seed, epochs=3, batch=16, length=64, rate=5e-5)
    return in_half_precision(predict)


def gains(name, options):
    matcher = matcher_of(name, options)
    train, test = split(matcher, name, options)
    edits = cached(
        options.cache,
        f"{name}-{options.fold}-{options.train}-edits",
        lambda: {pair.key: edited_sources(matcher, pair) for pair in train},
    )
    explainers = {method: lambda pair, method=method: edits[pair.key].get(method) for method in METHODS}
    student = short_distilbert if options.student == "distilbert" else options.student
    found = student_gains(teacher_of(matcher), explainers, train, test, student, range(options.seeds))
    return found.with_columns(set=pl.lit(name))


def summary(found):
    gain = pl.format("{} ± {}", pl.col("gain").mean().round(1), pl.col("gain").std().round(1).fill_null(0))
    plain = (pl.col("f1") - pl.col("gain")).mean().round(1).cast(pl.String)
    means = found.group_by("explainer", "seed", maintain_order=True).agg(pl.col("f1", "gain").mean())
    found = pl.concat([found, means.with_columns(set=pl.lit("mean"))])
    table = found.group_by("set", "explainer", maintain_order=True).agg(gain.alias("gain"), plain.alias("F1 without"))
    return table.pivot("explainer", index=["set", "F1 without"], values="gain")


def main():
    parser = parser_for(__doc__, TABLES)
    parser.add_argument("--student", choices=STUDENTS, default="light")
    parser.add_argument("--fold", choices=["test", "valid"], default="test", help="try ideas on `valid`")
    parser.add_argument("--train", type=int, default=200)
    parser.add_argument("--test", type=int, default=1500)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    show(summary(pl.concat(gains(name, options) for name in options.sets)))


if __name__ == "__main__":
    main()
