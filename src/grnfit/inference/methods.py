"""The methods of estimation. Each imports its estimator when it runs, since the options list the methods."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from grnfit.errors import listing, plural
from grnfit.model.kinetics import LINEAR, Kinetics
from grnfit.options import Variant

if TYPE_CHECKING:
    from grnfit.inference.fit import Fit
    from grnfit.inference.problem import Problem
    from grnfit.numerics import Floats
    from grnfit.tasks import Runner


class Method(Variant, noun="method"):
    """A method of estimation. What is written here is the joint fit, from which the others depart."""

    # Of the options that some method lacks. "lcurve" stands for `--alpha lcurve`.
    takes = frozenset({"objective", "loss", "given", "starts", "lcurve", "forward", "delay"})
    kinetics: Kinetics | None = None  # if it has only one
    staged = False  # it fits level by level

    @property
    def label(self) -> str:
        return str(self)

    def refusals(self, asked: Mapping[str, str]) -> list[str]:
        """A sentence on each option, given with its flag, that only other methods take."""
        return [
            self._refusal(flag, owners)
            for name, flag in asked.items()
            if name not in self.takes and (owners := [one for one in Method.all() if name in one.takes])
        ]

    def _refusal(self, flag: str, owners: Sequence[str]) -> str:
        return f"--method {self} takes no {flag}, which belongs to --method {listing(owners)}."

    def check(self, problem: "Problem", options: Mapping[str, Any]) -> None:
        """Refuse, before any work, what the method cannot do."""

    def estimate(
        self,
        problem: "Problem",
        alpha: float | None,
        starts: int | None,
        seed: int,
        runner: "Runner",
        hints: Sequence["Floats"] = (),
        before: "Fit | None" = None,
    ) -> "Fit":
        return replace(self._estimate(problem, alpha, starts, seed, runner, hints, before), method=self)

    def _estimate(self, *arguments: Any) -> "Fit":
        from grnfit.inference.joint import fit_jointly

        return fit_jointly(*arguments)

    def finish(self, fit: "Fit", options: Mapping[str, Any], runner: "Runner") -> "Fit":
        """What is done once, after it is settled which regulators follow their data."""
        return fit

    def refit(self, like: "Fit", problem: "Problem", starts: int, seed: int) -> "Fit":
        """Fit a changed problem by the same method and penalty rule, with no intervals."""
        from grnfit.tasks import SERIAL

        fit = self.estimate(
            problem, None if like.hyperparameters.chosen else like.alpha, starts, seed, SERIAL
        )
        return self.finish(fit, like.profiled.given if like.profiled else {}, SERIAL)

    def summary(self, fit: "Fit") -> str:
        """How the estimate was found, in a line."""
        if fit.starts == 1 and fit.effort.large:
            return (
                "At this size the search is one joint fit from the hierarchical one. Other minima may exist."
            )
        return f"{fit.minima[0].hits} of {fit.starts} starts reached the best minimum.{_other_minima(fit)}"

    def paragraph(self, fit: "Fit") -> str:
        """The same, for the methods paragraph."""
        if fit.starts == 1 and fit.effort.large:
            return "All were fitted jointly, starting from a fit made level by level (Zhang et al. 2018)."
        return f"All were fitted jointly, from {plural(fit.starts, 'start')} (seed {fit.seed})."


class Joint(Method, name="joint"):
    """The joint fit of all parameters at once, from many starts (Dahlquist et al. 2015)."""


class Hierarchical(Method, name="hierarchical"):
    """The hierarchical fit, level by level with the parameters upstream held (Zhang et al. 2018)."""

    takes = Method.takes - {"forward"} | {"compare"}
    staged = True

    def _estimate(self, *arguments: Any) -> "Fit":
        from grnfit.inference.hierarchical import fit_hierarchically

        return fit_hierarchically(*arguments[:-2])  # it has no use for `hints` and `before`

    def finish(self, fit: "Fit", options: Mapping[str, Any], runner: "Runner") -> "Fit":
        from grnfit.inference.hierarchical import compared_with_joint

        return compared_with_joint(fit, runner) if options.get("compare") else fit

    def summary(self, fit: "Fit") -> str:
        return f"Fitted level by level, with {plural(fit.starts, 'start')} for each part."

    def paragraph(self, fit: "Fit") -> str:
        starts = f"{plural(fit.starts, 'start')} (seed {fit.seed})"
        return f"The network was fitted level by level (Zhang et al. 2018), with {starts} for each part."


class Profiling(Method, name="profiling"):
    """Generalised profiling: splines in place of exact solutions (Cao and Zhao 2008)."""

    takes = Method.takes - {"forward", "delay"} | {"smoothing", "knots", "delta_se"}

    def check(self, problem: "Problem", options: Mapping[str, Any]) -> None:
        from grnfit.inference.profiling.estimator import check_profiling

        check_profiling(problem, options["smoothing"], options["knots"])

    def finish(self, fit: "Fit", options: Mapping[str, Any], runner: "Runner") -> "Fit":
        from grnfit.inference.profiling.estimator import profile_from

        asked = options.get("smoothing"), options.get("knots"), bool(options.get("delta_se"))
        return profile_from(fit, *asked, runner)

    def summary(self, fit: "Fit") -> str:
        return f"Profiled with {fit.profiled}, from the best minima of the joint fit.{_other_minima(fit)}"

    def paragraph(self, fit: "Fit") -> str:
        return (
            "Generalised profiling (Cao and Zhao 2008) put splines in place of exact solutions, with "
            f"{fit.profiled}, starting from the best minima of a joint fit."
        )


class Ridge(Method, name="ridge"):
    """The joint fit of linear kinetics, on time courses. On steady states it stands for a regression."""

    kinetics = LINEAR


class Forward(Method):
    """A simulation of given values. It is no choice of `--method`."""

    takes = Method.takes - {"starts", "lcurve"}
    label = "forward simulation"

    def _refusal(self, flag: str, owners: Sequence[str]) -> str:
        return f"--forward fits nothing, so it takes no {flag}. Leave it out, or use --estimate."

    def summary(self, fit: "Fit") -> str:
        return "Nothing was fitted: these are the given values."

    def paragraph(self, fit: "Fit") -> str:
        return "No parameter was estimated: the equations were solved with the given values."


def _other_minima(fit: "Fit") -> str:
    kept = (
        f" Other local optima that fit nearly as well: {len(fit.minima) - 1}, "
        f"with up to {fit.signs_changed.max()} signs changed."
    )
    return kept * (len(fit.minima) > 1)


JOINT, RIDGE = map(Method.named, ("joint", "ridge"))
FORWARD = Forward(JOINT)


def method_of(fit: "Fit") -> Method:
    return Method.named(fit.method) if fit.starts else FORWARD
