"""The legal form in a company's name as one short word, whether it was spelt out, dotted or abbreviated."""

import polars as pl

from kglink.core.text.normalize import where

# Folded, as names are. Forms of different countries stay apart: a GmbH and a Ltd of one name are two companies.
_SPELT_OUT = {
    "ab": "aktiebolag",
    "ag": "aktiengesellschaft",
    "ao": "aktsionernoe obshchestvo",
    "aps": "anpartsselskab",
    "as": "aksjeselskap|aktieselskab|akciova spolecnost|anonim sirketi|aktsiaselts",
    "asa": "allmennaksjeselskap",
    "asbl": "association sans but lucratif",
    "bhd": "berhad",
    "bv": "besloten vennootschap|besloten vennootschap met beperkte aansprakelijkheid",
    "cic": "community interest company",
    "cv": "commanditaire vennootschap|capital variable",
    "doo": "drustvo s ogranicenom odgovornoscu|drustvo sa ogranicenom odgovornoscu|druzba z omejeno odgovornostjo",
    "eg": "eingetragene genossenschaft",
    "eurl": "entreprise unipersonnelle a responsabilite limitee",
    "ev": "eingetragener verein",
    "gbr": "gesellschaft burgerlichen rechts|gesellschaft buergerlichen rechts",
    "ggmbh": "gemeinnutzige gmbh|gemeinnutzige gesellschaft mit beschrankter haftung",
    "gmbh": "gesellschaft mit beschrankter haftung|gesellschaft mit beschraenkter haftung|gesellschaft mbh|"
    "gesellschaft m b h|ges m b h|ges mbh|gesmbh",
    "jsc": "joint stock company",
    "kft": "korlatolt felelossegu tarsasag",
    "kg": "kommanditgesellschaft",
    "kgaa": "kommanditgesellschaft auf aktien",
    "kk": "kabushiki kaisha|kabushiki gaisha|kabushikigaisha",
    "llc": "limited liability company|limited liability co",
    "llp": "limited liability partnership",
    "lp": "limited partnership",
    "nv": "naamloze vennootschap",
    "oao": "otkrytoe aktsionernoe obshchestvo",
    "ohg": "offene handelsgesellschaft",
    "ojsc": "open joint stock company",
    "ooo": "obshchestvo s ogranichennoy otvetstvennostyu|obshchestvo s ogranichennoi otvetstvennostiu",
    "oy": "osakeyhtio",
    "oyj": "julkinen osakeyhtio",
    "pao": "publichnoe aktsionernoe obshchestvo",
    "pjsc": "public joint stock company",
    "plc": "public limited company",
    "pty ltd": "proprietary limited",
    "pvt ltd": "private limited|private ltd",
    "sa": "societe anonyme|sociedad anonima|sociedade anonima|spolka akcyjna|societate pe actiuni",
    "sarl": "societe a responsabilite limitee",
    "sas": "societe par actions simplifiee|societa in accomandita semplice|sociedad por acciones simplificada",
    "sdn": "sendirian",
    "se": "societas europaea",
    "sl": "sociedad limitada",
    "snc": "societe en nom collectif|societa in nome collettivo",
    "spa": "societa per azioni",
    "spzoo": "spolka z ograniczona odpowiedzialnoscia|spolka z o o|sp z o o|sp z oo|sp zoo",
    "srl": "societa a responsabilita limitata|sociedad de responsabilidad limitada|societate cu raspundere limitata",
    "sro": "spolecnost s rucenim omezenym|spol s r o",
    "ug": "unternehmergesellschaft",
    "vof": "vennootschap onder firma",
    "vzw": "vereniging zonder winstoogmerk",
    "zao": "zakrytoe aktsionernoe obshchestvo",
    "zrt": "zartkoruen mukodo reszvenytarsasag",
}
_ANYWHERE = {phrase: short for short, phrases in _SPELT_OUT.items() for phrase in phrases.split("|")}
_ANYWHERE |= {" ".join(short): short for short in _SPELT_OUT if len(short) > 3 and " " not in short}
# These are also plain words or initials, so they count only at the end of a name.
_WORDS = {"limited": "ltd", "incorporated": "inc", "corporation": "corp", "company": "co", "limitada": "ltda"}
_WORDS |= {"compagnie": "cie", "compania": "cia", "companhia": "cia"}
_DOTTED = {" ".join(short): short for short in _SPELT_OUT if len(short) <= 3}
SHORT_FORMS = sorted({word for form in (*_WORDS.values(), *_SPELT_OUT) for word in form.split()})
_LAST_WORDS = f"(?: (?:{'|'.join([*_WORDS, *SHORT_FORMS])}))+$"
_LAST_LETTERS = r"[a-z0-9]{2}((?: [a-z]){2,3})$"


def with_short_legal_forms(folded: pl.Series, typed: pl.Series) -> pl.Series:
    """`typed` tells the initials of `Smith, S. A.` from the form of `Nestlé S.A.`"""
    names = where(folded, folded.str.contains_any(list(_ANYWHERE)), lambda some: _replaced(some, _ANYWHERE))
    names = where(names, names.str.contains_any(list(_WORDS)), _with_short_last_words)
    return where(names, names.str.contains(r" [a-z] [a-z]$") & ~typed.str.contains(r"^\S+,(?: ?\w\.?){2}$"), _undotted)


def _replaced(names: pl.Series, forms: dict[str, str]) -> pl.Series:
    """Spaces are doubled, so that two forms in a row each have their own."""
    longest_first = sorted(forms, key=len, reverse=True)
    old, new = (
        [f" {form.replace(' ', '  ')} " for form in longest_first],
        [f" {forms[form]} " for form in longest_first],
    )
    spaced = " " + names.str.replace_all(" ", "  ", literal=True) + " "
    return spaced.str.replace_many(old, new, leftmost=True).str.replace_all(" +", " ").str.strip_chars()


def _with_short_last_words(names: pl.Series) -> pl.Series:
    last = _replaced(names.str.extract(_LAST_WORDS, 0).fill_null(""), _WORDS)
    return (names.str.replace(_LAST_WORDS, "") + " " + last).str.strip_chars_end()


def _undotted(names: pl.Series) -> pl.Series:
    letters = names.str.extract(_LAST_LETTERS).fill_null("")
    return (names.str.strip_suffix(letters) + " " + letters.str.strip_chars().replace(_DOTTED)).str.strip_chars_end()
