"""The order of changes that makes publishing safe to kill at any point.

A link is in the ledger before it is in the graph, and leaves the graph before it leaves the ledger, so kglink never
loses track of a link that it added. New links are in place before old ones go.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from kglink.core.bases import default_bases, rebased
from kglink.core.errors import PublishError
from kglink.core.links import SOURCE_ROWS, TARGET_ROWS
from kglink.core.settings import Settings
from kglink.core.vocabulary import SAME_AS, TRANSITIVE
from kglink.io.publish.graphs import StoredGraph
from kglink.io.publish.origin import Publication
from kglink.io.publish.provenance import record
from kglink.io.publish.removals import too_many, vanished
from kglink.io.publish.rows import base_moves
from kglink.io.sparql.ledger import LinksGraph, entries_for, links_in
from kglink.io.sparql.paging import Pager
from kglink.io.sparql.store import Store
from kglink.io.sparql.terms import term_at, without
from kglink.io.write.rdf import row_iris
from kglink.progress import Progress

_REJECTED_SHOWN = 20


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
    rejected: tuple[str, ...] = ()  # those of the `others` that link a pair which was marked as different

    def __str__(self) -> str:
        start = "Dry run, nothing changed. Would publish" if self.dry_run else "Published"
        others = f" Other triples there, left alone: {self.others:,}." if self.others else ""
        changes = f"{self.added:,} added, {self.removed:,} removed, {self.unchanged:,} unchanged"
        return f"{start} to {self.graph} in {self.store}: {changes}.{others}"


def synchronize(
    triples: pl.DataFrame,
    publication: Publication,
    store: Store,
    target: LinksGraph,
    settings: Settings,
    progress: Progress,
) -> Outcome:
    """Make `triples` (subject, predicate, object: valid IRIs) the links that kglink has in `target`."""
    pager = Pager(store, skip_invalid=True)  # an invalid triple is somebody else's
    ledger, graph = StoredGraph(pager, target.ledger, progress), StoredGraph(pager, target.name, progress)
    claimed = links_in(ledger.lines)
    _refuse_expanded(claimed, store)
    moves = base_moves(triples, claimed, _chosen_bases(publication, settings), pager, target)
    for base, new in moves.items():
        progress.note(f"In {target.name}, the IRIs under {base} go under {new}.")
    triples = triples.with_columns(rebased(triples[end], moves) for end in ("subject", "object"))
    triples = triples.unique().sort(pl.all())
    wanted = triples.select(pl.format("<{}> <{}> <{}> .", "subject", "predicate", "object")).to_series()
    others = without(graph.lines, claimed)
    added, outdated = without(wanted, graph.lines), without(claimed, wanted)
    published = without(graph.lines, others)
    removed = without(published, wanted)

    rejected = _rejected_among(without(others, wanted), publication, settings.predicate or SAME_AS, moves)
    if rejected:
        listed = "".join(f"\n  {line}" for line in rejected[:_REJECTED_SHOWN])
        progress.note(
            f"Somebody else has put {len(rejected):,} link(s) in {target.name} between entities that were marked as "
            f"different. kglink removes only its own links, so take these out yourself:{listed}"
        )
    counts = len(added), len(removed), len(wanted) - len(added), len(others)
    outcome = Outcome(store.name, target.name, *counts, settings.dry_run, rejected)

    reason = too_many(len(removed), len(published), len(wanted), settings.max_removal)
    if reason := reason or vanished(removed, published, len(added), publication, moves, settings.max_removal):
        objection = (
            f"This would remove {len(removed):,} of the {len(published):,} links that kglink published to "
            f"{target.name}. {reason} Check the inputs; if it is right, give --max-removal 1."
        )
        if not settings.dry_run:
            raise PublishError(f"Nothing was changed. {objection}")
        progress.note(f"A real run would stop. {objection}")
    if settings.dry_run:
        return outcome

    ledger.add(without(pl.Series([target.marker]), ledger.lines))
    ledger.add(entries_for(without(added, claimed)))
    graph.add(added, reread=True)
    graph.remove(removed)
    ledger.remove(entries_for(outdated))
    record(StoredGraph(pager, target.provenance, progress), target, triples, publication.origin)
    return outcome


def _refuse_expanded(claimed: pl.Series, store: Store) -> None:
    """A store that expands owl:sameAs shows each entry of the ledger four times, and twice with equal ends."""
    links = pl.DataFrame({"subject": term_at(claimed, 0), "object": term_at(claimed, 2)})
    is_loop = pl.col("subject") == pl.col("object")
    loops = links.filter(is_loop)["subject"].implode()
    if len(links.filter(~is_loop, pl.col("subject").is_in(loops), pl.col("object").is_in(loops))):
        raise PublishError(
            f"Nothing was changed. {store.name} expands owl:sameAs in its answers, so kglink cannot tell which links "
            "it published. Give a --query-url that answers without inference."
        )


def _chosen_bases(publication: Publication, settings: Settings) -> list[str | None]:
    """A base is the user's own if it was given, or if an input itself uses it."""
    graphs = (publication.origin.source, publication.origin.target) if publication.origin else ()
    used = (base for graph in graphs if not graph.is_table for base in default_bases(graph.nodes))
    return [settings.source_base, settings.target_base, *(b for b in used if b.startswith((SOURCE_ROWS, TARGET_ROWS)))]


def _rejected_among(
    lines: pl.Series, publication: Publication, predicate: str, moves: Mapping[str, str]
) -> tuple[str, ...]:
    if publication.rejected is None:
        return ()
    sides = ("source", publication.links.source_base), ("target", publication.links.target_base)
    source, target = ("<" + rebased(row_iris(publication.rejected[side], base), moves) + ">" for side, base in sides)
    either_way = pl.concat([source + target, target + source]).implode()
    is_link = term_at(lines, 1).is_in([f"<{name}>" for name in (*TRANSITIVE, predicate)])
    return tuple(lines.filter(is_link & (term_at(lines, 0) + term_at(lines, 2)).is_in(either_way)).sort())
