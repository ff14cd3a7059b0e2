from grnfit.expression.parameters import WEIGHT, Kind
from grnfit.model.kinetics import Kinetics
from grnfit.numerics import wiring


def test_each_kind_names_the_slot_that_the_kernels_read():
    own = [kind for kind in Kind.all() if kind is not WEIGHT]
    assert [kind.slot for kind in own] == [getattr(wiring, kind.upper()) for kind in own]
    assert len(own) == wiring.SLOTS_PER_GENE


def test_each_kinetics_has_a_kernel_of_its_own():
    assert len({kinetics.code for kinetics in Kinetics.all()}) == len(Kinetics.all())
