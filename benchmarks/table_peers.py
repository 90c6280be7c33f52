"""Splink, pyJedAI and `kglink link --fast` on the table sets, with no labels: F1 and wall seconds.

    python -m benchmarks.table_peers DATA --python PEERS/bin/python

PEERS is an environment of its own, with splink, pyjedai and pandas. Each peer has one configuration for all sets,
which follows its tutorials and sees the two tables alone. A time is a whole process, imports included.
"""

import argparse
import csv
import math
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

SETS = ["abt-buy", "amazon-google", "walmart-amazon", "dblp-acm", "dblp-scholar", "fodors-zagats"]
PAIR = ["source", "target"]
OUTPUT = "links.tsv"


def pyjedai_links(source, target):
    """The steps of `best_blocking_workflow_ccer`, the workflow that pyJedAI recommends for two clean tables."""
    from pyjedai.block_building import StandardBlocking
    from pyjedai.block_cleaning import BlockFiltering
    from pyjedai.clustering import UniqueMappingClustering
    from pyjedai.comparison_cleaning import WeightedEdgePruning
    from pyjedai.datamodel import Data
    from pyjedai.matching import EntityMatching

    data = Data(dataset_1=source, id_column_name_1="id", dataset_2=target, id_column_name_2="id")
    blocking = StandardBlocking()
    blocking.disable_ray = True  # as an argument, this starts a Ray cluster all the same (0.3.6)
    blocks = BlockFiltering(ratio=0.9).process(blocking.build_blocks(data), data)
    candidates = WeightedEdgePruning("EJS").process(blocks, data)
    # Unless it is given the columns, it compares the ids too.
    matching = EntityMatching("cosine", "char_tokenizer", "tfidf", qgram=3, attributes=data.attributes_1)
    clustering = UniqueMappingClustering()
    return clustering.export_to_df(clustering.process(matching.predict(candidates, data), data, 0.17))


def splink_comparison(column, tables):
    """Cleans the column in both tables, and compares it as numbers, as short strings or as bags of words."""
    import pandas as pd
    import splink.comparison_level_library as levels
    import splink.comparison_library as library

    exact = [levels.NullLevel(column), levels.ExactMatchLevel(column, term_frequency_adjustments=True)]
    if pd.to_numeric(pd.concat(table[column] for table in tables).dropna(), errors="coerce").notna().mean() > 0.9:
        for table in tables:
            table[column] = pd.to_numeric(table[column], errors="coerce")
        near = [levels.PercentageDifferenceLevel(column, share) for share in (0.1, 0.3)]
        return library.CustomComparison([*exact, *near, levels.ElseLevel()], column)
    for table in tables:
        cleaned = table[column].str.lower().str.replace(r"[\W_]+", " ", regex=True).str.strip()
        table[column] = cleaned.mask(cleaned == "")
    if max(table[column].str.count(" ").mean() for table in tables) < 3:
        return library.NameComparison(column)
    # As in Splink's example on business names, the evidence is the product of the shared words' frequencies.
    bags = [[set(text.split()) for text in table[column].fillna("")] for table in tables]
    counts = Counter(word for side in bags for bag in side for word in bag)
    total = counts.total()
    entry = {word: {"word": n, "log": math.log10(count / total)} for n, (word, count) in enumerate(counts.items())}
    for table, side in zip(tables, bags, strict=True):
        table[f"{column}_words"] = [[entry[word] for word in bag] or None for bag in side]
    shared = f"list_intersect({column}_words_l, {column}_words_r)"
    product = f"coalesce(list_sum(list_transform({shared}, lambda x: x.log)), 0)"
    # Weakest first, so that most pairs leave after one test.
    near = [levels.CustomLevel(f"{product} > {power}") for power in (-4, -8, -12, -16, -24)]
    return library.CustomComparison([*exact, *near, levels.ElseLevel()], column)


def add_rare_words(tables, columns):
    """Blocking keys: each row's three rarest words among those that both tables use."""
    rows = [table[columns].fillna("").itertuples(index=False) for table in tables]
    bags = [[set(" ".join(row).split()) for row in side] for side in rows]
    left, right = (Counter(word for bag in side for word in bag) for side in bags)
    pairs = {word: left[word] * right[word] for word in left.keys() & right.keys()}
    for table, side in zip(tables, bags, strict=True):
        rarest = [sorted(bag & pairs.keys(), key=lambda word: (pairs[word], word))[:3] for bag in side]
        table["rare"] = [words or None for words in rarest]


def splink_links(source, target):
    """Splink's `link_only` recipe: a prior from strict rules, u from random pairs, m from two rounds of EM."""
    import duckdb
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    tables, columns = [source, target], list(source.columns.drop("id"))
    comparisons = [splink_comparison(column, tables) for column in columns]
    add_rare_words(tables, list(source[columns].select_dtypes(exclude="number")))
    keys = sorted(columns, key=lambda column: -len(set(source[column].dropna()) & set(target[column].dropna())))[:2]
    settings = SettingsCreator(
        link_type="link_only",
        unique_id_column_name="id",
        comparisons=comparisons,
        blocking_rules_to_generate_predictions=[*map(block_on, keys), block_on("rare", arrays_to_explode=["rare"])],
        retain_matching_columns=False,
    )
    database = DuckDBAPI(duckdb.connect(config={"autoinstall_known_extensions": False}))
    frames = [database.register(table, dataset_display_name=side) for table, side in zip(tables, PAIR, strict=True)]
    linker = Linker(frames, settings)
    strict = [block_on(columns[0]), "l.rare[1] = r.rare[1] and l.rare[2] = r.rare[2]"]
    linker.training.estimate_probability_two_random_records_match(strict, recall=0.7)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
    for key in keys:
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(key))
    scored = linker.inference.predict(threshold_match_probability=0.5).as_pandas_dataframe()
    ranked = scored.sort_values(["match_weight", "id_l", "id_r"], ascending=False)
    return ranked.drop_duplicates("id_l")[["id_l", "id_r"]]


PEERS = {"Splink": splink_links, "pyJedAI": pyjedai_links}


def run_peer(peer, inputs):
    import pandas as pd

    links = PEERS[peer](*(pd.read_csv(path, dtype=str, keep_default_na=False, na_values="") for path in inputs))
    links.to_csv(OUTPUT, sep="\t", header=PAIR, index=False)


def measure(command, gold, patience):
    """The F1 and the seconds of a command that writes OUTPUT."""
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        try:
            child = subprocess.run(command, cwd=scratch, capture_output=True, text=True, timeout=patience)
        except subprocess.TimeoutExpired:
            return f"- | over {patience}"
        seconds = time.perf_counter() - start
        if child.returncode:
            raise SystemExit(f"{command} ended with status {child.returncode}:\n{child.stderr[-2000:]}")
        with Path(scratch, OUTPUT).open(newline="", encoding="utf-8") as file:
            links = {(row["source"], row["target"]) for row in csv.DictReader(file, delimiter="\t")}
    return f"{2 * len(links & gold) / (len(links) + len(gold)):.3f} | {seconds:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--python", type=Path, required=True, help="the interpreter that has the peers")
    parser.add_argument("--sets", type=lambda names: names.split(","), default=SETS)
    parser.add_argument("--skip", action="append", choices=["kglink", *PEERS], default=[])
    parser.add_argument("--timeout", type=int, default=600, help="seconds that one run may take")
    parser.add_argument("--as-peer", choices=PEERS, help=argparse.SUPPRESS)  # the child process: DATA is one set
    args = parser.parse_args()
    files = [f"{side}.csv.gz" for side in PAIR]
    if args.as_peer:
        return run_peer(args.as_peer, [args.data / file for file in files])
    python = args.python.absolute()  # not resolved: a virtual environment's interpreter is a link out of it
    tools = [tool for tool in ("kglink", *PEERS) if tool not in args.skip]
    print("| set |", " | ".join(f"{tool} F1 | s" for tool in tools), "|\n|---|" + "---|---|" * len(tools))
    for name in args.sets:
        folder = args.data.resolve() / "link" / name
        gold = {tuple(line.split("\t")) for line in (folder / "gold.tsv").read_text("utf-8").splitlines()}
        child = [python, "-I", Path(__file__).resolve(), folder, "--python", python, "--as-peer"]
        commands = {peer: [*child, peer] for peer in PEERS}
        commands["kglink"] = ["kglink", "link", *(folder / file for file in files), "-o", OUTPUT, "--fast"]
        print(f"| {name} |", " | ".join(measure(commands[tool], gold, args.timeout) for tool in tools), "|", flush=True)


if __name__ == "__main__":
    main()
