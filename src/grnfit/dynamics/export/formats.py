"""The formats of `export`, and its options. A format imports its writer when it writes."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any

from grnfit.errors import InputError, listing, notices
from grnfit.options import Option, Variant, only
from grnfit.reading.options import StudyInputs
from grnfit.writing.folders import new_file, new_folder

_REFUSALS = {"condition": "Only SBML holds one condition", "alpha": "Only a GRNmap workbook takes a penalty"}


class ExportOptions(StudyInputs, total=False):
    """The options of `export`. The inputs are for a workbook with no fit."""

    condition: Annotated[str | None, Option("The series that SBML holds.", shown="the first wild type")]
    alpha: Annotated[float | None, Option("A workbook's penalty.", shown="the fit's, or 0.002")]
    kinetics: Annotated[str | None, Option("Of a workbook from tables: sigmoid or michaelis-menten.")]
    overwrite: Annotated[bool, Option("Replace an earlier export.", False)]


class Format(Variant, noun="format"):
    """A file format of another tool, which checks its own options and writes a fit."""

    suffixes: tuple[str, ...] = ()
    options: tuple[str, ...] = ()  # those that it takes, of the ones that not every format does

    @classmethod
    def for_path(cls, path: Path, asked: str | None) -> "Format":
        if asked:
            return cls.named(asked.casefold() if asked.casefold() in cls.all() else asked)
        for format in cls.all():
            if path.suffix.casefold() in format.suffixes:
                return format
        raise InputError(f"The name {path} does not show the format. Add --format: {listing(cls.all())}.")

    def check(self, path: Path, options: ExportOptions) -> None:
        for name, reason in _REFUSALS.items():
            if options.get(name) is not None and name not in self.options:
                raise InputError(f"{reason}, so leave out: {name}.")

    def staging(self, path: Path, overwrite: bool, inputs: Iterable[Path]) -> AbstractContextManager[Path]:
        return new_file(path, str(self), overwrite, inputs)

    def write(self, result: Any, path: Path, options: ExportOptions) -> None:
        """`result` is that of a fit or of a regression."""
        raise NotImplementedError

    def note_convergence(self, result: Any) -> None:
        if not result.converged:
            notices.warning("The fit did not converge, so the values exported are not an optimum.")

    def export_tables(self, network: Any, expression: Any, path: Path, options: ExportOptions) -> None:
        """Write the input of a fit that has not been run."""
        raise InputError(f"The format {self} needs a fit. Run `grnfit fit`, and export its folder.")


class Sif(Format, name="sif"):
    """Cytoscape's simple interaction format, with each weight as the relation."""

    suffixes = (".sif",)

    def write(self, result: Any, path: Path, options: ExportOptions) -> None:
        from grnfit.dynamics.export.graphs import write_sif

        write_sif(result, path)


class Graphml(Format, name="graphml"):
    """GraphML, with every column of the gene and edge tables."""

    suffixes = (".graphml",)

    def write(self, result: Any, path: Path, options: ExportOptions) -> None:
        from grnfit.dynamics.export.graphs import write_graphml

        write_graphml(result, path)


class GrnmapInput(Format, name="grnmap"):
    """A GRNmap input workbook, which holds the data and the settings, and no estimate."""

    suffixes, options = (".xlsx",), ("alpha",)

    def check(self, path: Path, options: ExportOptions) -> None:
        if path.suffix.casefold() not in self.suffixes:
            raise InputError(f"A GRNmap workbook is an Excel file. End the name {path} with .xlsx.")
        super().check(path, options)
        if (alpha := options["alpha"]) is not None and not 0 <= alpha < float("inf"):
            raise InputError(f"alpha must be a number that is zero or more, not {alpha}.")

    def write(self, result: Any, path: Path, options: ExportOptions) -> None:
        from grnfit.dynamics.export.equations import with_equations
        from grnfit.dynamics.grnmap.export import write_fit_input

        write_fit_input(with_equations("A GRNmap workbook", result), path, options["alpha"])

    def note_convergence(self, result: Any) -> None:
        """It does not matter, since no estimate is written."""

    def export_tables(self, network: Any, expression: Any, path: Path, options: ExportOptions) -> None:
        from grnfit.dynamics.grnmap.export import grnmap_problem, write_input_workbook
        from grnfit.reading.experiment import input_files

        tables = only(StudyInputs, options)
        problem = grnmap_problem(network, expression, tables, options["kinetics"])
        with self.staging(path, options["overwrite"], input_files(network, expression, tables)) as staging:
            write_input_workbook(problem, staging, options["alpha"])


class Sbml(Format, name="sbml"):
    """An SBML model of the fitted equations in one condition."""

    suffixes, options = (".xml", ".sbml"), ("condition",)

    def write(self, result: Any, path: Path, options: ExportOptions) -> None:
        from grnfit.dynamics.export.equations import with_equations
        from grnfit.dynamics.export.sbml import write_sbml

        write_sbml(with_equations("SBML", result), path, options["condition"])


class Petab(Format, name="petab"):
    """A PEtab problem: a folder with the model, the data and the parameters of all conditions."""

    def staging(self, path: Path, overwrite: bool, inputs: Iterable[Path]) -> AbstractContextManager[Path]:
        from grnfit.dynamics.export.petab import FILES

        return new_folder(path, str(self), overwrite, FILES)

    def write(self, result: Any, path: Path, options: ExportOptions) -> None:
        from grnfit.dynamics.export.equations import with_equations
        from grnfit.dynamics.export.petab import write_petab

        write_petab(with_equations("PEtab", result), path)
