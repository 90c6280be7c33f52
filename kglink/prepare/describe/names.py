"""What each entity is called: from known properties, from properties that look like names, or from its IRI."""

import polars as pl

from kglink.core.records import PATH_STEP
from kglink.core.text.normalize import fold, local_names, script, term_words
from kglink.core.vocabulary import terms_with_role

MAX_NAME_LENGTH = 250
ABBREVIATION = 3  # an alias this short stands for many things, so it counts as a value and not as a name
MAIN, ALIAS, GUESSED, GIVEN, FAMILY = range(5)
MIN_NAMESPACE = 3  # with fewer members, a namespace is somebody's Web site

_NAME_WORDS = r"\b(?:name|names|title|label|nom|titre|titel|nombre|titulo|nome|naam)\b"
_PLAIN = r"^(?:has )?"
_NOT_A_NAME = (
    r"\b(?:file|user|job|street|city|country|county|state|region|brand|company|leader|type|category|page|image|"
    r"journal|book|series|author|publisher|middle|parent|father|mother|spouse|place|id|code)\b"
)
_A_PLACE = r"(?:place|city|town|country|county|state|region|location|address)$"
_WORD_RULES = {
    MAIN: rf"{_PLAIN}(?:(?:full|pref|preferred|display|official|original|main) )?{_NAME_WORDS}(?: [a-z]{{2}})?$",
    GIVEN: _PLAIN + r"(?:given|first|fore) ?name$|^(?:prenom|vorname)$",
    FAMILY: _PLAIN + r"(?:family|last|sur) ?name$|^nachname$",
    ALIAS: r"\b(?:alias|aliases|synonyms?|nickname)$"
    r"|\b(?:alt|alternat\w+|other|birth|variant|short) (?:name|label|title)",
}


def name_roles(properties: pl.Series, values: pl.DataFrame, guess: str | None) -> tuple[pl.DataFrame, dict[str, float]]:
    """`property`, `role` and `merit` for the properties that give names, and the candidates if one had to be guessed.

    Then it is `guess`, or else the one that behaves most like a name.
    """
    steps = properties.str.split(PATH_STEP)
    first = steps.list.first()
    # `skosxl:prefLabel` then `skosxl:literalForm` is a name; an author's label is not the book's name.
    is_direct = (steps.list.len() == 1) | (steps.list.len() == 2) & steps.list.last().is_in(terms_with_role("Text"))
    words = pl.col("words")
    known = {MAIN: "Name", ALIAS: "Alias"}
    rules = [pl.when(pl.col("first").is_in(terms_with_role(name))).then(role) for role, name in known.items()]
    rules += [pl.when(words.str.contains(pattern)).then(role) for role, pattern in _WORD_RULES.items()]
    guessed = words.str.contains(_NAME_WORDS) & ~words.str.contains(_NOT_A_NAME)
    usage = (
        values.filter(pl.col("text").str.contains("[a-z]"))
        .group_by("property")
        .agg(
            entities=pl.col("entity").n_unique(),
            distinct=pl.col("text").n_unique() / pl.len(),
            length=pl.col("text").str.len_bytes().median(),
            wordy=(pl.col("text").str.count_matches("[a-z]") / pl.col("text").str.len_bytes()).mean(),
        )
    )
    merit = pl.col("entities") * pl.col("distinct") * pl.col("wordy")
    frame = (
        pl.DataFrame({"path": properties, "first": first, "words": term_words(first)})
        .with_row_index("property")
        .filter(is_direct)
        .join(usage, on="property")
        .with_columns(role=pl.coalesce(*rules, pl.when(guessed & (pl.col("distinct") > 0.3)).then(GUESSED)))
    )
    named = frame.drop_nulls("role")
    described = values["entity"].n_unique()
    candidates = {}
    if named["entities"].sum() < described / 10:  # no name goes by a familiar word
        likely = (
            frame.filter(pl.col("entities") >= described / 2, pl.col("distinct") > 0.5)
            .filter(pl.col("length") <= 100, pl.col("wordy") > 0.3)
            .with_columns(likeness=merit / (1 + words.str.contains(_A_PLACE)))
            .sort("likeness", "property", descending=[True, False])
        )
        # A text full of numbers may hold the name, and then no other is it, but it would be misread as one.
        best = likely.filter(pl.col("wordy") > 0.65, guess is None or pl.col("path") == guess).head(1)
        named = pl.concat([named, best.drop("likeness").with_columns(pl.col("role").fill_null(GUESSED))])
        candidates = dict(likely.select("path", "likeness").rows()) if len(best) else {}
    return named.select("property", "role", merit=merit.round(3)).unique(), candidates


def entity_names(named: pl.DataFrame, in_iris: pl.Series) -> pl.DataFrame:
    """`entity`, `raw`, `language` and `is_main`. `named` are values with their roles; an IRI serves where none is."""
    names = _stated_names(named)
    if in_iris.null_count() == len(in_iris):
        return names
    from_iris = in_iris.to_frame("raw").with_row_index("entity").drop_nulls()
    unnamed = from_iris.join(names.filter("is_main"), on="entity", how="anti")
    return pl.concat([names, unnamed.with_columns(language=pl.lit(""), is_main=True)])


def _stated_names(named: pl.DataFrame) -> pl.DataFrame:
    role = pl.col("role")
    if (named["role"] <= ALIAS).all():
        return named.select("entity", "raw", "language", is_main=role != ALIAS)
    has_main = (role == MAIN).any().over("entity")
    # A property that only looks like a name, such as `fatherName`, serves where there is nothing better.
    is_best_guess = ~has_main & (pl.col("merit") == pl.col("merit").filter(role == GUESSED).max().over("entity"))
    whole = named.filter((role <= ALIAS) | (role == GUESSED) & is_best_guess.fill_null(False))
    has_both = (role == GIVEN).any().over("entity") & (role == FAMILY).any().over("entity")
    from_parts = (
        named.filter(role >= GIVEN, has_both | ~has_main)
        .sort("role", "raw")
        .unique(["entity", "role"], keep="first", maintain_order=True)
        .group_by("entity")
        .agg(pl.col("raw").str.join(" "), language=pl.lit(""), is_main=pl.lit(True))
    )
    return pl.concat([whole.select("entity", "raw", "language", is_main=role != ALIAS), from_parts])


def read_iris(iris: pl.Series) -> pl.DataFrame:
    """Each IRI's `namespace`, whether it `is_stray` (almost alone there), and its `name` unless those are codes.

    One name cannot tell whether it is a code: `1984` may be a title.
    """
    namespace, parent = pl.col("namespace"), pl.col("parent")
    frame = pl.DataFrame({"iri": iris, "name": local_names(iris)}).with_columns(
        namespace=pl.col("iri").str.strip_chars_end("/#").str.replace(r"([/#])[^/#]*$|^([^/#]*:)[^/#:]*$", "$1$2")
    )
    sizes = frame.group_by("namespace").len()
    frame = (
        frame.with_columns(parent=namespace.str.replace(r"[^/]*[/:]$", ""))
        .join(sizes, on="namespace", how="left", maintain_order="left")
        .join(sizes.rename({"namespace": "parent", "len": "around"}), on="parent", how="left", maintain_order="left")
        # A slash within a name, as in AC/DC, looks like a tiny namespace inside a large one.
        .with_columns(nested=(pl.col("around") > 100 * pl.col("len")).fill_null(False))
        .with_columns(
            namespace=pl.when("nested").then(parent).otherwise(namespace),
            name=pl.when("nested").then(namespace.str.strip_prefix(parent) + pl.col("name")).otherwise("name"),
        )
    )
    name = pl.col("name")
    is_code = name.str.contains(r"\d|^[a-zA-Z]?$")
    siblings = pl.len().over("namespace")
    # IRIs like /person/17/self give each entity a namespace of its own and all of them the same local name.
    is_suffix = (siblings <= 3) & (pl.len().over("name") > 3)
    readable = (is_code.mean().over("namespace") < 0.5) & ~is_suffix
    is_stray = (siblings < MIN_NAMESPACE) | namespace.str.contains("^(?:mailto|tel):")
    return frame.select("namespace", name=pl.when(readable).then(name.str.replace_all("_", " ")), is_stray=is_stray)


def comparable_names(names: pl.DataFrame) -> pl.DataFrame:
    """Names folded, each also without a closing qualifier such as `(film)`, and the main ones first."""
    bare = pl.col("raw").str.replace(r"\s*[(（][^()]*[)）]$", "")
    qualified = names.filter(bare != pl.col("raw")).with_columns(bare, is_main=False, is_bare=True)
    names = pl.concat([names.with_columns(is_bare=False), qualified])
    return (
        names.select(
            "entity",
            "language",
            "is_main",
            "is_bare",
            script=script(pl.col("raw")),
            written=pl.col("raw").str.normalize("NFKC").str.replace_all(r"\W", "").hash(),
        )
        .with_columns(text=fold(names["raw"]).str.slice(0, MAX_NAME_LENGTH))
        .filter(pl.col("text").str.len_bytes() > pl.when("is_main").then(0).otherwise(ABBREVIATION))
        .sort("entity", "is_main", "text", "language", "is_bare", "written", descending=[False, True, *[False] * 4])
        .unique(["entity", "text", "language"], keep="first", maintain_order=True)
    )
