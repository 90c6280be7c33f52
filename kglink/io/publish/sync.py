"""The order of changes that makes publishing safe to kill at any point.

A link is in the ledger before it is in the graph, and leaves the graph before it leaves the ledger, so kglink never
loses track of a link that it added. New links are in place before old ones go.
"""

from dataclasses import dataclass

import polars as pl

from kglink.core.errors import PublishError
from kglink.core.settings import PublishSettings
from kglink.io.publish.graphs import StoredGraph
from kglink.io.publish.origin import Origin
from kglink.io.publish.provenance import record
from kglink.io.sparql.ledger import LinksGraph, entries_for, links_in
from kglink.io.sparql.paging import Pager
from kglink.io.sparql.store import Store
from kglink.io.sparql.terms import without
from kglink.progress import Progress


@dataclass(frozen=True)
class Outcome:
    """What publishing changed, or in a dry run what it would change."""

    store: str
    graph: str
    added: int
    removed: int
    unchanged: int
    others: int  # triples of other people's in the graph, which stay
    dry_run: bool

    def __str__(self) -> str:
        start = "Dry run, nothing changed. Would publish" if self.dry_run else "Published"
        others = f" Other triples there, left alone: {self.others:,}." if self.others else ""
        changes = f"{self.added:,} added, {self.removed:,} removed, {self.unchanged:,} unchanged"
        return f"{start} to {self.graph} in {self.store}: {changes}.{others}"


def synchronize(
    triples: pl.DataFrame,
    store: Store,
    target: LinksGraph,
    settings: PublishSettings,
    origin: Origin | None,
    progress: Progress,
) -> Outcome:
    """Make `triples` (subject, predicate, object: valid IRIs) the links that kglink has in `target`."""
    triples = triples.unique().sort(pl.all())
    wanted = triples.select(pl.format("<{}> <{}> <{}> .", "subject", "predicate", "object")).to_series()
    pager = Pager(store, skip_invalid=True)  # an invalid triple is somebody else's
    ledger, graph = StoredGraph(pager, target.ledger, progress), StoredGraph(pager, target.name, progress)
    claimed = links_in(ledger.lines)
    others = without(graph.lines, claimed)
    added, outdated = without(wanted, graph.lines), without(claimed, wanted)
    removed = without(graph.lines, others, wanted)
    outcome = Outcome(
        store.name, target.name, len(added), len(removed), len(wanted) - len(added), len(others), settings.dry_run
    )

    objection = _objection(outcome, len(graph.lines) - len(others), settings.max_removal)
    if settings.dry_run:
        if objection:
            progress.note(f"A real run would stop. {objection}")
        return outcome
    if objection:
        raise PublishError(f"Nothing was changed. {objection}")

    ledger.add(without(pl.Series([target.marker]), ledger.lines))
    ledger.add(entries_for(without(added, claimed)))
    graph.add(added, reread=True)
    graph.remove(removed)
    ledger.remove(entries_for(outdated))
    record(StoredGraph(pager, target.provenance, progress), target, triples, origin)
    return outcome


def _objection(outcome: Outcome, published: int, max_removal: float) -> str | None:
    is_single_correction = outcome.removed == 1 and outcome.added + outcome.unchanged > 0 and max_removal > 0
    if outcome.removed <= max_removal * published or is_single_correction:
        return None
    return (
        f"This would remove {outcome.removed:,} of the {published:,} links that kglink published to {outcome.graph}, "
        f"more than --max-removal {max_removal:g} allows. Check the inputs; if it is right, give --max-removal 1."
    )
