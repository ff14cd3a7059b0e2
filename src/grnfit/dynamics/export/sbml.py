"""The fitted equations as SBML Level 3."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from grnfit.dynamics.export.equations import (
    CURVE_SET,
    Symbols,
    curve_formulas,
    measurement,
    model_rows,
    mrna_levels,
    production,
    regulator_levels,
    seen_level,
)
from grnfit.dynamics.simulation import usual_scenario
from grnfit.errors import needing_extra, notices
from grnfit.expression.parameters import BASELINE, DEGRADATION, INITIAL, STIMULUS, Parameter
from grnfit.inference.fit import Fit
from grnfit.inference.problem import Problem
from grnfit.model.scenario import Scenario
from grnfit.reading.times import SECONDS

with needing_extra("sbml", "To export SBML, install libSBML"):
    import libsbml

_NO_UNIT = "dimensionless"


def write_sbml(fit: Fit, path: Path, condition: str | None) -> None:
    """The model in one condition. `y_GENE` is the gene's curve on the data's scale."""
    problem, table = fit.problem, fit.table
    symbols, scenario = Symbols(problem.network.genes), usual_scenario(fit, condition)
    # A baseline belongs to the measurements, not to the curves.
    rows = [row for row in model_rows(problem) if table.kind[row] != BASELINE]
    document = sbml_document(fit, scenario, symbols, rows, [scenario.condition])
    model = document.getModel()
    starts = problem.own_starts[table.condition[problem.own_starts] == scenario.condition]
    against_start = set(table.gene[starts].tolist()).difference(problem.model.followed)
    for index, gene in enumerate(problem.network.genes):
        level = seen_level(problem, gene, symbols)
        if gene in against_start:
            level += f" / {symbols.parameter(INITIAL, gene)}"
        _variable(model, symbols("y", gene), f"{gene} as measured")
        _set(
            model.createAssignmentRule(), Variable=symbols("y", gene), Math=measurement(problem, index, level)
        )
    save_document(document, path)
    if condition is None and len(problem.expression.conditions) > 1:
        notices.warning(
            f"SBML holds one condition, here {scenario.condition or 'the unperturbed network'}"
            f"{'' if scenario.stimulus or not table.of_kind(STIMULUS).size else ' with no stimulus'}. "
            "Choose another with --condition, or export PEtab, which holds them all."
        )


def save_document(document: Any, path: Path) -> None:
    path.write_text(libsbml.writeSBMLToString(document), encoding="utf-8")


def sbml_document(
    fit: Fit, scenario: Scenario, symbols: Symbols, rows: Sequence[int], conditions: Sequence[str]
) -> Any:
    """A model with these rows of the parameter table, and the smoothed measurements of these conditions.

    Conditions differ only in parameters, which are left at this scenario's values.
    """
    problem, table = fit.problem, fit.table
    document = libsbml.SBMLDocument(3, 1)
    model = _set(
        document.createModel(),
        Id="grnfit",
        Name=f"A gene regulatory network with {problem.kinetics} kinetics",
    )
    _set_units(model, problem.expression.time_unit)
    _set(model.createCompartment(), Id="cell", Constant=True, Size=1.0, SpatialDimensions=3, Units=_NO_UNIT)

    values = problem.system.slot_values(fit.values, scenario.condition)
    for slot, row in {problem.system.slot[row]: row for row in rows}.items():
        names = table.kind[row], table.gene[row], table.regulator[row]
        _parameter(model, symbols.parameter(*names), Parameter(*names).label, float(values[slot]))
    stimulated = set(table.gene[table.of_kind(STIMULUS)].tolist())
    if stimulated:
        _add_stimulus(model, *scenario.stimulus or (0.0, 0.0))
    curves = curve_formulas(problem, conditions)
    if curves and len(conditions) > 1:
        _parameter(model, CURVE_SET, "the condition whose smoothed measurements apply", 1.0)
    for gene, unfitted in zip(problem.network.genes, problem.is_unfitted.tolist(), strict=True):
        switch = symbols("on", gene)
        _parameter(model, switch, f"0 deletes {gene}", float(gene not in scenario.held))
        species = _set(model.createSpecies(), Id=symbols("x", gene), Name=gene, Compartment="cell")
        _set(species, HasOnlySubstanceUnits=False, BoundaryCondition=unfitted, Constant=False)
        if not unfitted:
            _add_equation(model, problem, gene, symbols, gene in stimulated)
        if gene in curves:
            seen = seen_level(problem, gene, symbols)
            if not unfitted:
                _variable(model, seen, f"{gene} as its targets see it")
            _set(model.createAssignmentRule(), Variable=seen, Math=f"{switch} * {curves[gene]}")
    if problem.model.delay:
        _add_proteins(model, problem, symbols)
    return document


def _add_proteins(model: Any, problem: Problem, symbols: Symbols) -> None:
    """dp/dt = (x - p) / lifetime for the protein p of each regulator's mRNA x, from p = x."""
    _parameter(model, "protein_lifetime", "how long a protein lags behind its mRNA", problem.model.delay)
    sources = (mrna_levels(problem, gene, symbols) for gene in problem.network.genes)
    for level, gene in {level: gene for levels in sources for gene, level in levels.items()}.items():
        protein = symbols("protein", level)
        _variable(model, protein, f"the protein of {gene}")
        _set(model.createInitialAssignment(), Symbol=protein, Math=level)
        _set(model.createRateRule(), Variable=protein, Math=f"({level} - {protein}) / protein_lifetime")


def _add_equation(model: Any, problem: Problem, gene: str, symbols: Symbols, stimulated: bool) -> None:
    """dx/dt = production - d x, as two reactions."""
    level, switch = symbols("x", gene), symbols("on", gene)
    _set(model.createInitialAssignment(), Symbol=level, Math=f"{switch} * {symbols.parameter(INITIAL, gene)}")
    rate = f"{switch} * ({production(problem, gene, symbols, stimulated)})"
    # Additive production may be negative.
    making = _reaction(model, symbols("production", gene), rate, reversible=problem.kinetics.additive)
    for regulator, seen in regulator_levels(problem, gene, symbols).items():
        if seen == symbols("x", regulator):
            making.createModifier().setSpecies(seen)
    rate = f"{symbols.parameter(DEGRADATION, gene)} * {level}"
    decay = _reaction(model, symbols("degradation", gene), rate, reversible=False)
    for reference in (making.createProduct(), decay.createReactant()):
        _set(reference, Species=level, Stoichiometry=1.0, Constant=True)


def _set_units(model: Any, time_unit: str | None) -> None:
    _set(model, SubstanceUnits=_NO_UNIT, ExtentUnits=_NO_UNIT)
    if time_unit in SECONDS:
        unit = _set(model.createUnitDefinition(), Id="time_unit").createUnit()
        unit.initDefaults()
        _set(unit, Kind=libsbml.UNIT_KIND_SECOND, Multiplier=SECONDS[time_unit])
        model.setTimeUnits("time_unit")


def _add_stimulus(model: Any, start: float, end: float) -> None:
    """Events make a simulator stop at each end of the window, which it might otherwise step over."""
    for moment, flag, time in (("start", "begun", start), ("end", "ended", end)):
        _parameter(model, f"stimulus_{moment}", f"when the stimulus {moment}s", time)
        _variable(model, f"stimulus_{flag}", f"the stimulus has {flag}").setValue(0.0)
        event = _set(model.createEvent(), Id=f"at_stimulus_{moment}", UseValuesFromTriggerTime=True)
        _set(event.createTrigger(), InitialValue=False, Persistent=True, Math=f"time >= stimulus_{moment}")
        _set(event.createEventAssignment(), Variable=f"stimulus_{flag}", Math="1")


def _parameter(model: Any, symbol: str, name: str, value: float) -> None:
    _set(model.createParameter(), Id=symbol, Name=name, Constant=True, Value=float(value))


def _variable(model: Any, symbol: str, name: str) -> Any:
    return _set(model.createParameter(), Id=symbol, Name=name, Constant=False)


def _reaction(model: Any, symbol: str, rate: str, reversible: bool) -> Any:
    reaction = _set(model.createReaction(), Id=symbol, Reversible=reversible, Fast=False)
    _set(reaction.createKineticLaw(), Math=rate)
    return reaction


def _set(element: Any, **attributes: Any) -> Any:
    """The element, after a call of libSBML's `setX` for each attribute X. `Math` is given as a formula."""
    for name, value in attributes.items():
        if name == "Name":
            value = value.replace("&", "&amp;")  # libSBML leaves what looks like an entity as it is
        elif name == "Math":
            value = libsbml.parseL3Formula(value)
            assert value is not None, libsbml.getLastParseL3Error()
        getattr(element, f"set{name}")(value)
    return element
