"""The fitted equations as SBML Level 3."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from grnfit.dynamics.export.curves import CURVE_SET, curve_formulas
from grnfit.dynamics.export.equations import (
    Symbols,
    measurement,
    model_rows,
    mrna_levels,
    production,
    regulator_levels,
    seen_level,
)
from grnfit.errors import needing_extra
from grnfit.experiment.parameters import BASELINE, DEGRADATION, INITIAL, STIMULUS, Parameter
from grnfit.inference.fit import Fit
from grnfit.inference.problem import Problem
from grnfit.model.scenario import Scenario
from grnfit.reading.times import SECONDS

with needing_extra("sbml", "To export SBML, install libSBML"):
    import libsbml


def write_sbml(fit: Fit, path: Path, scenario: Scenario) -> None:
    """The model in one condition. `y_GENE` is the gene's curve on the data's scale."""
    problem, table = fit.problem, fit.problem.table
    symbols = Symbols(problem.network.genes)
    # A baseline belongs to the measurements, not to the curves.
    rows = [row for row in model_rows(problem) if table.kind[row] != BASELINE]
    document = sbml_document(fit, scenario, symbols, rows, [scenario.condition])
    model = document.getModel()
    starts = problem.own_starts[table.condition[problem.own_starts] == scenario.condition]
    against_start = set(table.gene[starts].tolist()).difference(problem.followed)
    for index, gene in enumerate(problem.network.genes):
        level = seen_level(problem, gene, symbols)
        if gene in against_start:
            level += f" / {symbols.parameter(INITIAL, gene)}"
        _parameter(model, symbols("y", gene), f"{gene} as measured", None, constant=False)
        _assign(model, symbols("y", gene), measurement(problem, index, level))
    save_document(document, path)


def save_document(document: Any, path: Path) -> None:
    path.write_text(libsbml.writeSBMLToString(document), encoding="utf-8")


def sbml_document(
    fit: Fit, scenario: Scenario, symbols: Symbols, rows: Sequence[int], conditions: Sequence[str]
) -> Any:
    """A model with these rows of the parameter table, and the smoothed measurements of these conditions.

    Conditions differ only in parameters, which are left at this scenario's values.
    """
    problem, table = fit.problem, fit.problem.table
    document = libsbml.SBMLDocument(3, 1)
    model = document.createModel()
    model.setId("grnfit")
    model.setName(f"A gene regulatory network with {problem.kinetics} kinetics")
    _set_units(model, problem.expression.time_unit)
    cell = model.createCompartment()
    cell.setId("cell")
    cell.setConstant(True)
    cell.setSize(1.0)
    cell.setSpatialDimensions(3)
    cell.setUnits("dimensionless")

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
        _add_species(model, symbols("x", gene), gene, unfitted)
        if not unfitted:
            _add_equation(model, problem, gene, symbols, gene in stimulated)
        if gene in curves:
            seen = seen_level(problem, gene, symbols)
            if not unfitted:
                _parameter(model, seen, f"{gene} as its targets see it", None, constant=False)
            _assign(model, seen, f"{switch} * {curves[gene]}")
    if problem.delay:
        _add_proteins(model, problem, symbols)
    return document


def _add_proteins(model: Any, problem: Problem, symbols: Symbols) -> None:
    _parameter(model, "protein_lifetime", "how long a protein lags behind its mRNA", problem.delay)
    sources = (mrna_levels(problem, gene, symbols) for gene in problem.network.genes)
    for level, gene in {level: gene for levels in sources for gene, level in levels.items()}.items():
        protein = symbols("protein", level)
        _parameter(model, protein, f"the protein of {gene}", None, constant=False)
        start, rule = model.createInitialAssignment(), model.createRateRule()
        start.setSymbol(protein)
        _set_math(start, level)
        rule.setVariable(protein)
        _set_math(rule, f"({level} - {protein}) / protein_lifetime")


def _add_equation(model: Any, problem: Problem, gene: str, symbols: Symbols, stimulated: bool) -> None:
    level, switch = symbols("x", gene), symbols("on", gene)
    start = model.createInitialAssignment()
    start.setSymbol(level)
    _set_math(start, f"{switch} * {symbols.parameter(INITIAL, gene)}")
    rate = production(problem, gene, symbols, stimulated)
    making = _reaction(model, symbols("production", gene), f"{switch} * ({rate})")
    _refer(making.createProduct(), level)
    for regulator, seen in regulator_levels(problem, gene, symbols).items():
        if seen == symbols("x", regulator):
            making.createModifier().setSpecies(seen)
    # Additive production may be negative.
    making.setReversible(problem.kinetics.additive)
    loss = f"{symbols.parameter(DEGRADATION, gene)} * {level}"
    _refer(_reaction(model, symbols("degradation", gene), loss).createReactant(), level)


def _set_units(model: Any, time_unit: str | None) -> None:
    model.setSubstanceUnits("dimensionless")
    model.setExtentUnits("dimensionless")
    if time_unit in SECONDS:
        definition = model.createUnitDefinition()
        definition.setId("time_unit")
        unit = definition.createUnit()
        unit.initDefaults()
        unit.setKind(libsbml.UNIT_KIND_SECOND)
        unit.setMultiplier(SECONDS[time_unit])
        model.setTimeUnits("time_unit")


def _add_stimulus(model: Any, start: float, end: float) -> None:
    """Events make a simulator stop at each end of the window, which it might otherwise step over."""
    for moment, flag, time in (("start", "begun", start), ("end", "ended", end)):
        _parameter(model, f"stimulus_{moment}", f"when the stimulus {moment}s", time)
        _parameter(model, f"stimulus_{flag}", f"the stimulus has {flag}", 0.0, constant=False)
        event = model.createEvent()
        event.setId(f"at_stimulus_{moment}")
        event.setUseValuesFromTriggerTime(True)
        trigger = event.createTrigger()
        trigger.setInitialValue(False)
        trigger.setPersistent(True)
        _set_math(trigger, f"time >= stimulus_{moment}")
        assignment = event.createEventAssignment()
        assignment.setVariable(f"stimulus_{flag}")
        _set_math(assignment, "1")


def _add_species(model: Any, symbol: str, name: str, boundary: bool) -> None:
    species = model.createSpecies()
    _identify(species, symbol, name)
    species.setCompartment("cell")
    species.setHasOnlySubstanceUnits(False)
    species.setBoundaryCondition(boundary)
    species.setConstant(False)


def _assign(model: Any, symbol: str, formula: str) -> None:
    rule = model.createAssignmentRule()
    rule.setVariable(symbol)
    _set_math(rule, formula)


def _parameter(model: Any, symbol: str, name: str, value: float | None, constant: bool = True) -> None:
    parameter = model.createParameter()
    _identify(parameter, symbol, name)
    parameter.setConstant(constant)
    if value is not None:
        parameter.setValue(float(value))


def _reaction(model: Any, symbol: str, rate: str) -> Any:
    reaction = model.createReaction()
    reaction.setId(symbol)
    reaction.setReversible(False)
    reaction.setFast(False)
    _set_math(reaction.createKineticLaw(), rate)
    return reaction


def _refer(reference: Any, species: str) -> None:
    reference.setSpecies(species)
    reference.setStoichiometry(1.0)
    reference.setConstant(True)


def _identify(element: Any, symbol: str, name: str) -> None:
    element.setId(symbol)
    element.setName(name.replace("&", "&amp;"))  # libSBML leaves what looks like an entity as it is


def _set_math(element: Any, formula: str) -> None:
    math = libsbml.parseL3Formula(formula)
    assert math is not None, libsbml.getLastParseL3Error()
    element.setMath(math)
