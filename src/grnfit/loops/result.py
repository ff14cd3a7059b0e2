"""The results of `grnfit.loops`."""

from typing import TYPE_CHECKING

from grnfit.errors import FitError, plural
from grnfit.loops.rank import LEVEL
from grnfit.results import Facts, Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from grnfit.page.parts import Section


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

    def _is_sound(self) -> bool:
        return self.facts["converged"] != "no"

    def _headline(self) -> str:
        types, facts = self.tables["types"], self.facts
        tied = ", but other types fit about as well" * int(types.plausible.sum() > 1)
        edges = types.edges[0].translate(str.maketrans({"X": facts["x"], "Y": facts["y"], "Z": facts["z"]}))
        return f"The loop {'that fits best' if len(types) > 1 else 'that was fitted'}: {edges}{tied}."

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

    def _headline(self) -> str:
        facts, said = self.facts, []
        if "p_support" in facts:
            how = "explain" if facts["p_support"] <= LEVEL else "do not clearly explain"
            said.append(f"{facts['x']} and {facts['y']} {how} {facts['z']} better than random genes do.")
        if "p_lack_of_fit" in facts:
            misses = facts["p_lack_of_fit"] <= LEVEL
            how = "misses the data by more than" if misses else "fits the data within"
            said.append(f"The loop's model {how} the noise.")
        return " ".join(said)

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

    def _headline(self) -> str:
        found, tested = self.facts["discoveries"], plural(int(self.facts["tested"]), "loop")
        count, verb = f"{found:,.0f}" if found else "None", "stands" if found <= 1 else "stand"
        return f"{count} of the {tested} tested {verb} out from chance."

    def _methods(self) -> tuple[str, "Section"]:
        caption = "The network's loops against random regulators, with shuffled loops as a control."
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
