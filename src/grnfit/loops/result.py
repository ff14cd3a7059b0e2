"""The results of `grnfit.loops`."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from grnfit.errors import FitError, plural
from grnfit.loops.rank import LEVEL
from grnfit.results import Abstract, Check, Facts, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from grnfit.page.parts import Section

_LEADING = 5
_SIGNS: Check = (None, "Signs describe mRNA, and need not mean activation or repression.")
_SHUFFLES: dict[str, Check] = {
    "sound": (True, "Loops with shuffled targets score as chance would."),
    "conservative": (True, "Loops with shuffled targets score no better than chance."),
    "liberal": (False, "Loops with shuffled targets score too well, so the q-values are too small."),
    "unchecked": (None, "The network has too few other targets to check the p-values."),
}


class LoopFindings(Findings):
    """A summary in words, tables (`table` is the main one), headline `facts` and a figure."""

    def _draw(self) -> "Figure":
        from grnfit.loops.figures import FIGURES

        return FIGURES[self.kind](self.tables, self.facts)

    def _methods_with(self, done: str) -> "Section":
        from grnfit.page.parts import CAO, Section

        facts = self.facts
        text = [
            "In a feed-forward loop, X regulates Y and both regulate Z. Y and Z were modelled by "
            f"differential equations with Hill functions (exponent {facts['exponent']:g}, "
            f"{facts['gate'].upper()} gate) and first-order degradation, after Cao and Zhao (2008). {done} "
            f"The analysis used grnfit {facts['version']}, with seed {facts['seed']}.",
            "The model uses a regulator's mRNA in place of its activity, so a type's signs are associations "
            "with that mRNA. It assumes that X and Y are the only regulators that matter. A good fit alone "
            "does not show that the loop is real.",
        ]
        return Section("Methods", text, references=[CAO])


class LoopFit(LoopFindings):
    """The fit of one loop. Its main table holds the parameters."""

    kind = "loop-fit"
    table_names = ("parameters", "types", "minima", "curves", "data", "contour")

    def _abstract(self) -> Abstract:
        types, facts = self.tables["types"], self.facts
        if facts["converged"] == "no":
            failed = (False, "Do not rely on its estimates, or on its type.")
            return Abstract(
                "The fit did not converge.",
                pd.DataFrame(),
                [failed],
                "Try more --starts, or another --lambda.",
            )
        edges = types.edges[0].translate(str.maketrans({"X": facts["x"], "Y": facts["y"], "Z": facts["z"]}))
        free = self.table[self.table.note != "held"]
        bounded, tied = (free.lower > 0) & (free.upper < math.inf), int(types.plausible.sum()) - 1
        shown = free[bounded].head(_LEADING)
        leading = shown[["parameter"]].join(shown[["estimate", "lower", "upper"]].map("{:.3g}".format))
        rivals: Check = (None, f"It cannot be told from {plural(tied, 'other type')}.")
        checks = [
            *[rivals if tied else (True, "It fits clearly better than the other types.")] * (len(types) > 1),
            (
                bool(bounded.all()) or None,
                f"The 95% interval is bounded for {bounded.sum()} of {len(free)} parameters.",
            ),
            *[(False, "The solved equations miss the data: raise --lambda.")]
            * (facts["solved_fits"] == "no"),
            _SIGNS,
        ]
        headline = f"Type {facts['type']} {'fits best' if len(types) > 1 else 'was fitted'}: {edges}."
        return Abstract(
            headline, leading, checks, "A fit is no evidence for a loop, so run `grnfit loops test`."
        )

    def _methods(self) -> tuple[str, "Section"]:
        facts = self.facts
        caption = "The three genes' measurements and curves, and how the error depends on the model."
        return caption, self._methods_with(
            f"{_roles(facts)} Type {facts['type']} was fitted to {facts['values']:,.0f} values by "
            f"generalised profiling (lambda {facts['lambda']:.3g}, up to {facts['knots']:.0f} knots)."
        )


class LoopTest(LoopFindings):
    """The tests of one loop. Its main table holds their p-values."""

    kind = "loop-test"
    table_names = ("tests",)

    def _abstract(self) -> Abstract:
        facts, checks = self.facts, list[Check]()
        x, y, z = facts["x"], facts["y"], facts["z"]
        if "p_support" in facts:
            how = "explain" if (clear := facts["p_support"] <= LEVEL) else "do not clearly explain"
            checks.append((clear or None, f"{x} and {y} {how} {z} better than random genes do."))
        if "p_lack_of_fit" in facts:
            how = (
                "fits the data within"
                if (fits := facts["p_lack_of_fit"] > LEVEL)
                else "misses the data by more than"
            )
            checks.append((fits, f"The loop's model {how} the noise."))
        if "p_paper_bootstrap" in facts:
            checks.append((None, "The paper's bootstrap is circular, and evidence of nothing."))
        (_, headline), *checks = checks
        checks += [(None, line) for line in self.summary.splitlines() if line.startswith("There is no p_")]
        checks.append((None, "No test here shows the loop's shape, or a cause."))
        tests = {
            "p_support": f"both -> {z}",
            "p_xy": f"{x} -> {y}",
            "p_xz": f"{x} -> {z}",
            "p_yz": f"{y} -> {z}",
        }
        tests |= {"p_lack_of_fit": "lack of fit", "p_paper_bootstrap": "paper's bootstrap"}
        rows = [(test, f"{facts[name]:.2g}") for name, test in tests.items() if name in facts]
        step = f"Delete {x} or {y}, and measure {z} beside the wild type."
        return Abstract(headline, pd.DataFrame(rows, columns=["test", "p"]), checks, step)

    def _methods(self) -> tuple[str, "Section"]:
        tests = {
            "p_support": "ranked against random pairs of regulators from the same experiment",
            "p_lack_of_fit": "tested for lack of fit by a parametric bootstrap",
            "p_paper_bootstrap": "put to the paper's own bootstrap, which is circular",
        }
        done = " and ".join(test for name, test in tests.items() if name in self.facts)
        return "What the loop scored, against what each test expects by chance.", self._methods_with(
            f"{_roles(self.facts)} Over the types {self.facts['types']}, the loop was {done}."
        )


class LoopScan(LoopFindings):
    """The scan of a network. Its main table holds the loops, the best first."""

    kind = "loop-scan"
    table_names = ("loops", "untested", "shuffled")

    def _abstract(self) -> Abstract:
        facts, top = self.facts, self.table[self.table.discovery].head(_LEADING)
        found, tested = facts["discoveries"], plural(int(facts["tested"]), "loop")
        count, verb = f"{found:,.0f}" if found else "None", "stands" if found <= 1 else "stand"
        headline = (
            f"{count} of the {tested} tested {verb} out from chance (false discovery rate {facts['fdr']:g})."
        )
        checks = [_SHUFFLES[facts["null_check"]]]
        if untested := facts["loops"] - facts["tested"]:
            checks.append((None, f"{plural(int(untested), 'loop')} could not be tested (untested.csv)."))
        if top.empty:
            checks.append((None, "This does not show that the loops are inactive."))
            return Abstract(headline, top, checks, "Measure more time points, or more conditions.")
        checks.append((None, "This shows that X or Y explains Z, and not the loop's shape."))
        leading = (
            top[["x", "y", "z", "type"]]
            .assign(q=top.q.map("{:.2g}".format))
            .rename(columns=dict(zip("xyz", "XYZ", strict=True)))
        )
        return Abstract(
            headline, leading, checks, f"Run `grnfit loops fit` on {', '.join(top.iloc[0][['x', 'y', 'z']])}."
        )

    def _methods(self) -> tuple[str, "Section"]:
        caption = "A solid arrow beats random regulators on its own, and a dotted one does not."
        signed = " as far as its known signs allowed" if self.facts.get("narrowed") else ""
        return caption, self._methods_with(
            "Each loop of the network was ranked against random pairs of regulators from "
            f"{self.facts['pool_genes']:,.0f} genes of the same experiment, over the types "
            f"{self.facts['types']}{signed}, and the p-values were adjusted for the false discovery rate."
        )


class ConvergenceError(FitError):
    """A failure to converge. Its `result` holds what was reached, without that fit's intervals or p-value."""

    def __init__(self, message: str, result: LoopFindings) -> None:
        super().__init__(message)
        self.result = result


def _roles(facts: Facts) -> str:
    return f"Here X is {facts['x']}, Y is {facts['y']} and Z is {facts['z']}."


KINDS: dict[str, type[Findings]] = {own.kind: own for own in (LoopFit, LoopTest, LoopScan)}
