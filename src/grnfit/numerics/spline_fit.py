"""The inner criterion of generalised profiling: cubic B-splines x that follow the data and the equations.

    J(c) = sum of weight (observed x - mean)^2 + sum of stiffness * integral of (x' - production(x) + d x)^2

The coefficients c run by condition, then basis function, then gene, which makes J's Hessian banded.
The method is that of Ramsay, Hooker, Campbell and Cao (2007).
"""

import math
from typing import NamedTuple

import numpy as np

from grnfit.numerics import Flags, Floats, Ints
from grnfit.numerics.banded import add_entry
from grnfit.numerics.compiler import inlined, routine
from grnfit.numerics.kinetics import NodeValues, new_nodes, production
from grnfit.numerics.terms import SimulationSchedule, clear, curve_level, observe
from grnfit.numerics.wiring import DEGRADATION, Wiring, gene_slot, own_slot, own_slot_count

ORDER = 4  # basis functions that are not zero at a time
POINTS = 4  # of the Gauss quadrature in each interval between knots: a quad, as the kinetics need
_NUDGE = 1e-6


class Mesh(NamedTuple):
    """The quadrature points between the knots, and the B-spline basis at them."""

    member: Ints  # per gene: its place among the genes that have a spline, or -1
    members: int
    stiffness: Floats  # per gene
    condition: Ints  # per interval
    first: Ints  # per interval: its first coefficient
    drive: Floats  # per interval
    time: Floats  # intervals x points
    weight: Floats  # intervals x points
    value: Floats  # intervals x points x basis functions
    slope: Floats  # intervals x points x basis functions


class SplineObservations(NamedTuple):
    """The observations that the splines are compared with. Arrays have an entry per observation."""

    first: Ints  # coefficient
    basis: Floats
    mean: Floats
    weight: Floats
    gain: Floats
    offset: Floats
    log2: Flags


class InnerProblem(NamedTuple):
    """The inner problem, of fitting splines at given parameters, with the arrays that it writes in."""

    wiring: Wiring
    schedule: SimulationSchedule
    mesh: Mesh
    readings: SplineObservations
    values: Floats  # conditions x slots
    stretch: Floats
    nodes: NodeValues
    nudged: NodeValues  # with one regulator's level moved, for a finite difference
    touched: Ints  # the coefficients that one equation's residual depends on
    effect: Floats  # its derivative by each
    mixed: Floats  # coefficients x unknowns: half of J's second derivatives by both


@routine
def new_inner(
    wiring: Wiring, schedule: SimulationSchedule, mesh: Mesh, readings: SplineObservations, coefficients: int
) -> InnerProblem:
    edges, nodes, nudged = wiring.regulator.size, new_nodes(wiring), new_nodes(wiring)
    return InnerProblem(
        wiring,
        schedule,
        mesh,
        readings,
        np.zeros(schedule.values.shape),
        np.zeros(schedule.values.shape),
        nodes,
        NodeValues(nodes.level, nudged.slope, nudged.partial),
        np.zeros(ORDER * (edges + 1), dtype=np.int64),
        np.zeros(ORDER * (edges + 1)),
        np.zeros((coefficients, schedule.logged.size)),
    )


@inlined
def spline_at(coefficients: Floats, first: int, members: int, basis: Floats) -> float:
    total = 0.0
    for function in range(ORDER):
        total += basis[function] * coefficients[first + function * members]
    return total


@inlined
def reading_residual(
    readings: SplineObservations, members: int, coefficients: Floats, index: int
) -> tuple[float, float]:
    """The observed spline less the reading, and its derivative by the level."""
    level = spline_at(coefficients, readings.first[index], members, readings.basis[index])
    observed, slope = observe(level, readings.gain[index], readings.offset[index], readings.log2[index])
    return observed - readings.mean[index], slope


@routine
def linearise(
    inner: InnerProblem, coefficients: Floats, gradient: Floats, band: Floats, exact: bool
) -> float:
    """Returns J, and writes half its gradient and Gauss-Newton matrix.

    If `exact`, the matrix is half the true Hessian, and `inner.mixed` is added to.
    """
    clear(gradient, band)
    cost = _add_readings(inner.readings, inner.mesh.members, coefficients, gradient, band, exact)
    for interval in range(inner.mesh.first.size):
        _fill_levels(inner, coefficients, interval)
        for gene in range(inner.mesh.member.size):
            if math.isnan(inner.schedule.held[inner.mesh.condition[interval], gene]):
                values = inner.values[inner.mesh.condition[interval]]
                made = production(inner.wiring, values, inner.mesh.drive[interval], inner.nodes, gene)
                for point in range(POINTS):
                    cost += _add_equation(
                        inner, coefficients, interval, point, gene, made[point], gradient, band, exact
                    )
    return cost if math.isfinite(cost) else math.inf


@inlined
def _add_readings(
    readings: SplineObservations,
    members: int,
    coefficients: Floats,
    gradient: Floats,
    band: Floats,
    exact: bool,
) -> float:
    cost = 0.0
    for index in range(readings.mean.size):
        first, basis, weight = readings.first[index], readings.basis[index], readings.weight[index]
        residual, slope = reading_residual(readings, members, coefficients, index)
        cost += weight * residual * residual
        bend = slope * slope * (1.0 - residual * math.log(2.0) if exact and readings.log2[index] else 1.0)
        for one in range(ORDER):
            row = first + one * members
            gradient[row] += weight * residual * slope * basis[one]
            for other in range(one + 1):
                add_entry(band, row, first + other * members, weight * bend * basis[one] * basis[other])
    return cost


@inlined
def _fill_levels(inner: InnerProblem, coefficients: Floats, interval: int) -> None:
    mesh, schedule, condition = inner.mesh, inner.schedule, inner.mesh.condition[interval]
    for gene in range(mesh.member.size):
        curve, first = schedule.curve[condition, gene], mesh.first[interval] + mesh.member[gene]
        for point in range(POINTS):
            if curve >= 0:
                level = curve_level(schedule.curves, curve, mesh.time[interval, point])
            elif math.isnan(schedule.held[condition, gene]):
                level = spline_at(coefficients, first, mesh.members, mesh.value[interval, point])
            else:
                level = schedule.held[condition, gene]
            inner.nodes.level[gene, point] = level


@inlined
def _add_equation(
    inner: InnerProblem,
    coefficients: Floats,
    interval: int,
    point: int,
    gene: int,
    made: float,
    gradient: Floats,
    band: Floats,
    exact: bool,
) -> float:
    """One gene's squared residual of its equation at one quadrature point."""
    wiring, mesh, nodes, index, effect = inner.wiring, inner.mesh, inner.nodes, inner.touched, inner.effect
    values, basis = inner.values[mesh.condition[interval]], mesh.value[interval, point]
    own, decay = mesh.first[interval] + mesh.member[gene], values[gene_slot(wiring, gene, DEGRADATION)]
    residual = spline_at(coefficients, own, mesh.members, mesh.slope[interval, point])
    residual += decay * nodes.level[gene, point] - made
    for function in range(ORDER):
        index[function] = own + function * mesh.members
        effect[function] = mesh.slope[interval, point, function] + decay * basis[function]
    count = ORDER
    for edge in range(wiring.edge_start[gene], wiring.edge_start[gene + 1]):
        member = mesh.member[wiring.regulator[edge]]
        for function in range(ORDER if member >= 0 else 0):
            index[count] = mesh.first[interval] + member + function * mesh.members
            effect[count] = -nodes.slope[edge, point] * basis[function]
            count += 1
    weight = mesh.stiffness[gene] * mesh.weight[interval, point]
    for one in range(count):
        gradient[index[one]] += weight * residual * effect[one]
        for other in range(count):
            add_entry(band, index[one], index[other], weight * effect[one] * effect[other])
    if exact:
        _add_parameters(inner, interval, point, gene, count, weight, residual)
        _add_curvature(inner, interval, point, gene, weight * residual, band)
    return weight * residual * residual


@inlined
def _add_parameters(
    inner: InnerProblem, interval: int, point: int, gene: int, count: int, weight: float, residual: float
) -> None:
    """The part of `mixed` that needs no second derivative of production."""
    wiring, condition = inner.wiring, inner.mesh.condition[interval]
    for own in range(own_slot_count(wiring, gene)):
        slot = own_slot(wiring, gene, own)
        unknown, scale = inner.schedule.unknown[condition, slot], weight * inner.stretch[condition, slot]
        if unknown >= 0:
            is_decay = slot == gene_slot(wiring, gene, DEGRADATION)
            change = inner.nodes.level[gene, point] if is_decay else -inner.nodes.partial[slot, point]
            for one in range(count):
                inner.mixed[inner.touched[one], unknown] += scale * inner.effect[one] * change
            for one in range(ORDER if is_decay else 0):
                inner.mixed[inner.touched[one], unknown] += (
                    scale * residual * inner.mesh.value[interval, point, one]
                )


@inlined
def _add_curvature(
    inner: InnerProblem, interval: int, point: int, gene: int, pull: float, band: Floats
) -> None:
    """Production's second derivatives are differences of its first, so no kinetics need supply them."""
    wiring, mesh, nodes, nudged = inner.wiring, inner.mesh, inner.nodes, inner.nudged
    condition, basis = mesh.condition[interval], mesh.value[interval, point]
    edges = range(wiring.edge_start[gene], wiring.edge_start[gene + 1])
    for edge in edges:
        regulator = wiring.regulator[edge]
        if not math.isnan(inner.schedule.held[condition, regulator]):
            continue
        level = nodes.level[regulator, point]
        nudge = _NUDGE * (abs(level) + _NUDGE)
        nodes.level[regulator, point] = level + nudge
        production(wiring, inner.values[condition], mesh.drive[interval], nudged, gene)
        nodes.level[regulator, point] = level
        for one in range(ORDER):
            row = mesh.first[interval] + mesh.member[regulator] + one * mesh.members
            scale = -pull * basis[one] / nudge
            for second in edges:
                member = mesh.member[wiring.regulator[second]]
                bend = scale * (nudged.slope[second, point] - nodes.slope[second, point])
                for other in range(ORDER if member >= 0 else 0):
                    add_entry(
                        band, row, mesh.first[interval] + member + other * mesh.members, bend * basis[other]
                    )
            for own in range(own_slot_count(wiring, gene)):
                slot = own_slot(wiring, gene, own)
                if inner.schedule.unknown[condition, slot] >= 0:
                    bend = scale * (nudged.partial[slot, point] - nodes.partial[slot, point])
                    inner.mixed[row, inner.schedule.unknown[condition, slot]] += (
                        bend * inner.stretch[condition, slot]
                    )
