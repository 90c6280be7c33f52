"""A look-up reads the source's candidates, and a sample that stands for all the other entities."""

from dataclasses import replace
from functools import cached_property

import polars as pl

from kglink.core.errors import InputError
from kglink.core.execution import running
from kglink.core.graph import Graph
from kglink.core.records import Records
from kglink.core.settings import Settings
from kglink.io.read import read_graph
from kglink.io.read.remote.blank_nodes import labels_last_around, relabelled
from kglink.io.read.remote.holders import Holders
from kglink.io.read.remote.population import Population
from kglink.io.read.remote.scopes import Scope
from kglink.io.read.remote.stores import as_graph, pager_for, scopes_of
from kglink.io.read.remote.surroundings import Surroundings
from kglink.io.sparql.connect import connect
from kglink.io.sparql.faults import Incomplete, NotUnderstood
from kglink.io.sparql.store import Store
from kglink.io.sparql.terms import iris_among, is_iri, term_at, without
from kglink.linker.lookup import identifiers, questions
from kglink.linker.lookup.spellings import Habits, names_of
from kglink.prepare.describe import describe
from kglink.progress import SILENT, Progress

LARGE = 50_000  # entities. Fewer are soon read, and a whole read misses nothing
FAR_LARGER = 100  # times the source
SAMPLE = 1000
LEAST = 2.0  # that a candidate stands for: itself and one like it that was missed, so that nothing counts as unique


def whole_or_excerpt(
    target: object,
    source: Graph,
    settings: Settings,
    known: set[str],
    progress: Progress,
    read_whole_before: str | None,
) -> Graph:
    options = settings.reading("target")
    with running(options), connect(target, "target", options) as store:
        progress.step(f"Asking {store.name}")
        lookup = _Lookup(target, store, source, settings, progress)
        if settings.lookup:
            return lookup.read(known)
        reason = "is far larger than the source"
        if read_whole_before == store.name or not lookup.is_worthwhile():
            try:
                return read_graph(target, options, progress)
            except Incomplete:
                reason = "cannot be counted"
        progress.note(
            f"{store.name} {reason}, so it is sent the source's names and public identifiers, and only their "
            "candidates are read. --lookup sends other codes too, and --no-lookup sends nothing."
        )
        return lookup.read(known)


class _Lookup:
    def __init__(self, target: object, store: Store, source: Graph, settings: Settings, progress: Progress) -> None:
        self._target, self._source, self._settings, self._progress = target, source, settings, progress
        self._options = settings.reading("target")
        self._pager = pager_for(store, self._options.model_copy(update={"resume": None}))

    def is_worthwhile(self) -> bool:
        try:
            is_large = self._population.exceeds(LARGE)
        except (InputError, Incomplete, NotUnderstood):  # a whole read can list the classes and graphs, and give advice
            return False
        if not is_large:
            return False
        if self._ours.names.is_empty() and self._ours.values.filter(identifiers.HAS_KNOWN_SCHEME).is_empty():
            return False
        return self._population.exceeds(FAR_LARGER * self._ours.size)

    def read(self, known: set[str]) -> Graph:
        population = self._population
        sample = population.sample(max(SAMPLE, self._ours.size))
        if sample.is_empty():
            raise InputError(
                f"{self._pager.store.name} has no entity to link. Check --target-class, --target-where and the login."
            )
        lines = self._around(sample)
        theirs = describe(as_graph(self._pager, lines, sample, self._options, SILENT), self._options)
        habits = Habits.of(theirs)
        holders = Holders(self._pager, self._scopes, habits[0].example if habits else None, self._progress)
        names, has_text_index = names_of(self._ours), holders.has_text_index
        by_name = holders.of(questions.for_names(names, habits, self._options))
        by_words = holders.of(questions.for_words(names, habits, has_text_index))
        terms, iris = identifiers.spellings(self._source, self._ours, self._settings)
        by_identifier = holders.of(questions.for_identifiers(terms, theirs))

        found = pl.concat([by_name, by_words, by_identifier]).drop("key")
        named = pl.Series("node", sorted(filter(is_iri, known | iris)), pl.String).to_frame()
        found = pl.concat([found, named.with_columns(stands_for=1.0)]).with_columns(pl.col("stands_for").clip(LEAST))
        candidates = population.among(found["node"].unique().sort())
        lines = pl.concat([lines, self._around(without(candidates, sample))])
        if not labels_last_around(self._pager, self._scopes, lines):
            raise relabelled(self._pager, "Read all of it, with --no-lookup and no class or pattern, or use a dump.")
        described, cited = (candidates.is_in(iris_among(term_at(lines, end)).implode()) for end in (0, 2))
        candidates = candidates.filter(described | cited & candidates.is_in(known))

        # Each entity stands for as many as the inverse of its chance to be read, by the likeliest way.
        drawn = sample.to_frame("node").with_columns(stands_for=max(population.size / len(sample), 1.0))
        excerpt = pl.concat([found.filter(pl.col("node").is_in(candidates.implode())), drawn])
        excerpt = excerpt.group_by("node").min().sort("node")
        graph = as_graph(self._pager, lines, excerpt["node"], self._options, self._progress)
        crowded = by_name.filter(pl.col("stands_for") > 1)["key"].unique().sort()
        caveat = self._caveat(len(candidates), len(sample), habits, has_text_index, crowded)
        return replace(graph, excerpt=excerpt, caveat=caveat)

    def _caveat(
        self, candidates: int, sample: int, habits: list[Habits], has_text_index: bool, crowded: pl.Series
    ) -> str:
        size = f"{self._population.size:,}{'' if self._population.is_counted else ' or more'}"
        way = "their names' words" if has_text_index else "likely spellings of their names"
        missed = "is misspelt or another one" if has_text_index else "is misspelt, has other words or is another one"
        said = [
            f"The target was looked up: {candidates:,} candidates, by {way} and by identifiers, and a sample of "
            f"{sample:,} of its {size} entities.",
            f"That misses a partner whose name {missed}, unless it shares an identifier. --no-lookup reads all.",
        ]
        if not habits:
            said.append("The sample has no names. --target-name says which property holds them.")
        elif not has_text_index and habits[0].qualified >= 0.01:
            said.append(
                f"About {habits[0].qualified:.0%} of its names end in dates or a qualifier. Those namesakes are not "
                "seen, so check any link that rests on the name alone."
            )
        if len(crowded):
            said.append(f"Names with too many bearers to read them all: {len(crowded):,}, such as {crowded[0][:80]}.")
        return " ".join(said)

    def _around(self, entities: pl.Series) -> pl.Series:
        surroundings = Surroundings(self._pager, self._scopes, self._progress, is_bounded=True)
        return pl.concat([surroundings.of(entities), self._population.hierarchy])

    @cached_property
    def _scopes(self) -> list[Scope]:
        return scopes_of(self._pager, self._target, self._options, may_scan=False)

    @cached_property
    def _population(self) -> Population:
        return Population(self._pager, self._scopes, self._options)

    @cached_property
    def _ours(self) -> Records:
        return describe(self._source, self._settings.reading("source"))
