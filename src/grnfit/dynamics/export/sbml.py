"""The fitted equations as SBML Level 3."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from grnfit.dynamics.export.equations import (
    CURVE_SET,
    Symbols,
    curve_formulas,
    knot_sets,
    knot_shares,
    knot_values,
    log_level,
    measurement,
    model_rows,
    mrna_levels,
    production,
    regulator_levels,
    seen_level,
)
from grnfit.dynamics.simulation import usual_scenario
from grnfit.errors import needing_extra, notices
from grnfit.expression.parameters import BASELINE, DEGRADATION, INITIAL, STIMULUS, WEIGHT, Parameter
from grnfit.inference.fit import Fit
from grnfit.inference.latent.fit import LatentFit
from grnfit.inference.problem import Problem
from grnfit.model.scenario import Scenario
from grnfit.numerics import Ints
from grnfit.reading.times import SECONDS

with needing_extra("sbml", "To export SBML, install libSBML"):
    import libsbml

_NO_UNIT = "dimensionless"


def write_sbml(fit: Fit | LatentFit, path: Path, condition: str | None) -> None:
    """The model in one condition. `y_GENE` is the gene's curve on the data's scale."""
    symbols, scenario = Symbols(fit.network.genes), usual_scenario(fit, condition)
    name, conditions = scenario.condition, fit.expression.conditions
    if isinstance(fit, LatentFit):  # its activities are known only in the conditions that were fitted
        name = name or min(conditions, key=lambda one: bool(one.perturbed)).name
        document, curves = _with_activities(fit, [one.name for one in conditions].index(name), symbols)
    else:
        document, curves = _with_mrnas(fit, scenario, symbols)
    for gene, curve in curves.items():
        _rule(document.getModel(), symbols("y", gene), f"{gene} as measured", curve)
    save_document(document, path)
    if condition is None and len(conditions) > 1:
        notices.warning(
            f"SBML holds one condition, here {name or 'the unperturbed network'}"
            f"{'' if scenario.stimulus or not fit.table.of_kind(STIMULUS).size else ' with no stimulus'}. "
            "Choose another with --condition, or export PEtab, which holds them all."
        )


def _with_mrnas(fit: Fit, scenario: Scenario, symbols: Symbols) -> tuple[Any, dict[str, str]]:
    """The document, and each gene's curve on the data's scale."""
    problem, table, curves = fit.problem, fit.table, {}
    # A baseline belongs to the measurements, not to the curves.
    rows = [row for row in model_rows(problem) if table.kind[row] != BASELINE]
    document = sbml_document(fit, scenario, symbols, rows, [scenario.condition])
    starts = problem.own_starts[table.condition[problem.own_starts] == scenario.condition]
    against_start = set(table.gene[starts].tolist()).difference(problem.model.followed)
    for index, gene in enumerate(problem.network.genes):
        level = seen_level(problem, gene, symbols)
        if gene in against_start:
            level += f" / {symbols.parameter(INITIAL, gene)}"
        curves[gene] = measurement(problem, index, level)
    return document, curves


def _with_activities(fit: LatentFit, number: int, symbols: Symbols) -> tuple[Any, dict[str, str]]:
    """The document of this condition, and each measured gene's curve on the data's scale."""
    series, logged, curves = fit.expression.conditions[number], fit.expression.scale.logged, {}
    own, *steady = (own for own in knot_sets(fit.knots) if fit.knots.condition[own[0]] == number)
    if steady:
        notices.warning(
            f"SBML holds the time course of {series.name}, and cannot express its steady state, which has "
            "activities of its own. PEtab holds both."
        )
    for row in np.flatnonzero(fit.counts).tolist():
        gene, offset = fit.network.genes[row], float(fit.observation.offset[row])
        curve = log_level(gene, symbols)
        if gene in series.deleted:
            curve = "-INF" if logged else "0"
        elif not logged:
            curve = f"(2^({curve}) - {offset!r} + abs(2^({curve}) - {offset!r})) / 2"  # never below 0
        curves[gene] = curve
    return activity_document(fit, [own], symbols), curves


def save_document(document: Any, path: Path) -> None:
    path.write_text(libsbml.writeSBMLToString(document), encoding="utf-8")


def sbml_document(
    fit: Fit, scenario: Scenario, symbols: Symbols, rows: Sequence[int], conditions: Sequence[str]
) -> Any:
    """A model with these rows of the parameter table, and the smoothed measurements of these conditions.

    Conditions differ only in parameters, which are left at this scenario's values.
    """
    problem, table = fit.problem, fit.table
    document, model = _new_model(f"{problem.kinetics} kinetics", problem.expression.time_unit)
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
        _species(model, symbols("x", gene), gene, boundary=unfitted)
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


def activity_document(fit: LatentFit, sets: Sequence[Ints], symbols: Symbols) -> Any:
    """dx/dt = d (2^(weights x activities) - x) from rest, with the curves over these sets of knots."""
    document, model = _new_model("unmeasured activities", fit.expression.time_unit)
    table, shares = fit.table, knot_shares(fit.knots, sets)
    for *names, value in zip(table.kind, table.gene, table.regulator, fit.values, strict=True):
        _parameter(model, symbols.parameter(*names), Parameter(*names).label, value)
    if len(sets) > 1:
        _parameter(model, CURVE_SET, "the condition whose activities and drives apply", 1.0)
    for knot, share in shares.items():
        _rule(model, f"knot{knot + 1}", f"the share of the knot at time {fit.knots.time[knot]:g}", share)

    def interpolated(values: Sequence[str | float]) -> str:
        return " + ".join(f"{value} * knot{knot + 1}" for value, knot in zip(values, shares, strict=True))

    for row, gene in enumerate(fit.acting):
        values = knot_values(fit, row, shares, symbols)
        for value in values:
            _parameter(model, *value)
        name = f"the activity of {gene}" + ", from its measured mRNA" * (gene not in fit.latent)
        _rule(model, symbols("a", gene), name, interpolated([symbol for symbol, *_ in values]))
    for gene, drive, count in zip(fit.network.genes, fit.rest[:, list(shares)], fit.counts, strict=True):
        terms = [
            f"{symbols.parameter(WEIGHT, gene, regulator)} * {symbols('a', regulator)}"
            for regulator in fit.network.regulators[gene]
        ]
        resting = f"2^({' + '.join(terms)})" if terms else "1"
        _species(model, symbols("x", gene), gene, boundary=False)
        _add_reactions(model, gene, symbols, resting, f"{symbols.parameter(DEGRADATION, gene)} * {resting}")
        if count:
            name = f"the log2 level and drive of {gene} that the network lacks"
            _rule(model, symbols("drive", gene), name, interpolated(drive.tolist()))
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
    switch = symbols("on", gene)
    start = f"{switch} * {symbols.parameter(INITIAL, gene)}"
    rate = f"{switch} * ({production(problem, gene, symbols, stimulated)})"
    # Additive production may be negative.
    making = _add_reactions(model, gene, symbols, start, rate, reversible=problem.kinetics.additive)
    for regulator, seen in regulator_levels(problem, gene, symbols).items():
        if seen == symbols("x", regulator):
            making.createModifier().setSpecies(seen)


def _add_reactions(
    model: Any, gene: str, symbols: Symbols, start: str, rate: str, reversible: bool = False
) -> Any:
    """dx/dt = rate - d x, as two reactions. The first is returned."""
    level = symbols("x", gene)
    _set(model.createInitialAssignment(), Symbol=level, Math=start)
    making = _reaction(model, symbols("production", gene), rate, reversible)
    rate = f"{symbols.parameter(DEGRADATION, gene)} * {level}"
    decay = _reaction(model, symbols("degradation", gene), rate, reversible=False)
    for reference in (making.createProduct(), decay.createReactant()):
        _set(reference, Species=level, Stoichiometry=1.0, Constant=True)
    return making


def _new_model(kind: str, time_unit: str | None) -> tuple[Any, Any]:
    """A document and its model, with the units and the compartment."""
    document = libsbml.SBMLDocument(3, 1)
    model = _set(document.createModel(), Id="grnfit", Name=f"A gene regulatory network with {kind}")
    _set(model, SubstanceUnits=_NO_UNIT, ExtentUnits=_NO_UNIT)
    _set(model.createCompartment(), Id="cell", Constant=True, Size=1.0, SpatialDimensions=3, Units=_NO_UNIT)
    if time_unit in SECONDS:
        unit = _set(model.createUnitDefinition(), Id="time_unit").createUnit()
        unit.initDefaults()
        _set(unit, Kind=libsbml.UNIT_KIND_SECOND, Multiplier=SECONDS[time_unit])
        model.setTimeUnits("time_unit")
    return document, model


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


def _rule(model: Any, symbol: str, name: str, formula: str) -> None:
    _variable(model, symbol, name)
    _set(model.createAssignmentRule(), Variable=symbol, Math=formula)


def _species(model: Any, symbol: str, gene: str, boundary: bool) -> None:
    species = _set(model.createSpecies(), Id=symbol, Name=gene, Compartment="cell")
    _set(species, HasOnlySubstanceUnits=False, BoundaryCondition=boundary, Constant=False)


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
