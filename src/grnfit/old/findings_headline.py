"""The finding of a loop analysis or a structural equation model, in one plain sentence."""

from collections.abc import Mapping
from typing import Any

from grnfit.errors import plural
from grnfit.loops.summaries import LEVEL
from grnfit.old.findings import Findings
from grnfit.sem.fitting import REJECTED


def is_sound(findings: Findings) -> bool:
    if findings.kind == "sem-efa" and (findings.table.communality >= 1).any():
        return False
    return all(findings.facts.get(name) not in (False, "no") for name in ("proper", "converged"))


def headline(findings: Findings) -> str:
    """Empty for an analysis of a fit, whose summary is plain enough."""
    facts: Mapping[str, Any] = findings.facts
    match findings.kind:
        case _ if not is_sound(findings):
            return ""
        case "loop-fit":
            types = findings.tables["types"]
            tied = ", but other types fit about as well" * int(types.plausible.sum() > 1)
            edges = types.edges[0].translate({ord(role): facts[role.lower()] for role in "XYZ"})
            return f"The loop {'that fits best' if len(types) > 1 else 'that was fitted'}: {edges}{tied}."
        case "loop-test":
            return _loop_test(facts)
        case "loop-scan":
            count = f"{facts['discoveries']:,.0f}" if facts["discoveries"] else "None"
            verb = "stands" if facts["discoveries"] <= 1 else "stand"
            return f"{count} of the {plural(int(facts['tested']), 'loop')} tested {verb} out from chance."
        case "sem-fit" if facts["df"]:
            return f"The data {'do not ' * int(facts['pvalue'] > REJECTED)}reject this model."
        case "sem-discover":
            how = "well" if facts["network_fit"] == "good" else "poorly"
            factors = plural(int(facts["factors"]), "unmeasured factor")
            return f"A network with {factors} fits the genes of the chain {facts['chain']} {how}."
        case "sem-efa":
            share = findings.table.communality.mean()
            return (
                f"With {plural(int(facts['factors']), 'factor')}, {share:.0%} of the variance is explained."
            )
    return ""


def _loop_test(facts: Mapping[str, Any]) -> str:
    said = []
    if "p_support" in facts:
        how = "explain" if facts["p_support"] <= LEVEL else "do not clearly explain"
        said.append(f"{facts['x']} and {facts['y']} {how} {facts['z']} better than random genes do.")
    if "p_lack_of_fit" in facts:
        how = "misses the data by more than" if facts["p_lack_of_fit"] <= LEVEL else "fits the data within"
        said.append(f"The loop's model {how} the noise.")
    return " ".join(said)
