"""`grnfit prep`."""

from typing import Annotated, Any

from typer import Option

from grnfit.old import options

_DATA, _NETWORK = "Expression", "Network"


def prep(
    output: options.OutputFolder,
    expression: options.ExpressionFiles = None,
    network: options.NetworkFile = None,
    samples: options.SampleSheet = None,
    names: options.NamesFile = None,
    layer: options.Layer = None,
    deleted: options.Deleted = None,
    orientation: options.Orientation = None,
    series_are_replicates: options.SeriesAreReplicates = False,
    scale: Annotated[
        str | None,
        Option(
            help="What the values are: log2-ratio, ratio (fold changes), or levels to compare with time 0: "
            "log2, linear or counts.",
            rich_help_panel=_DATA,
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        Option(help="Whose time 0 a mutant's ratios are against: own or wild-type.", rich_help_panel=_DATA),
    ] = None,
    pseudocount: Annotated[
        float | None,
        Option(help="Added before the logarithm.", show_default="0.5 for counts", rich_help_panel=_DATA),
    ] = None,
    normalise: Annotated[
        bool, Option("--normalise", help="Centre and scale each array.", rich_help_panel=_DATA)
    ] = False,
    outliers: Annotated[
        str | None,
        Option(
            help="Remove outliers by Grubbs' test, among a gene's replicates or its whole condition.",
            metavar="replicates|condition",
            rich_help_panel=_DATA,
        ),
    ] = None,
    z_scores: Annotated[
        bool, Option("--z-scores", help="Also write each gene's Z-scores.", rich_help_panel=_DATA)
    ] = False,
    genes: Annotated[
        list[str] | None,
        Option(metavar="A,B,C", help="Cut the network to these genes.", rich_help_panel=_NETWORK),
    ] = None,
    neighbours: Annotated[
        int, Option(min=0, help="Also keep genes within this many edges of those.", rich_help_panel=_NETWORK)
    ] = 0,
    largest_part: Annotated[
        bool, Option("--largest-part", help="Keep the largest connected part.", rich_help_panel=_NETWORK)
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn raw expression data into log2 ratios, test them for change, and cut a network down.

    Example: grnfit prep --expression counts.csv --scale counts -o prepared
    """
    from grnfit.preparation.api import prep
    from grnfit.reading.expression.samples import split_genes
    from grnfit.writing.folders import check_folder

    check_folder(output, overwrite)
    choices: dict[str, Any] = {"baseline": baseline, "outliers": outliers, "orientation": orientation}
    prepared = prep(
        expression or None,
        scale=scale,
        pseudocount=pseudocount,
        normalise=normalise,
        z_scores=z_scores,
        network=network,
        genes=[gene for given in genes or [] for gene in split_genes(given)],
        neighbours=neighbours,
        largest_part=largest_part,
        deleted=options.deletions(deleted),
        samples=samples,
        names=names,
        layer=layer,
        series_are_replicates=series_are_replicates,
        **choices,
    )
    prepared.save(output, overwrite=overwrite)
    print(f"{prepared}\nResults are in {output}")
