"""`kglink transforms`"""

from pathlib import Path
from typing import Annotated

import typer

from kglink.cli.display import ProgressBars, say
from kglink.cli.options import Source, Target, with_settings
from kglink.core.settings import InputSettings, Settings


@with_settings(InputSettings)
def run(
    source: Source,
    target: Target,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="File for the rules: .tsv, .csv or .parquet.")
    ] = None,
    properties: Annotated[Path | None, typer.Option(help="Aligned properties, as `kglink schema` writes them.")] = None,
    min_cosine: Annotated[
        float | None, typer.Option(min=0, max=1, help="TF-IDF cosine from which two records are close. Default: 0.4.")
    ] = None,
    min_score: Annotated[float, typer.Option(min=0, help="Least mutual information of a rule.")] = 0.0,
    prune: Annotated[bool, typer.Option(help="Drop the rules that look like real differences.")] = True,
    used: Annotated[
        bool, typer.Option("--used", help="Link the inputs, and give the rules that the run uses.")
    ] = False,
    *,
    settings: Settings,
) -> None:
    """Find the spellings that mean the same in SOURCE and TARGET: nicknames, acronyms, abbreviations and more.

    With no -o, the rules go to standard output. Edit the table, and pass it to `kglink link --transforms`.
    """
    from kglink.cli.tables import check_table, deliver
    from kglink.jobs.transforms import find_transformations
    from kglink.prepare.transforms.mine import MIN_COSINE

    check_table(output, [source, target, properties, settings.context, settings.credentials])
    with ProgressBars() as progress:
        rules = find_transformations(
            source,
            target,
            properties=properties,
            min_cosine=MIN_COSINE if min_cosine is None else min_cosine,
            min_score=min_score,
            prune=prune,
            used=used,
            progress=progress,
            **settings.model_dump(include=set(InputSettings.model_fields)),
        )
    say(
        f"Transformations found: {len(rules):,}."
        + ("" if len(rules) or used else " A lower --min-cosine compares more records.")
    )
    deliver(rules, output)
