"""Which properties give names: those that vocabularies know, those called like a name, or the one that acts as it."""

import polars as pl

from kglink.core.records import PATH_STEP
from kglink.core.text.normalize import term_words
from kglink.core.vocabulary import terms_with_role

MAIN, ALIAS, GUESSED, GIVEN, FAMILY, MIDDLE, SUFFIX, ACRONYM, RELATED = range(9)
PARTS = [GIVEN, FAMILY, MIDDLE, SUFFIX]
LONGEST_USUAL = 100
ENOUGH_NAMES = 20  # a column with so many different texts may be the name, however often each recurs

_NAME = r"(?:names?|titles?|labels?|nom|titre|titel|nombre|titulo|nome|naam)"
_NAME_WORDS = rf"\b{_NAME}\b"
_CHIEF = r"(?:full|pref|preferred|display|official|original|main|primary|forward|inverted|sort|legal|canonical|ascii)"
_OTHER = r"(?:alt|alternat[a-z]+|other|birth|variant|short|former|previous)"
_LANGUAGE = r"(?: (?:[a-hj-mo-z][a-z]|i[st]|n[bln]))?"  # two letters, but not `id`, `no` or `nr`
_NOT_A_NAME = (
    r"\b(?:file|user|job|street|city|country|county|state|region|brand|company|leader|type|category|page|image|"
    r"journal|book|series|author|publisher|middle|parent|father|mother|spouse|place|id|code|nick|prefix)\b"
)


def _part(words: str) -> str:
    return rf"(?:{words}) ?names?|name ?(?:{words})"


_WORD_RULES = {
    MAIN: rf"^(?:has )?(?:{_CHIEF} ?)*{_NAME}(?: ?{_CHIEF})?{_LANGUAGE}$",
    GIVEN: rf"^(?:has )?(?:{_part('given|first|fore|christian|f')}|given|prenoms?|vornamen?|voornaam)$",
    FAMILY: rf"^(?:has )?(?:{_part('family|last|sur|l')}|nachname|familienname|achternaam|apellidos?|cognome|"
    r"nom de famille|sobrenome)$",
    MIDDLE: rf"^(?:has )?(?:{_part('middle')}|middle initials?)$",
    SUFFIX: r"^(?:name ?|generational )?suffix$",
    RELATED: r"\brelated ?synonyms?$",
    ACRONYM: r"\b(?:acronyms?|initialisms?|abbreviated name)$",
    ALIAS: rf"\b(?:alias|aliases|(?:exact)?synonyms?|nickname|aka|also known as)$|"
    rf"\b{_OTHER} ?{_NAME}|^{_NAME} ?{_OTHER}s?$",
}
_OTHER_SCOPE = r"\b(?:broad|narrow)(?:er)? ?(?:synonym|term|name|label)s?$"
_PLAIN_NAME = r"^(?:name|nom|nombre|nome|naam)$"
_PLURAL = r"(?:names|titles|labels|aliases|synonyms|acronyms)$"
# A few rows cannot show which column is the name, so what a column is called counts first.
_PRIORS = {
    r"\b(?:term|heading|subject|concept|keyword|affiliation|institution|organi[sz]ation|entity|query)s?$": 2.0,
    r"\b(?:type|category|class|kind|status|gender|sex|genre|language|nationality|format|list|notes?|comments?|"
    r"remarks?|url|email|code|id|unit|currency|colou?r|timezone)s?$|(?:country|state|region|province|continent)": 0.2,
    r"(?:county|address|street)$": 0.3,
    r"(?:place|city|town|location|publisher|developer|manufacturer|brand|author|creator|venue|journal)s?$": 0.5,
}
_IS_VARIED = (pl.col("distinct") > 0.3) | (pl.col("texts") >= ENOUGH_NAMES) & (pl.col("distinct") > 0.1)


def name_roles(
    properties: pl.Series, values: pl.DataFrame, guess: str | None, *, in_cells: bool
) -> tuple[pl.DataFrame, dict[str, float]]:
    """`property`, `role`, `merit`, `is_plural` and `in_cells` for those that give names, and any candidates for that.

    There are candidates where the name had to be guessed. Then it is `guess`, or else the most likely one.
    """
    role, words, entities = pl.col("role"), pl.col("words"), pl.col("entities")
    direct = _by_their_names(properties)
    is_suggestive = words.str.contains(_NAME_WORDS) & ~words.str.contains(_NOT_A_NAME)
    stated = direct.filter(role.is_not_null())
    own = values.select("property", "text").filter(pl.col("property").is_in(stated["property"].implode()))
    is_wordy = (pl.col("text").str.len_bytes() > 2) | (pl.col("text") >= "a")  # a `label` of 0 or 1 is no name
    stated = stated.join(own.filter(is_wordy).group_by("property").len("entities"), on="property")
    suggested = _usage(direct.filter(role.is_null(), is_suggestive), values).filter(_IS_VARIED)
    named = pl.concat([stated.with_columns(merit=entities * 1.0), suggested.with_columns(role=GUESSED)], how="diagonal")
    named = _beside_parts(named, values) if in_cells else named
    if FAMILY not in named["role"]:
        named = named.filter(~role.is_in([MIDDLE, SUFFIX]))
    described = values["entity"].n_unique()
    candidates = {}
    if named.filter(role.is_in([MAIN, GUESSED, GIVEN, FAMILY]))["entities"].sum() < described / 10:
        prior = pl.coalesce(*(pl.when(words.str.contains(said)).then(odds) for said, odds in _PRIORS.items()), 1.0)
        is_alone = (pl.len() == 1) & in_cells
        likely = (
            _usage(direct.filter(role.is_null()), values)
            .filter(entities >= described / 2, pl.col("wordy") > 0.3)
            .filter(is_alone | _IS_VARIED & (pl.col("length") <= LONGEST_USUAL * prior.clip(1) ** 2))
            .with_columns(likeness=pl.col("merit") * prior * (1 + words.str.contains(_NAME_WORDS)))
            .sort("likeness", "property", descending=[True, False])
        )
        # A text full of numbers may hold the name, and then no other is it, but it would be misread as one.
        best = likely.filter(pl.col("wordy") > 0.65, guess is None or pl.col("path") == guess).head(1)
        best = best.drop("likeness").with_columns(role.fill_null(GUESSED))
        named = pl.concat([named.join(best, on="property", how="anti"), best], how="diagonal")
        candidates = dict(likely.select("path", "likeness").rows()) if len(best) else {}
    return named.select("property", "role", pl.col("merit").round(3), "is_plural", in_cells=in_cells).sort(
        "property"
    ), candidates


def _beside_parts(named: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """Beside a `surname`, a `name` that lacks it is the given name, and beside both a `title` is a rank or a job."""
    role, words = pl.col("role"), pl.col("words")
    parts, plain = named.filter(role.is_in([GIVEN, FAMILY])), named.filter(words.str.contains(_PLAIN_NAME))
    if len(parts) == len(plain) == 1:
        part, whole = (values.filter(property=own["property"][0]).select("entity", "text") for own in (parts, plain))
        holds = whole.join(part, on="entity").select(pl.col("text").str.contains(pl.col("text_right"), literal=True))
        if 2 * holds["text"].sum() < len(holds):
            other = GIVEN + FAMILY - parts["role"][0]
            named = named.with_columns(role=pl.when(words.str.contains(_PLAIN_NAME)).then(other).otherwise(role))
    if not {GIVEN, FAMILY} <= set(named["role"]):
        return named
    titles = _usage(named.filter(words="title").select("property"), values)
    ranks = titles.filter((pl.col("texts") < ENOUGH_NAMES) | (pl.col("distinct") < 0.9))  # or they are those of works
    return named.join(ranks, on="property", how="anti")


def with_chosen_names(roles: pl.DataFrame, chosen: list[int], *, in_cells: bool) -> pl.DataFrame:
    """Only the `chosen` properties give the main name. Aliases stay, and so do chosen given and family names."""
    role, is_chosen = pl.col("role"), pl.col("property").is_in(chosen)
    parts = roles.filter(is_chosen, role.is_in(PARTS))
    whole = pl.Series("property", sorted(set(chosen) - set(parts["property"])), pl.UInt32).to_frame()
    whole = whole.join(roles.select("property", "is_plural"), on="property", how="left").select(
        "property", role=MAIN, merit=1.0, is_plural=pl.col("is_plural").fill_null(False), in_cells=in_cells
    )
    return pl.concat([whole, parts, roles.filter(~is_chosen, role.is_in([ALIAS, ACRONYM, RELATED]))]).sort("property")


def _by_their_names(properties: pl.Series) -> pl.DataFrame:
    """The properties that could give a name: `property`, `path`, `words`, `is_plural`, and a `role` if those tell."""
    steps = properties.str.split(PATH_STEP)
    first, words = pl.col("first"), pl.col("words")
    # `skosxl:prefLabel` then `skosxl:literalForm` is a name; an author's label is not the book's name.
    is_direct = (steps.list.len() == 1) | (steps.list.len() == 2) & steps.list.last().is_in(terms_with_role("Text"))
    known = {MAIN: "Name", ALIAS: "Alias", RELATED: "RelatedName"}
    rules = [pl.when(first.is_in(terms_with_role(name))).then(role) for role, name in known.items()]
    rules += [pl.when(words.str.contains(pattern)).then(role) for role, pattern in _WORD_RULES.items()]
    return (
        pl.DataFrame({"path": properties, "first": steps.list.first(), "words": term_words(steps.list.first())})
        .with_row_index("property")
        .filter(is_direct, ~words.str.contains(_OTHER_SCOPE))
        .with_columns(role=pl.coalesce(rules), is_plural=words.str.contains(_PLURAL))
    )


def _usage(properties: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """Those of `properties` that have words among their values, with figures on how much those are like names."""
    text = pl.col("text")
    own = values.select("entity", "property", "text").filter(pl.col("property").is_in(properties["property"].implode()))
    letters = (text.str.count_matches("[a-z]") / text.str.len_bytes()) * (text.str.len_bytes() > 2)
    usage = (
        own.filter(text.str.contains("[a-z]"))
        .with_columns(letters=letters, length=text.str.len_bytes())
        .group_by("property")
        .agg(
            entities=pl.col("entity").n_unique(),
            texts=text.n_unique(),
            distinct=text.n_unique() / pl.len(),
            length=pl.col("length").median(),
            wordy=(pl.col("letters").sum() + 1.5) / (pl.len() + 2),  # one odd name must not rule a column out
        )
    )
    return properties.join(usage, on="property").with_columns(
        merit=pl.col("entities") * pl.col("distinct") * pl.col("wordy")
    )
