from dataclasses import replace

import numpy as np

from benchmarks.simulated import random_truth
from grnfit import Network, Parameter
from grnfit.dynamics.analyze.refits import forget_starts
from grnfit.expression.study import Study
from grnfit.inference.posing import pose, with_network

DATA = random_truth(np.random.default_rng(0), 3).measure(np.random.default_rng(0), np.array([5, 10]), 0.1)
OLD = Network(DATA.genes, (("G1", "G2"), ("G2", "G3")))
NEW = Network(DATA.genes, (("G3", "G1"), ("G1", "G2")))


def assert_same_table(found, expected):
    for name, column in vars(expected.table).items():
        if not name.startswith("_"):
            np.testing.assert_array_equal(getattr(found.table, name), column, name)


def test_it_is_the_problem_that_the_other_network_would_have_posed():
    own = Parameter("weight", "G2", "G1", value=0.7, fixed=True), Parameter("production", "G3", upper=2.0)
    for settings in (own, (Parameter("threshold", fixed=True),), (Parameter("weight", lower=-1.0),)):
        study = Study(OLD, DATA, settings)
        assert_same_table(with_network(pose(study), NEW), pose(replace(study, network=NEW)))


def test_no_hint_survives_for_a_control():
    hints = Parameter("weight", "G2", "G1", value=0.7, fixed=True), Parameter("production", value=3.0)
    control = forget_starts(with_network(pose(Study(OLD, DATA, hints)), OLD, keep_weights=False))
    assert_same_table(control, pose(Study(OLD, DATA)))


def test_a_stimulus_keeps_a_threshold_free():
    data = replace(DATA, conditions=(replace(DATA.conditions[0], stimulus=(0.0, 5.0)),))
    assert_same_table(with_network(pose(Study(OLD, data)), NEW), pose(Study(NEW, data)))
