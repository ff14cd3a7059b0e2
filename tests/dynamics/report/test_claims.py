"""A report claims what the fit shows, and no more."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.text import Text

import grnfit
from grnfit.dynamics.levels import Hierarchy
from grnfit.dynamics.report.methods import fit_methods
from grnfit.dynamics.report.opening import opening
from grnfit.page.style import ASSOCIATIONS, EDGE_STYLES, edge_kinds, edge_widths


def words_in(figure):
    return {text.get_text() for text in figure.findobj(Text)}


def cards_of(result):
    return {heading: " ".join(lines) for heading, lines in opening(result, result.edges).cards.items()}


def with_control(result, p):
    return replace(result, adequacy=replace(result.adequacy, p_wiring=p))


def test_an_association_is_a_hypothesis_and_never_a_call(unanchored):
    regulator, target = unanchored.problem.network.edges[0]
    page, edges = opening(unanchored, unanchored.edges), cards_of(unanchored)["What is known of the edges"]
    assert page.headline.startswith("The data do not show whether any of the 3 edges")
    assert f"{target} moves with {regulator}" in edges
    assert all(reason in edges for reason in unanchored.edges.reason) and "--trust" in edges
    assert f"{regulator} activates" not in edges and "activates" not in set(page.leading.effect)


@pytest.mark.parametrize(
    "draw", [grnfit.Result.plot_network, grnfit.Result.plot_weights, lambda fit: grnfit.levels(fit).plot()]
)
def test_legends_tell_calls_from_associations(fitted, unanchored, draw):
    assert "activates" in words_in(draw(fitted))
    words = words_in(draw(unanchored))
    assert words & {"positive association", "follows its mRNA"} and not words & {"activates", "represses"}


def test_untested_weights_are_not_drawn_as_calls(fitted):
    words = words_in(Hierarchy(fitted.problem.network, np.array([1.0, -1, 2])).plot())
    assert "not tested" in words and not words & {"activates", "represses"}


def test_a_verdict_outranks_an_association():
    kinds = edge_kinds(
        ["no effect", "represses", "undetermined", "undetermined"], [*["negative"] * 3, "undetermined"]
    )
    assert kinds.tolist() == ["no effect", "represses", ASSOCIATIONS[1], "undetermined"]
    idle, call, association, unsure = (EDGE_STYLES[kind].opacity for kind in kinds)
    assert call > association > max(idle, unsure)


def test_what_is_sure_is_drawn_boldest_whatever_the_weights():
    kinds = np.array(["activates", "represses", ASSOCIATIONS[0], "undetermined"])
    largest, widths = edge_widths(kinds, np.array([0.5, -0.01, 5, -50]), 1, 3)
    assert largest == 0.5 and widths[0] == 3 > widths[1] > widths[2] > widths[3]
    assert edge_widths(kinds[2:], np.array([5.0, -50]), 1, 3)[0] == 0


def test_no_effect_is_established_and_not_missing(fitted):
    verdict = np.array(["activates", "no effect", "undetermined"])
    cards = cards_of(replace(fitted, calls=replace(fitted.calls, verdict=verdict)))
    for words in ("sign is shown for 1 edge", "Too weak to matter (1 edge)", "1 edge could still"):
        assert words in cards["What is known of the edges"]


def test_a_result_with_no_calls_asks_for_a_new_fit(unanchored):
    old = replace(unanchored, calls=None)
    assert opening(old, old.edges).next_step.startswith("Fit again first")
    methods = fit_methods(old).text[0]
    assert "No edge was tested" in methods and "shuffles" not in methods


@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        ({}, ["settled before time 0", "as a baseline", "included in this page's curves"], ["suddenly"]),
        ({"deletion": "sudden"}, ["removed suddenly"], ["settled"]),
        ({"objective": "paper"}, ["removed suddenly"], ["settled", "baseline"]),
    ],
)
def test_methods_state_how_mutants_and_ratios_were_modelled(awkward, options, said, unsaid):
    network, expression = awkward
    mutant = replace(expression.conditions[0], name="mutant", deleted=(network.genes[3],))
    both = replace(expression, conditions=(*expression.conditions, mutant))
    text = fit_methods(grnfit.fit(network, both, starts=1, uncertainty=False, **options)).text[0]
    assert all(words in text for words in said) and not any(words in text for words in unsaid)


def test_methods_state_the_anchors_and_the_control(fitted, unanchored):
    assert "made for every regulator" in fit_methods(fitted).text[0]
    text = fit_methods(with_control(unanchored, 0.2)).text[0]
    assert "made for none" in text and "999 shuffles" in text and "p = 0.2" in text


def test_the_ranking_shows_the_anchors_that_order_it(unanchored):
    found = grnfit.analyze.next_experiment(unanchored)
    assert any("tests 1 sign" in words for words in words_in(found.plot()))
    old = replace(found, tables={**found.tables, "experiments": found.table.drop(columns="anchors")})
    assert not any("anchor" in words for words in words_in(old.plot()))
