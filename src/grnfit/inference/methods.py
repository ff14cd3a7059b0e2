"""The methods of estimation. Each imports its estimator when it runs, since the options list the methods."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from grnfit.errors import listing, plural
from grnfit.model.kinetics import LINEAR, Kinetics
from grnfit.options import Variant

if TYPE_CHECKING:
    from grnfit.inference.fit import Estimate, Fit
    from grnfit.inference.problem import Problem
    from grnfit.numerics import Floats
    from grnfit.tasks import Runner


class Method(Variant, noun="method"):
    """What is written here is the joint fit, from which the other methods depart."""

    # Of the options that some method lacks. "lcurve" stands for `--alpha lcurve`.
    takes = frozenset({"objective", "loss", "given", "starts", "lcurve", "forward", "delay"})
    kinetics: Kinetics | None = None  # if it has only one
    staged = False  # it fits level by level
    whole = True  # it minimises the whole objective, on exact solutions of the equations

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

    def on_steady_states(self) -> "Method":
        """The method that this name stands for where there is no time course."""
        return self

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
        from grnfit.inference.joint import fit_jointly

        return fit_jointly(problem, alpha, starts, seed, runner, hints, before)

    def finish(self, fit: "Fit", options: Mapping[str, Any], runner: "Runner") -> "Fit":
        """What is done once, after it is settled which regulators follow their data."""
        return fit

    def refit(self, like: "Fit", problem: "Problem", starts: int, seed: int) -> "Fit":
        """Fit a changed problem by the same method and penalty rule, with no intervals."""
        from grnfit.tasks import SERIAL

        fit = self.estimate(problem, None if like.weighting.chosen else like.alpha, starts, seed, SERIAL)
        return self.finish(fit, like.profiled.given if like.profiled else {}, SERIAL)

    def summary(self, fit: "Estimate") -> str:
        """How the estimate was found, in a line."""
        if fit.starts == 1 and fit.effort.large:
            return (
                "At this size the search is one joint fit from the hierarchical one. Other minima may exist."
            )
        return f"{fit.minima[0].hits} of {fit.starts} starts reached the best minimum.{_other_minima(fit)}"

    def paragraph(self, fit: "Estimate") -> str:
        """The same, for the methods paragraph."""
        if fit.starts == 1 and fit.effort.large:
            return "All were fitted jointly, starting from a fit made level by level (Zhang et al. 2018)."
        return f"All were fitted jointly, from {plural(fit.starts, 'start')} (seed {fit.seed})."


class Joint(Method, name="joint"):
    pass


class Hierarchical(Method, name="hierarchical"):
    takes = Method.takes - {"forward"} | {"compare"}
    staged, whole = True, False

    def estimate(
        self,
        problem: "Problem",
        alpha: float | None,
        starts: int | None,
        seed: int,
        runner: "Runner",
        *_: Any,
        **__: Any,
    ) -> "Fit":
        from grnfit.inference.hierarchical import fit_hierarchically

        return fit_hierarchically(problem, alpha, starts, seed, runner)

    def finish(self, fit: "Fit", options: Mapping[str, Any], runner: "Runner") -> "Fit":
        from grnfit.inference.hierarchical import compared_with_joint

        return compared_with_joint(fit, runner) if options.get("compare") else fit

    def summary(self, fit: "Estimate") -> str:
        return f"Fitted level by level, with {plural(fit.starts, 'start')} for each part."

    def paragraph(self, fit: "Estimate") -> str:
        starts = f"{plural(fit.starts, 'start')} (seed {fit.seed})"
        return f"The network was fitted level by level (Zhang et al. 2018), with {starts} for each part."


class Profiling(Method, name="profiling"):
    takes = Method.takes - {"forward", "delay"} | {"smoothing", "knots", "delta_se"}
    whole = False

    def check(self, problem: "Problem", options: Mapping[str, Any]) -> None:
        from grnfit.inference.profiling.choices import check_profiling

        check_profiling(problem, options["smoothing"], options["knots"])

    def finish(self, fit: "Fit", options: Mapping[str, Any], runner: "Runner") -> "Fit":
        from grnfit.inference.profiling.estimator import profile_from

        asked = options.get("smoothing"), options.get("knots"), bool(options.get("delta_se"))
        return replace(profile_from(fit, *asked, runner), method=self)

    def summary(self, fit: "Estimate") -> str:
        return f"Profiled with {fit.profiled}, from the best minima of the joint fit.{_other_minima(fit)}"

    def paragraph(self, fit: "Estimate") -> str:
        return (
            "Generalised profiling (Cao and Zhao 2008) put splines in place of exact solutions, with "
            f"{fit.profiled}, starting from the best minima of a joint fit."
        )


class Ridge(Method, name="ridge"):
    """On time courses, this is the joint fit of linear kinetics."""

    kinetics = LINEAR

    def on_steady_states(self) -> Method:
        return REGRESSION


# The last two are no choices of `--method`, and are saved under the name that leads to them.
class Regressing(Ridge):
    takes = frozenset()

    def __reduce__(self) -> Any:
        return "REGRESSION"

    def _refusal(self, flag: str, owners: Sequence[str]) -> str:
        return f"A regression takes no {flag}. Leave it out, or use --method {owners[0]}."

    def summary(self, fit: "Estimate") -> str:
        summed = sum(error**2 for error in fit.rmse if error > 0)
        return f"Each gene was regressed on its regulators. Their mean squared errors add up to {summed:.4g}."

    def paragraph(self, fit: "Estimate") -> str:
        chosen = "chosen by leave-one-out cross-validation" if fit.weighting.chosen else f"of {fit.alpha:.3g}"
        return (
            "Each gene's steady-state values were regressed on those of its regulators by ridge regression, "
            f"with a penalty {chosen} (after Zhang et al. 2018)."
        )


class Forward(Method):
    takes = Method.takes - {"starts", "lcurve"}
    label = "forward simulation"

    def __reduce__(self) -> Any:
        return "FORWARD"

    def _refusal(self, flag: str, owners: Sequence[str]) -> str:
        return f"--forward fits nothing, so it takes no {flag}. Leave it out, or use --estimate."

    def summary(self, fit: "Estimate") -> str:
        return "Nothing was fitted: these are the given values."

    def paragraph(self, fit: "Estimate") -> str:
        return "No parameter was estimated: the equations were solved with the given values."


def _other_minima(fit: "Estimate") -> str:
    kept = (
        f" Other local optima that fit nearly as well: {len(fit.minima) - 1}, "
        f"with up to {fit.signs_changed.max()} signs changed."
    )
    return kept * (len(fit.minima) > 1)


JOINT, HIERARCHICAL, RIDGE = map(Method.named, ("joint", "hierarchical", "ridge"))
REGRESSION, FORWARD = Regressing(RIDGE), Forward(JOINT)
