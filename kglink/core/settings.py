"""The one settings object. The command line, a TOML file and the Python call all fill it."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from kglink.core.errors import SettingsError

PAGE_SIZE = 100_000  # a server with a lower cap shows it at the first long page
MAX_REMOVAL = 0.2

Side = Literal["source", "target"]
Cardinality = Literal["one-to-one", "one-to-many", "many-to-one", "many-to-many"]
# Whether a source entity, and whether a target entity, has one partner at most.
EXCLUSIVE: dict[Cardinality, tuple[bool, bool]] = {
    "one-to-one": (True, True),
    "one-to-many": (False, True),
    "many-to-one": (True, False),
    "many-to-many": (False, False),
}
Names = Annotated[tuple[str, ...], BeforeValidator(lambda value: (value,) if isinstance(value, str) else value)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ServerSettings(_Strict):
    """Servers"""

    credentials: Path | None = Field(
        default=None, description="TOML file of users, passwords and tokens, by server URL."
    )
    timeout: float = Field(default=300, gt=0, description="Seconds that one request may take.")
    retries: int = Field(default=4, ge=0, description="How often a failed request is sent again.")
    contact: str | None = Field(
        default=None, pattern=r"^[!-~]([ -~]*[!-~])?$", description="Your email or URL in ASCII, for the User-Agent."
    )


class EngineSettings(_Strict):
    """Machines"""

    engine: Literal["local", "dask"] = Field(default="local", description="Where the heavy work runs.")
    scheduler: str | None = Field(default=None, description="Address of the Dask scheduler, such as tcp://host:8786.")
    memory: str | None = Field(
        default=None, description="Memory to work in, such as 8G. Default: a quarter of the machine's."
    )
    scratch: Path | None = Field(
        default=None, description="Folder for what does not fit in memory. Default: the one for temporary files."
    )
    device: Literal["auto", "cpu", "cuda"] = Field(
        default="cpu", description="For the trainers, the text model and dense search."
    )


class _BothInputs(ServerSettings):
    context: Path | None = Field(
        default=None, description="Local copy of the context that a JSON-LD input names by URL."
    )
    skip_bad_lines: bool = Field(
        default=False, description="Skip and count the bad lines of N-Triples and N-Quads files."
    )
    language: str | None = Field(
        default=None, pattern="^[A-Za-z]{2,3}(-[A-Za-z0-9]+)*$", description="Show labels in this language, such as de."
    )
    page_size: int = Field(default=PAGE_SIZE, gt=0, description="Most triples to ask of an endpoint in one request.")
    parallel: int = Field(default=2, gt=0, le=16, description="Most requests to one endpoint at a time.")
    resume: Path | None = Field(
        default=None, description="Folder that keeps an endpoint's pages until the read is complete."
    )


class ReadOptions(_BothInputs, EngineSettings):
    """How to read one input."""

    side: Side = "source"  # so that messages can name the right flag
    entity_class: str | None = None
    id_column: str | None = None
    input_format: str | None = None
    sheet: str | None = None
    base: str | None = None  # for relative IRIs
    graphs: Names = ()
    where: str | None = None
    name: Names = ()
    ignore: Names = ()

    @property
    def stand_in_base(self) -> str:
        """A file's address would put a local path into the links, and one base for both sides would equate `<#1>`."""
        return f"https://{self.side}.invalid/"


class InputSettings(_BothInputs):
    """Reading"""

    source_class: str | None = Field(
        default=None, description="Link only the source's entities of this class: its IRI or local name."
    )
    target_class: str | None = Field(default=None, description="The same for the target.")
    source_graph: Names = Field(default=(), description="Read only this named graph of the source. Can be repeated.")
    target_graph: Names = Field(default=(), description="The same for the target.")
    source_where: str | None = Field(
        default=None,
        description="Link only what a SPARQL pattern binds to ?entity, or the rows that meet an SQL condition.",
    )
    target_where: str | None = Field(default=None, description="The same for the target.")
    source_name: Names = Field(
        default=(), description="The column, property or path that is the name. Can be repeated."
    )
    target_name: Names = Field(default=(), description="The same for the target.")
    source_ignore: Names = Field(
        default=(), description="Do not compare this column, property or path. Can be repeated."
    )
    target_ignore: Names = Field(default=(), description="The same for the target.")
    source_id: str | None = Field(
        default=None, description="Column that names the rows of a source table, if not 'id'."
    )
    target_id: str | None = Field(default=None, description="The same for the target.")
    source_format: str | None = Field(
        default=None, description="Format of the source, such as ttl, if not its extension."
    )
    target_format: str | None = Field(default=None, description="The same for the target.")
    source_sheet: str | None = Field(default=None, description="Name of the sheet to read in a source workbook.")
    target_sheet: str | None = Field(default=None, description="The same for the target.")


class MatchSettings(_Strict):
    """Matching"""

    require: Names = Field(
        default=(),
        description="SQL condition that each link must meet, such as source.land = target.country. Can be repeated.",
    )
    key: Names = Field(
        default=(), description="SOURCE_PROPERTY=TARGET_PROPERTY: equal values are a certain link. Can be repeated."
    )
    relations: bool = Field(
        default=False, description="Also propose broader and narrower matches for terms that have no equivalent."
    )
    lookup: bool | None = Field(
        default=None, description="Read only the source's candidates from the target endpoint. Chosen by size if unset."
    )
    fast: bool = Field(default=False, description="Leave out the trained embeddings.")
    min_probability: float = Field(
        default=0.5, gt=0, le=1, description="Keep the links that are at least this probable."
    )
    precision: float | None = Field(
        default=None, gt=0, lt=1, description="Aim at this share of right links, such as 0.99."
    )
    cardinality: Cardinality | None = Field(
        default=None, description="How many partners an entity may have. Inferred if unset."
    )
    embedder: Names = Field(default=(), description="Train this model, such as bootea or rdgcn. Can be repeated.")
    text_model: str | None = Field(
        default=None, description="Sentence encoder for names, from a model hub or a folder."
    )
    source_vectors: Path | None = Field(
        default=None, description="Table of your own vectors for the source's entities."
    )
    target_vectors: Path | None = Field(default=None, description="The same for the target, from the same model.")
    eager: Literal["forest", "mlp"] | None = Field(
        default=None, description="Match with EAGER as published and this classifier. Needs seeds."
    )


class RdfSettings(_Strict):
    """Links as RDF"""

    predicate: str | None = Field(default=None, description="IRI to link with, such as skos:exactMatch.")
    source_base: str | None = Field(default=None, description="IRI under which the source's rows or relative IRIs go.")
    target_base: str | None = Field(default=None, description="The same for the target.")


class PublishSettings(ServerSettings):
    """Publishing"""

    graph: str | None = Field(default=None, description="IRI of the named graph that holds the published links.")
    query_url: str | None = Field(
        default=None, repr=False, description="The store's query URL, if its update URL answers no queries."
    )
    graph_store_url: str | None = Field(
        default=None, repr=False, description="Add links through this Graph Store Protocol URL."
    )
    max_removal: float = Field(
        default=MAX_REMOVAL, ge=0, le=1, description="Stop before removing more than this share of the links."
    )
    dry_run: bool = Field(default=False, description="Say what would change in the store, and change nothing.")


class Settings(PublishSettings, RdfSettings, EngineSettings, MatchSettings, InputSettings):
    """Everything that can be set for a run. Names are the command line's flags with underscores.

    Each base class is one group of flags, and its docstring is that group's title in `--help`.
    """

    publish: str | None = Field(
        default=None, repr=False, description="Publish the links to this SPARQL Update URL or store folder."
    )

    @classmethod
    def load(cls, config: str | Path | None = None, **overrides: Any) -> Self:
        """Settings from a TOML file, if any, and from those `overrides` that are not None."""
        values = _read_toml(Path(config)) if config else {}
        values |= {key: value for key, value in overrides.items() if value is not None or key not in cls.model_fields}
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            key = str(problem["loc"][0])
            where = f" in {config}" if config and overrides.get(key) is None else ""
            if problem["type"] == "extra_forbidden":
                known = get_close_matches(key, cls.model_fields, 1) or cls.model_fields
                raise SettingsError(f"Unknown setting '{key}'{where}. Try: {', '.join(known)}.") from None
            raise SettingsError(f"Setting '{key}'{where} is {problem['input']!r}. {problem['msg']}.") from None

    @property
    def files(self) -> list[Path]:
        """The files that these settings name."""
        return [value for name, value in self if isinstance(value, Path) and name != "scratch"]

    def reading_at(self, position: int) -> ReadOptions:
        """The source's settings apply to the first input, and the target's to all the others."""
        options = self.reading("target" if position else "source")
        own_base = f"{options.base or options.stand_in_base}{position + 1}/"  # or later inputs would share their IRIs
        return options if position < 2 else options.model_copy(update={"base": own_base})

    def reading(self, side: Side) -> ReadOptions:
        return ReadOptions(
            side=side,
            entity_class=getattr(self, f"{side}_class"),
            id_column=getattr(self, f"{side}_id"),
            input_format=getattr(self, f"{side}_format"),
            sheet=getattr(self, f"{side}_sheet"),
            base=getattr(self, f"{side}_base"),
            graphs=getattr(self, f"{side}_graph"),
            where=getattr(self, f"{side}_where"),
            name=getattr(self, f"{side}_name"),
            ignore=getattr(self, f"{side}_ignore"),
            **self.model_dump(include={*_BothInputs.model_fields, *EngineSettings.model_fields}),
        )


# The settings on which the Records of two graphs depend.
DESCRIBING = {"language", *(f"{side}_{name}" for side in ("source", "target") for name in ("class", "name", "ignore"))}

RULING = {"require", "source_id", "target_id"}  # and those on which the rules do

# Those that bear on a stored index, which is read as a target.
INDEXING = {name for name in InputSettings.model_fields if not name.startswith("source_")}
INDEXING |= {"target_base", "memory", "scratch"}

# The settings that have no bearing on the duplicates within one input.
TWO_INPUTS_ONLY = {name for name in Settings.model_fields if name.startswith("target_")}
TWO_INPUTS_ONLY |= MatchSettings.model_fields.keys() - {"require", "key", "fast", "min_probability", "precision"}


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot read the settings in {path}: {error}. Give a UTF-8 TOML file.") from None
    return {key.replace("-", "_"): value for key, value in values.items()}
