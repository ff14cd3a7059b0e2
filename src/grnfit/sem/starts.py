"""Where the search for a model's values begins."""

from collections.abc import Mapping

import numpy as np

from grnfit.numerics import Floats
from grnfit.sem.model import Key, Model


def starting_values(
    model: Model,
    sample: Floats,
    known: Mapping[Key, float] | None = None,
    random: np.random.Generator | None = None,
) -> Floats:
    """The unknowns: those `known` from a like model, else the model's own starts, else a guess."""
    layout = model.layout
    given = [(known or {}).get(key, row.start) for key, row in zip(model.keys, model.parameters, strict=True)]
    values = np.array(given, dtype=float)
    if known:
        values[np.isnan(values) & (layout.cells.factor == 1) & _among(model, known)] = 0.0
    if random is not None:
        values = _guess(model, sample, random)
    elif np.isnan(values[layout.free]).any():
        values = np.where(np.isnan(values), _guess(model, sample, None), values)
    return layout.pooled(values[layout.free]) / np.bincount(layout.unknown, minlength=layout.unknowns)


def _among(model: Model, known: Mapping[Key, float]) -> list[bool]:
    """Whether each parameter joins variables that the like model had, where it was zero."""
    names = {key[0] for key in known}
    return [source in names and target in names for source, _, target in model.keys]


def _guess(model: Model, sample: Floats, random: np.random.Generator | None) -> Floats:
    layout, cells = model.layout, model.layout.cells
    correlation, spread = _stand_ins(model, sample)
    standard = correlation[cells.row, cells.column]
    # Several causes of one variable share what they explain.
    paths = cells.is_path
    explained = np.bincount(cells.row[paths], standard[paths] ** 2, layout.size)
    weights = standard / np.sqrt(np.maximum(explained / 0.8, 1))[cells.row]
    left = np.maximum(1 - explained, 0.3)[cells.row]
    if random is not None:
        weights = weights * random.uniform(0.2, 1.3, len(weights)) + random.normal(0, 0.25, len(weights))
        left = left * random.uniform(0.5, 1.5, len(left))
    caused = np.bincount(cells.row[paths], minlength=layout.size) > 0
    shared = np.where(caused[cells.row] | caused[cells.column], 0.0, 0.3 * standard)
    errors = np.where(cells.row == cells.column, left, shared) * spread[cells.row] * spread[cells.column]
    return np.where(paths, weights * spread[cells.row] / spread[cells.column], errors)


def _stand_ins(model: Model, sample: Floats) -> tuple[Floats, Floats]:
    """Correlations and SDs of all variables, each latent being the first principal axis of its targets."""
    layout, cells, genes = model.layout, model.layout.cells, model.layout.genes
    correlation, spread = np.eye(layout.size), np.ones(layout.size)
    spread[:genes] = np.sqrt(sample.diagonal())
    correlation[:genes, :genes] = sample / np.outer(spread[:genes], spread[:genes])
    outgoing = {at: np.flatnonzero(cells.is_path & (cells.column == at)) for at in range(genes, layout.size)}
    done = np.arange(layout.size) < genes
    for latent in sorted(outgoing, key=lambda at: not (cells.row[outgoing[at]] < genes).any()):
        paths = outgoing[latent][done[cells.row[outgoing[latent]]]]
        if not len(paths):
            continue
        targets = cells.row[paths]
        loadings = _first_axis(correlation[targets[:, None], targets])
        markers = np.flatnonzero(layout.fixed[paths])
        lead = markers[0] if len(markers) else 0
        loadings *= -1 if loadings[lead] * (layout.fixed[paths[lead]] or 1) < 0 else 1
        if len(markers):
            spread[latent] = max(abs(loadings[lead]), 0.1) * spread[targets[lead]]
            spread[latent] /= abs(layout.fixed[paths[lead]])
        else:
            own = ~cells.is_path & (cells.row == latent) & (cells.column == latent)
            spread[latent] = np.sqrt(abs(layout.fixed[own].sum())) or 1.0
        related = np.clip(correlation[:, targets] @ loadings / (loadings @ loadings), -0.9, 0.9)
        related[targets], related[latent] = loadings, 1.0
        correlation[latent] = correlation[:, latent] = related
        done[latent] = True
    return correlation, spread


def _first_axis(correlation: Floats) -> Floats:
    if len(correlation) == 1:
        return np.array([0.9])
    reduced = correlation - np.eye(len(correlation))
    np.fill_diagonal(reduced, np.abs(reduced).max(axis=0))
    sizes, axes = np.linalg.eigh(reduced)
    return np.clip(axes[:, -1] * np.sqrt(max(sizes[-1], 0.01)), -0.95, 0.95)
