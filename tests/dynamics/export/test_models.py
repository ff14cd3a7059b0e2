"""SBML and PEtab, judged by libSBML, libRoadRunner and petab."""

import sys

import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit.dynamics.export.equations import Symbols
from grnfit.model.kinetics import Kinetics
from tests.dynamics.export.problems import (
    GENES,
    NETWORK,
    RATES,
    TIMES,
    A,
    B,
    C,
    D,
    expression,
    pulsed,
    varied,
)

libsbml = pytest.importorskip("libsbml")
roadrunner = pytest.importorskip("roadrunner")
petab = pytest.importorskip("petab.v1")


def checked(path):
    """The document, which may draw no complaint but that its parameters have no units."""
    document = libsbml.readSBMLFromFile(str(path))
    document.checkConsistency()
    found = [document.getError(index) for index in range(document.getNumErrors())]
    assert [one.getMessage() for one in found if one.isError() or "unit" not in one.getMessage()] == []
    return document


def run(text, times, symbols):
    """Symbols x times, where `inf` is long after everything has settled."""
    simulator = roadrunner.RoadRunner(text)
    simulator.integrator.relative_tolerance, simulator.integrator.absolute_tolerance = 1e-10, 1e-13
    grid, where = np.unique(np.append(0.0, np.minimum(times, 1e4)), return_inverse=True)
    return np.array(simulator.simulate(times=grid.tolist(), selections=symbols))[where[1:]].T


def assert_same_curves(result, path, condition):
    document = checked(path)
    species = {one.getName(): one.getId() for one in document.getModel().getListOfSpecies()}
    assert tuple(species) == result.network.genes
    ours = result.trajectories.query("condition == @condition").pivot(index="gene", columns="time")["value"]
    theirs = run(path.read_text("utf-8"), ours.columns, ["y" + species[gene][1:] for gene in ours.index])
    np.testing.assert_allclose(theirs, ours, atol=1e-4, rtol=0)


def test_the_example_simulates_alike(fitted, tmp_path):
    name = fitted.problem.expression.conditions[0].name
    assert_same_curves(fitted, grnfit.export(fitted, tmp_path / "model.xml"), name)


@pytest.mark.parametrize("kinetics", Kinetics.all())
def test_every_kinetics_simulates_alike_in_every_condition(kinetics, tmp_path):
    result = varied(kinetics, "linear", **({"exponent": 2.5} if "hill" in kinetics else {}))
    for index, series in enumerate(result.expression.conditions):
        path = grnfit.export(result, tmp_path / f"{index}.sbml", condition=series.name)
        assert_same_curves(result, path, series.name)


@pytest.mark.parametrize("fit", [varied, pulsed], ids=["equations", "followed regulators"])
def test_a_delay_simulates_alike_in_every_condition(fit, tmp_path):
    result = fit(kinetics="log-sigmoid", delay=4.0)
    for index, series in enumerate(result.expression.conditions):
        path = grnfit.export(result, tmp_path / f"{index}.sbml", condition=series.name)
        assert_same_curves(result, path, series.name)


def simulated(problem, values):
    """The measurement table's counterpart, from the files alone."""
    table = problem.measurement_df.assign(simulation=np.nan)
    for condition, rows in table.groupby("simulationConditionId"):
        document = problem.model.sbml_document.clone()
        model = document.getModel()
        for symbol, value in {**values, **problem.condition_df.loc[condition]}.items():
            if parameter := model.getParameter(symbol):
                parameter.setValue(float(values.get(value, value)))
        species = [one.getId() for one in model.getListOfSpecies()]
        species += [one.getId() for one in model.getListOfParameters() if one.getId().startswith("drive_")]
        constants = {one.getId(): one.getValue() for one in model.getListOfParameters() if one.getConstant()}
        levels = run(libsbml.writeSBMLToString(document), rows.time, species)
        for column, (index, row) in enumerate(rows.iterrows()):
            names = dict(zip(species, levels[:, column], strict=True)) | constants | {"log": np.log}
            formula = problem.observable_df.observableFormula[row.observableId]
            table.loc[index, "simulation"] = eval(formula, names)
    return table


def exported(result, folder):
    problem = petab.Problem.from_yaml(str(grnfit.export(result, folder, "petab") / "problem.yaml"))
    assert not petab.lint_problem(problem)
    assert problem.measurement_df.simulationConditionId.is_monotonic_increasing  # as pyPESTO needs
    checked(folder / "model.xml")
    return problem


PULSED = [
    {},
    {"baseline": "wild-type"},
    {"given": (A, D)},
    {"scale": "counts"},
    {"kinetics": "log-sigmoid", "delay": 4.0},
    {"scale": "log2", "kinetics": "michaelis-menten"},
    {"scale": "linear", "kinetics": "hill-or"},
    {"scale": "log2", "kinetics": "hill", "given": (B,)},
    {"scale": "linear", "kinetics": "linear", "given": (C,)},
]


@pytest.mark.parametrize("options", PULSED, ids=str)
def test_followed_and_given_regulators_simulate_alike(options, tmp_path):
    result = pulsed(**options)
    assert result.problem.model.followed and {A, D} <= set(result.genes.query("follows_data").gene)
    for index, series in enumerate(result.expression.conditions):
        path = grnfit.export(result, tmp_path / f"{index}.xml", condition=series.name)
        assert_same_curves(result, path, series.name)


def test_a_settled_mutant_is_shown_against_its_own_start(tmp_path):
    result = pulsed()
    starts = result.parameters.query("kind == 'initial' and condition == '=mutant'").set_index("gene")
    assert abs(np.log2(starts.estimate[GENES[4]])) > 0.01
    text = grnfit.export(result, tmp_path / "a.xml", condition="=mutant").read_text("utf-8")
    level = Symbols(GENES)("x", GENES[4])
    found = run(text, [0.0, 1.0], [level, "y" + level[1:]])[:, 0]
    np.testing.assert_allclose(found, [starts.estimate[GENES[4]], 0.0], atol=1e-12)


@pytest.mark.parametrize("options", PULSED, ids=str)
def test_petab_predicts_every_value_that_has_weight(options, tmp_path):
    result = pulsed(**options)
    ours, problem = result.problem, exported(result, tmp_path / "petab")
    table = simulated(problem, problem.parameter_df.nominalValue.to_dict())
    genes = problem.observable_df.observableName.str.removeprefix("gene ").map(GENES.index)
    gene = genes[table.observableId].to_numpy()
    series = problem.condition_df.index.get_indexer(table.simulationConditionId)
    points = {
        place: point for point, place in enumerate(zip(ours.cells.condition, ours.cells.time, strict=True))
    }
    point = [points[place] for place in zip(series, table.time, strict=True)]
    count = np.zeros_like(ours.scored)
    np.add.at(count, (point, gene), 1)
    np.testing.assert_array_equal(count, ours.scored * ~ours.is_divisor)
    assert ours.is_divisor.any() == ("scale" not in options)

    predicted, reference = ours.predict(result.values)[point, gene], ours.observation.reference[gene]
    expected = predicted + np.log2(reference) if ours.observation.logarithmic else predicted * reference
    np.testing.assert_allclose(table.simulation, expected, atol=1e-4, rtol=0)
    free = result.parameters.query("free")
    assert len(problem.parameter_df) == (~free.gene.isin(np.array(GENES)[ours.is_unfitted])).sum()


def test_petab_has_the_priors_of_baselines_or_names_them(tmp_path, caplog):
    result = pulsed()
    parameters = exported(result, tmp_path / "petab").parameter_df
    priors = parameters.objectivePriorParameters
    spread = result.genes.set_index("gene").noise["alone"] * result.hyperparameters.baseline_share**0.5
    assert [float(part) for part in priors["baseline_alone_in_others"].split(";")] == pytest.approx(
        [0, spread]
    )
    assert pd.isna(priors["baseline_YAL034W_A_in__mutant"])
    assert "baseline - log2 start are left out" in caplog.text and "ratios of time 0 to itself" in caplog.text


@pytest.mark.parametrize("format", ["sbml", "petab"])
def test_a_model_that_was_not_fitted_is_exported(format, tmp_path):
    data = expression("log2-ratio", ("wt", TIMES, (), None))
    result = grnfit.fit(NETWORK, data, degradation=RATES, given=[A], forward=True)
    if format == "sbml":
        assert_same_curves(result, grnfit.export(result, tmp_path / "a.xml"), "wt")
    else:
        assert len(exported(result, tmp_path / "petab").observable_df) == len(GENES) - 1


@pytest.mark.parametrize("scale", ["log2-ratio", "log2", "linear", "counts"])
def test_petab_has_our_residuals(scale, tmp_path):
    result = varied("sigmoid", scale)
    problem = exported(result, tmp_path / "petab")
    assert len(problem.parameter_df) == result.parameters.free.sum()
    table = simulated(problem, problem.parameter_df.nominalValue.to_dict())
    assert len(table) == result.problem.scored.sum()
    rmse = ((table.simulation - table.measurement) ** 2).groupby(table.observableId).mean() ** 0.5
    assert list(problem.observable_df.observableName) == [f"gene {gene}" for gene in GENES]
    np.testing.assert_allclose(rmse[problem.observable_df.index], result.genes.rmse, rtol=1e-5)
    np.testing.assert_allclose(problem.observable_df.noiseFormula.astype(float), result.genes.noise)


@pytest.mark.parametrize(
    "options",
    [
        {"objective": "paper", "alpha": 0.5},
        {"objective": "grnmap", "alpha": 0.05, "degradation": None},
        {"objective": "paper", "alpha": 0.5, "loss": "absolute"},
        {"kinetics": "hill", "loss": "absolute"},
    ],
)
def test_petab_weighs_errors_and_priors_as_we_do(options, tmp_path):
    """Between two points, its negative log posterior changes in proportion to our objective."""
    result = varied(**options)
    problem, ours = exported(result, tmp_path / "petab"), result.problem
    parameters = problem.parameter_df
    mean, spread = parameters.objectivePriorParameters.str.split(";", expand=True).astype(float).T.to_numpy()

    def theirs(values):
        table = simulated(problem, values.to_dict())
        noise = problem.observable_df.noiseFormula[table.observableId].to_numpy(float)
        misses = np.abs(table.simulation - table.measurement) / noise
        scaled = np.log(
            values.to_numpy(),
            where=parameters.parameterScale.to_numpy() == "log",
            out=values.to_numpy(copy=True),
        )
        errors = 2 * misses if set(problem.observable_df.noiseDistribution) == {"laplace"} else misses**2
        return errors.sum() + np.sum(((scaled - mean) / spread) ** 2)

    cost = result.hyperparameters.cost(ours)
    change = cost.at(ours.to_point(result.values * 1.3)).cost - cost.at(result.minima[0].point).cost
    unit = {"standard": 1.0, "paper": result.noise[0] ** 2}.get(
        ours.objective, result.noise[0] ** 2 / ours.scored.sum()
    )
    nominal = parameters.nominalValue
    # Our absolute loss is rounded off at zero.
    tolerance = 0.02 if ours.loss == "absolute" else 1e-4
    assert theirs(nominal * 1.3) - theirs(nominal) == pytest.approx(change / unit, rel=tolerance)


def test_priors_that_tie_parameters_are_named(tmp_path, caplog):
    priors = exported(varied(), tmp_path / "petab").parameter_df.set_index("parameterName").objectivePriorType
    assert list(priors.index[priors.isna()]) == ["threshold <script>"]
    assert "left out, for: threshold <script>." in caplog.text


@pytest.mark.parametrize("format", ["sbml", "petab"])
def test_what_has_no_equations_is_refused(format, tmp_path):
    states = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (12, len(GENES))), columns=GENES)
    regression = grnfit.fit(NETWORK, steady_states=states, scale="linear")
    with pytest.raises(grnfit.InputError, match="a ridge regression"):
        grnfit.export(regression, tmp_path / "out", format)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", ["sbml", "petab"])
def test_a_missing_extra_is_named(format, fitted, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "libsbml", None)
    monkeypatch.delitem(sys.modules, "grnfit.dynamics.export.sbml", raising=False)
    with pytest.raises(grnfit.InputError, match=rf"pip install 'grnfit\[{format}\]'"):
        grnfit.export(fitted, tmp_path / "out", format)
