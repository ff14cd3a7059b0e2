"""An option that can have no effect is refused, and is accepted wherever it has one."""

from concurrent.futures import Executor

import numpy as np
import pandas as pd
import pytest

import grnfit
from grnfit.errors import InputError

GENES = list("abcde")
NETWORK = grnfit.Network.from_edges(("a", gene) for gene in GENES[1:])
ALIASES = pd.DataFrame({"alias": ["a"], "gene": ["GAL4"]})
FACTOR, FIXED = "F =~ a + b + c + d", "a ~~ 1*a; b ~~ 1*b"


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    return pd.DataFrame(random.normal(size=(200, 1)) + random.normal(size=(200, 5)), columns=GENES)


@pytest.mark.parametrize(
    ("name", "first", "options", "refused"),
    [
        ("discover", [NETWORK], {"seed": 3}, "--seed has no effect"),
        ("discover", [NETWORK], {"seed": 0}, "--seed has no effect"),
        ("discover", [NETWORK], {"seed": 3, "held_out": True}, "--seed has no effect"),
        ("discover", [NETWORK], {"workers": 2}, "--workers has no effect"),
        ("discover", [NETWORK], {"executor": Executor()}, "executor has no effect"),
        ("discover", [NETWORK], {"scheduler": ""}, "--scheduler has no effect"),
        ("discover", [NETWORK], {"orientation": "rows-are-targets"}, "--orientation has no effect"),
        ("discover", [NETWORK], {"column": {"regulator": "TF"}}, "has a use for a column 'TF'"),
        ("discover", [NETWORK], {"experiments": "experiments.csv"}, "--experiments is used by"),
        ("fit", [FACTOR], {"starts": 1, "seed": 3}, "--seed has no effect"),
        ("fit", [FIXED], {"seed": 3}, "--seed has no effect"),
        ("fit", [FIXED], {"starts": 3}, "--starts has no effect"),
        ("efa", [], {"names": ALIASES}, "--names has no effect"),
    ],
)
def test_an_idle_option_is_refused(data, name, first, options, refused):
    with pytest.raises(InputError, match=refused) as raised:
        getattr(grnfit.sem, name)(*first, data, **options)
    assert len(raised.value.faults) == 1


@pytest.mark.parametrize("option", ["--seed", "--workers"])
def test_the_command_refuses_it_too(command, tmp_path, option):
    done = command("sem", "discover", "--example", "gal", option, "2", "-o", tmp_path / "out")
    assert done.exit_code == 2 and f"{option} has no effect" in done.stderr
    assert not (tmp_path / "out").exists()


def test_an_option_with_an_effect_is_accepted(data):
    assert grnfit.sem.discover(NETWORK, data, bootstrap=2, seed=3, workers=2).facts["seed"] == 3
    assert grnfit.sem.discover(NETWORK, data, workers=1).facts["seed"] == 0
    assert grnfit.sem.fit(FACTOR, data, starts=3, seed=3).facts["starts"] == 3
    assert "GAL4" in grnfit.sem.efa(data, genes=["GAL4", "b", "c"], names=ALIASES).loadings.index
    one, other = (grnfit.sem.efa(data, factors=1, seed=seed).tables["eigenvalues"] for seed in (1, 2))
    assert not one.chance.equals(other.chance)
