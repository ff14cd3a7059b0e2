"""The fitted equations as SBML Level 3."""

from pathlib import Path
from typing import Any

from grnfit.errors import needing_extra
from grnfit.estimation.fit import Fit
from grnfit.io.export.equations import Symbols, measurement, model_rows, production
from grnfit.io.export.limits import equation_obstacles, refuse
from grnfit.io.times import SECONDS
from grnfit.model import Parameter
from grnfit.model.scenario import Scenario

with needing_extra("sbml", "To export SBML, install libSBML"):
    import libsbml


def write_sbml(fit: Fit, path: Path, scenario: Scenario) -> None:
    """The model in one condition. `y_GENE` is the gene's curve on the data's scale."""
    refuse("SBML", equation_obstacles(fit))
    symbols = Symbols(fit.problem.network.genes)
    document = sbml_document(fit, scenario, symbols)
    model = document.getModel()
    for index, gene in enumerate(fit.problem.network.genes):
        _parameter(model, symbols("y", gene), f"{gene} as measured", None, constant=False)
        rule = model.createAssignmentRule()
        rule.setVariable(symbols("y", gene))
        _set_math(rule, measurement(fit.problem, index, symbols))
    save_document(document, path)


def save_document(document: Any, path: Path) -> None:
    path.write_text(libsbml.writeSBMLToString(document), encoding="utf-8")


def sbml_document(fit: Fit, scenario: Scenario, symbols: Symbols) -> Any:
    """Conditions differ only in parameters, which are left at this scenario's values."""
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
    for slot, row in {problem.system.slot[row]: row for row in model_rows(problem)}.items():
        names = table.kind[row], table.gene[row], table.regulator[row]
        _parameter(model, symbols.parameter(*names), Parameter(*names).label, float(values[slot]))
    stimulated = set(table.gene[table.of_kind("stimulus")].tolist())
    if stimulated:
        _add_stimulus(model, *scenario.stimulus or (0.0, 0.0))
    for gene in problem.network.genes:
        level, switch = symbols("x", gene), symbols("on", gene)
        _parameter(model, switch, f"0 deletes {gene}", float(gene not in scenario.held))
        _add_species(model, level, gene, f"{switch} * {symbols.parameter('initial', gene)}")
        rate = production(problem, gene, symbols, gene in stimulated)
        making = _reaction(model, symbols("production", gene), f"{switch} * ({rate})")
        _refer(making.createProduct(), level)
        for regulator in problem.network.regulators[gene]:
            making.createModifier().setSpecies(symbols("x", regulator))
        # Linear production may be negative.
        making.setReversible(problem.kinetics == "linear")
        loss = f"{symbols.parameter('degradation', gene)} * {level}"
        _refer(_reaction(model, symbols("degradation", gene), loss).createReactant(), level)
    return document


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


def _add_species(model: Any, symbol: str, name: str, start: str) -> None:
    species = model.createSpecies()
    _identify(species, symbol, name)
    species.setCompartment("cell")
    species.setHasOnlySubstanceUnits(False)
    species.setBoundaryCondition(False)
    species.setConstant(False)
    assignment = model.createInitialAssignment()
    assignment.setSymbol(symbol)
    _set_math(assignment, start)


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
