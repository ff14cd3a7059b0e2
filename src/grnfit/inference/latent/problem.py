"""A study arranged for a fit with activities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from grnfit.errors import InputError
from grnfit.expression import Expression
from grnfit.expression.noise import LEAST_NOISE, LEAST_REPLICATE_DF, replicate_scatter
from grnfit.expression.normalisation import require_levels
from grnfit.expression.profiles import profiles
from grnfit.expression.study import Study
from grnfit.inference.latent import constants
from grnfit.inference.latent.knots import Knots
from grnfit.inference.observation import Observation
from grnfit.model.deletion import Deletion
from grnfit.numerics import Flags, Floats, Ints, Packed
from grnfit.numerics.empirical_null import FEWEST_CONTROLS

UNKNOWN_LEVEL, _UNSEEN = 1e3, 1e9  # variances
_BATCH, _MOST_NUMBERS = 500_000, 200_000_000  # in an array of one batch, and of all targets
_OFFSET_QUANTILE = 0.01
_MOSTLY, _SILENT = 0.8, 0.1  # of the typical gene's values, and of its variance
_FIRST_NOISE, _WEAK_DIRECTIONS = 0.01, 0.35

Array = TypeVar("Array", Floats, Packed)


class LogObservation(Observation):
    """The observation model in which every scale is logged, linear levels after a small offset."""

    logarithmic = True

    @property
    def offset(self) -> Floats:
        return self.pseudocount / self.reference

    @classmethod
    def of(cls, data: Expression, pseudocount: float | None = None) -> "LogObservation":
        if pseudocount is None and not data.scale.log_noise:
            require_levels(data, "Change --scale.")
            values = profiles(data)
            # Values below zero show how far the background's noise reaches.
            pseudocount = np.quantile(values[values > 0], _OFFSET_QUANTILE) - 2 * min(np.nanmin(values), 0)
        ones = np.ones(len(data.genes))
        return cls(data.scale, ones, ones, float(pseudocount or data.scale.pseudocount))


@dataclass(frozen=True, eq=False)
class Genome:
    """Every gene's log2 means, as genes x knots, with the noise of one value."""

    knots: Knots
    count: Floats
    mean: Floats
    noise: Floats  # a variance
    noise_known: bool  # otherwise the fit learns it

    @classmethod
    def of(cls, logged: Expression, deletion: Deletion) -> "Genome":
        data = logged.without_perturbed()
        knots, scatter = Knots.of(data, deletion), replicate_scatter(data)
        if scatter.df.sum() >= LEAST_REPLICATE_DF:
            noise = np.nan_to_num(scatter.moderated.variance, nan=scatter.pooled)
            return cls(knots, *knots.cells(data), np.maximum(noise, LEAST_NOISE**2), True)
        found = cls(knots, *knots.cells(data), np.full(scatter.df.size, _FIRST_NOISE), False)
        if (usable := found.centred[found.is_usable]).shape[0] < FEWEST_CONTROLS:
            return found
        # Programmes fill the strong directions of a genome's covariance, so the weak ones show its noise.
        sizes = np.linalg.eigvalsh(usable.T @ usable / len(usable))
        floor = np.quantile(sizes[sizes > 1e-6 * sizes.max()], _WEAK_DIRECTIONS)
        return replace(found, noise=np.full(scatter.df.size, floor), noise_known=True)

    @cached_property
    def centred(self) -> Floats:
        return self.knots.centred(self.mean, self.count > 0)

    @cached_property
    def variance(self) -> Floats:
        return np.sum(self.centred**2, axis=1) / np.maximum(np.count_nonzero(self.count, axis=1), 1)

    @property
    def usual_variance(self) -> float:
        return float(np.median(self.variance[self.variance > 0].tolist() or [1.0]))

    @cached_property
    def is_usable(self) -> Flags:
        """Whether a gene can show what chance gives: it has most of its values, and is not silent."""
        seen = np.count_nonzero(self.count, axis=1)
        flat = self.variance < _SILENT * self.usual_variance
        return (seen >= _MOSTLY * np.median(seen)) & ~flat


@dataclass(frozen=True, eq=False)
class Batch:
    """Genes with about as many regulators, and all that a task needs of the problem to fit them."""

    genes: Ints
    edges: Ints  # genes x places, filled up with -1
    regulators: Ints  # of those edges
    count: Floats  # genes x knots
    mean: Floats
    noise: Floats  # per gene, the variance of one value
    scales: Floats  # genes x drives
    drives: Floats
    steps: Floats
    same_start: Floats

    @property
    def errors(self) -> Floats:
        """The variances of the means."""
        return np.where(self.count > 0, self.noise[:, None] / np.maximum(self.count, 1), _UNSEEN)

    def precisions(self, shares: Floats) -> Floats:
        """Of all that the network does not explain. `shares` scales each drive, and then the noise."""
        covariance = np.tensordot(shares[:-1] * self.scales, self.drives, 1)
        covariance += UNKNOWN_LEVEL * self.same_start
        np.einsum("gkk->gk", covariance)[:] += shares[-1] * self.errors
        return np.asarray(np.linalg.inv(covariance), dtype=float)


@dataclass(frozen=True, eq=False)
class LatentProblem:
    """The arrays of a fit with activities. Its genes are the network's and then the prior's other targets."""

    study: Study
    observation: LogObservation
    logged: Expression  # the whole genome

    @classmethod
    def of(cls, study: Study) -> "LatentProblem":
        observation = LogObservation.of(study.genome)
        problem = cls(
            study, observation, study.genome.transformed(lambda one: observation.fitting_values(one.values))
        )
        genes, knots = len(problem.genes), problem.knots.time.size
        if genes * knots**2 > _MOST_NUMBERS:
            raise InputError(
                f"{genes:,} genes at {knots:,} times are too many for a fit with activities: genes x times x "
                f"times may be {_MOST_NUMBERS:,}. Fit the folder of `grnfit activity`, or fewer times."
            )
        return problem

    @cached_property
    def genes(self) -> pd.Index:
        return pd.Index(dict.fromkeys([*self.study.network.genes, *(gene for _, gene in self.study.prior)]))

    @cached_property
    def regulators(self) -> pd.Index:
        """Those with an unmeasured activity first."""
        return pd.Index(dict.fromkeys([*self.study.latent, *(gene for gene, _ in self.study.network.edges)]))

    @property
    def free(self) -> int:
        """How many activities are estimated."""
        return len(self.study.latent)

    @cached_property
    def edges(self) -> list[tuple[str, str]]:
        """The network's, and then the prior's."""
        return [
            *self.study.network.edges,
            *(edge for edge in self.study.prior if edge[0] in self.study.latent),
        ]

    @cached_property
    def regulator(self) -> Ints:
        return self.regulators.get_indexer([gene for gene, _ in self.edges])

    @cached_property
    def target(self) -> Ints:
        return self.genes.get_indexer([gene for _, gene in self.edges])

    @cached_property
    def sign(self) -> Floats:
        """Per edge, and 0 where it is not known. A sign says nothing of how a target follows an mRNA."""
        known = {**self.study.prior, **self.study.signs}
        return np.array([known.get(edge, 0) for edge in self.edges]) * (self.regulator < self.free) * 1.0

    @cached_property
    def is_testable(self) -> Flags:
        """Per edge. A gene's mRNA would explain itself, and a given gene has no equation."""
        own = np.array([regulator == target for regulator, target in self.edges])
        measured = np.count_nonzero(self.targets.count, axis=1) > 1
        fitted = measured & ~self.genes.isin(self.study.inputs)
        return fitted[self.target] & ~(own & (self.regulator >= self.free))

    @cached_property
    def genome(self) -> Genome:
        """With this problem's genes as its first rows, and less the `trend`."""
        return replace(self._raw, mean=(self._raw.mean - self.trend) * (self._raw.count > 0))

    @cached_property
    def _raw(self) -> Genome:
        others = pd.Index(self.logged.genes).difference(self.genes, sort=False)
        return Genome.of(self.logged.for_genes([*self.genes, *others]), Deletion.named(self.study.deletion))

    @cached_property
    def targets(self) -> Genome:
        whole, own = self.genome, slice(len(self.genes))
        return replace(whole, count=whole.count[own], mean=whole.mean[own], noise=whole.noise[own])

    @property
    def knots(self) -> Knots:
        return self._raw.knots

    @cached_property
    def outside(self) -> Ints:
        """The rows of the genes that show the genome's own programmes. There are none, unless enough."""
        rows = len(self.genes) + np.flatnonzero(self._raw.is_usable[len(self.genes) :])
        return rows if rows.size >= FEWEST_CONTROLS else rows[:0]

    @cached_property
    def trend(self) -> Floats:
        """The change of the median gene."""
        raw = np.ma.array(self._raw.centred[self.outside], mask=self._raw.count[self.outside] == 0)
        return np.ma.median(raw, axis=0).filled(0.0) if self.outside.size else np.zeros(raw.shape[1])

    @cached_property
    def size(self) -> Floats:
        """Per gene, a variance that scales its weights and its drive, so that none dominates."""
        return (self.targets.variance + self.targets.usual_variance) / 2

    @cached_property
    def drives(self) -> Floats:
        """The covariances of what the network lacks, in units of `scales`. The last is no curve."""
        knots = self.knots
        found = [self._programmes()] if self.outside.size else [knots.shared, knots.own]
        return np.array([*[one for one in found if one.any()] * 2, np.eye(knots.time.size)])

    def _programmes(self) -> Floats:
        """The covariance of the other genes beyond their noise, with no gene counting for too much."""
        genome, rows = self.genome, self.outside
        weight, count = 1 / (genome.variance[rows] + np.median(genome.variance[rows])), genome.count[rows]
        noise = (weight * genome.noise[rows] * genome.noise_known) @ ((count > 0) / np.maximum(count, 1))
        centring = self.knots.centred(np.eye(noise.size), np.tile(count.any(axis=0), (noise.size, 1)))
        whole = (genome.centred[rows].T * weight) @ genome.centred[rows]
        sizes, directions = np.linalg.eigh(whole - (centring.T * noise) @ centring)
        return (directions * np.maximum(sizes, 0.0)) @ directions.T * noise.size / np.trace(whole)

    @cached_property
    def scales(self) -> Floats:
        """Genes x drives. Each smooth one comes twice: alike in all genes, and scaled by their size."""
        alike = np.arange(len(self.drives)) < len(self.drives) // 2
        return np.where(alike, np.median(self.size), self.size[:, None])

    @cached_property
    def curves(self) -> Floats:
        """Activities x 3 x knots x knots: the covariances of a wild type's, of mutants', and of a loss."""
        found = []
        for gene in self.study.latent:
            lacking = self.knots.lacking(gene)
            present = np.outer(~lacking, ~lacking)
            found.append([self.knots.shared * present, self.knots.own * present, np.outer(lacking, lacking)])
        return np.array(found)

    @cached_property
    def mrnas(self) -> Floats:
        """The other regulators' changes since their wild type's start, as regulators x knots."""
        names, knots = self.regulators[self.free :], self.knots
        count, mean = knots.cells(self.logged.for_genes(names.tolist()))
        found = np.zeros(mean.shape)
        for row, gene in enumerate(names):
            lacking = knots.lacking(gene)
            if (seen := (count[row] > 0) & ~lacking).any():
                # Kriging, with half of the gene's variance taken as smooth.
                smooth = np.var(mean[row, seen]) * (knots.shared + knots.own)
                noise = np.diag(self.targets.noise[self.genes.get_loc(gene)] / count[row, seen])
                covariance = (smooth + UNKNOWN_LEVEL * knots.same_start)[np.ix_(seen, seen)] + noise
                found[row] = smooth[:, seen] @ np.linalg.solve(covariance, mean[row, seen])
            found[row, lacking] = found[row].min() - constants.DELETED_MRNA
        return found

    @cached_property
    def weight_size(self) -> Floats:
        """Per edge. An mRNA has a scale of its own, and an activity takes the one that this gives it."""
        spread = np.append(
            np.full(self.free, np.median(self.size) ** 0.5), np.maximum(self.mrnas.std(axis=1), 0.5)
        )
        return np.sqrt(self.size[self.target]) / spread[self.regulator] * self.is_testable

    @cached_property
    def log_rates(self) -> Floats:
        """Per gene, and NaN where it was not measured."""
        return np.log([self.study.rates.get(gene, np.nan) for gene in self.genes])

    @property
    def typical_rate(self) -> tuple[float, float]:
        """The mean and the variance of the typical gene's log rate, before the data."""
        if self.study.half_life:
            return float(np.log(np.log(2) / self.study.half_life)), 0.0
        if (known := self.log_rates[np.isfinite(self.log_rates)]).size:
            return float(np.median(known)), constants.RATE_SPREAD**2 / known.size
        return float(np.log(self.logged.typical_rate)), constants.TYPICAL_RATE_SPREAD**2

    @cached_property
    def telling_courses(self) -> float:
        """How many whole courses the data are worth, for the typical rate."""
        later = [
            np.unique(one.times[(one.times > 0) & np.isfinite(one.times)]).size for one in self.logged.courses
        ]
        return float(np.interp(later, constants.TIMES_FOR_A_RATE, (0, 1)).sum())

    @cached_property
    def batches(self) -> list[Batch]:
        degree, order = (
            np.bincount(self.target, minlength=len(self.genes)),
            np.argsort(self.target, kind="stable"),
        )
        first, width, found = np.cumsum(degree) - degree, np.ceil(np.log2(np.maximum(degree, 4))), []
        for power in np.unique(width):
            alike = np.flatnonzero(width == power)
            places = np.arange(degree[alike].max())
            numbers = alike.size * max(places.size, self.knots.time.size) ** 2
            for genes in np.array_split(alike, min(-(-numbers // _BATCH), alike.size)):
                edges = order.take(first[genes, None] + places, mode="clip")
                found.append(self._batch(genes, np.where(places < degree[genes, None], edges, -1)))
        return found

    def _batch(self, genes: Ints, edges: Ints) -> Batch:
        count, mean, noise = self.targets.count[genes], self.targets.mean[genes], self.targets.noise[genes]
        return Batch(
            genes,
            edges,
            self.regulator[edges],
            count,
            mean,
            noise,
            self.scales[genes],
            self.drives,
            self.knots.steps,
            self.knots.same_start,
        )

    def in_order(self, by_batch: Sequence[Array]) -> Array:
        """The batches' rows, in the order of the genes."""
        found = np.empty_like(by_batch[0], shape=(len(self.genes), *by_batch[0].shape[1:]), order="C")
        for batch, rows in zip(self.batches, by_batch, strict=True):
            found[batch.genes] = rows
        return found

    def by_gene(self, by_edge: Floats) -> sparse.csr_array:
        """Genes x regulators."""
        return sparse.csr_array(
            (by_edge, (self.target, self.regulator)), (len(self.genes), len(self.regulators))
        )
