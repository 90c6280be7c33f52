"""Reading a `Graph` from a triple store."""

from dataclasses import replace
from functools import partial

import polars as pl

from kglink.core.errors import InputError
from kglink.core.graph import Graph
from kglink.core.prefixes import expand
from kglink.core.settings import ReadOptions
from kglink.core.vocabulary import XSD
from kglink.io.read.blanks import name_blanks
from kglink.io.read.remote import forecast
from kglink.io.read.remote.blank_nodes import if_labels_last, read_around_labels, relabelled
from kglink.io.read.remote.focus import find_focus
from kglink.io.read.remote.scopes import Scope, data_scopes, merged
from kglink.io.read.remote.surroundings import Surroundings
from kglink.io.read.remote.whole import read_whole
from kglink.io.read.statements import from_lines
from kglink.io.sparql.connect import connect, named_graphs
from kglink.io.sparql.ledger import without_published
from kglink.io.sparql.paging import ATTEMPTS, Changed, Pager
from kglink.io.sparql.selection import EXACT
from kglink.io.sparql.store import Store
from kglink.io.sparql.terms import BATCH, without
from kglink.progress import SILENT, Progress


def read_store(data: object, options: ReadOptions, progress: Progress) -> Graph:
    """Read an endpoint or an embedded store completely, or fail."""
    with connect(data, options.side, options) as store:
        progress.step(f"Asking {store.name}")
        pager = pager_for(store, options)
        scopes = scopes_of(pager, data, options)
        if options.entity_class or options.where:
            lines, focus = _narrowed(pager, scopes, options, progress)
        else:
            lines, focus = _whole(pager, scopes, progress), None
    return as_graph(pager, lines, focus, options, progress)


def pager_for(store: Store, options: ReadOptions) -> Pager:
    return Pager(store, options.page_size, options.parallel, skip_invalid=options.skip_bad_lines, resume=options.resume)


def scopes_of(pager: Pager, data: object, options: ReadOptions, *, may_scan: bool = True) -> list[Scope]:
    chosen = list(map(expand, options.graphs)) or named_graphs(data)
    return data_scopes(pager, chosen, f"--{options.side}-graph", may_scan=may_scan)


def as_graph(
    pager: Pager, lines: pl.Series, focus: pl.Series | None, options: ReadOptions, progress: Progress
) -> Graph:
    store = pager.store
    if lines.is_empty():
        raise InputError(f"{store.name} holds no data to link. Check the URL and the login, and load the data.")
    if pager.skipped:
        progress.note(f"Skipped {len(pager.skipped):,} invalid triple(s) in {store.name}: {min(pager.skipped)[:200]}")
    if pager.checkpoint:
        pager.checkpoint.clear()
    statements = name_blanks(_as_written(without_published(from_lines(lines))), options.side)
    return replace(Graph.from_statements(store.name, statements), focus=focus)


def _whole(pager: Pager, scopes: list[Scope], progress: Progress) -> pl.Series:
    lines = if_labels_last(pager, scopes, lambda: read_whole(pager, scopes, progress))
    return read_around_labels(pager, scopes, progress) if lines is None else lines


def _narrowed(
    pager: Pager, scopes: list[Scope], options: ReadOptions, progress: Progress
) -> tuple[pl.Series, pl.Series]:
    apart = merged(scopes, for_matching=True)
    if options.where and (len(apart) > 1 or any(scope.all_but for scope in apart)):
        flag = f"--{options.side}-graph"
        progress.note(f"The pattern is matched in parts of {pager.store.name} separately. {flag} merges named graphs.")
    focus, hierarchy = find_focus(pager, scopes, options)
    if pager.store.is_remote and len(focus) >= forecast.MANY_ENTITIES:
        with forecast.trial(pager, len(focus), "entities", BATCH * options.parallel, progress) as tried:
            Surroundings(pager, scopes, SILENT).of(focus.sample(min(tried, len(focus)), seed=0))
    unread, parts = focus, []
    for _ in range(ATTEMPTS):
        if (lines := if_labels_last(pager, scopes, partial(Surroundings(pager, scopes, progress).of, unread))) is None:
            raise relabelled(pager, "Read all of it, without a class or a pattern, or use a dump.")
        parts.append(lines)
        before = focus
        if pager.store.is_remote:
            focus, hierarchy = find_focus(pager, scopes, options)
        if focus.equals(before):
            return pl.concat([*parts, hierarchy]), focus
        unread = without(focus, before)
    raise Changed(pager.store)  # it is being loaded or emptied


def _as_written(statements: pl.DataFrame) -> pl.DataFrame:
    """Undo what Virtuoso does to values: it prints binary noise after a number, and drops a digit of early years."""
    text, datatype = pl.col("object"), pl.col("datatype")
    statements = statements.with_columns(datatype.str.strip_prefix(EXACT))
    for kind, precision, digits in (("double", pl.Float64, 17), ("float", pl.Float32, 9)):
        noisy = pl.when((datatype == XSD + kind) & (text.str.len_bytes() > digits + 1)).then(text)
        shortest = noisy.cast(precision, strict=False).cast(pl.String)
        statements = statements.with_columns(object=pl.coalesce(shortest, text))
    dated = pl.when(datatype.is_in([XSD + kind for kind in ("gYear", "gYearMonth", "date", "dateTime")])).then(text)
    return statements.with_columns(object=pl.coalesce(dated.str.replace(r"^-(\d{3})(\D|$)", "-0${1}${2}"), text))
