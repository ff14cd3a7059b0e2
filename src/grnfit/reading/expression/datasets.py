"""Sources of expression data, each opened as a plain table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from grnfit.reading.expression import annotated
from grnfit.reading.expression.formats import (
    Choices,
    ExpressionSource,
    file_sample,
    plain_table,
    refuse_matrix_market,
)
from grnfit.reading.expression.samples import states_design
from grnfit.reading.tables import NO_REQUEST, Request, path_of, read_bytes, read_table


def open_expression(
    source: Any,
    what: str,
    request: Request = NO_REQUEST,
    layer: str | None = None,
    scale: str | None = None,
    among: Sequence[Any] = (),
) -> ExpressionSource:
    """A file of one sample is named so as to tell it from the sources that it is `among`."""
    path = path_of(source)
    if not annotated.is_anndata(source):
        content = read_bytes(path) if path else b""
        if path:
            refuse_matrix_market(path, content)
        sample = file_sample(path, list(filter(None, map(path_of, among)))) if path else what
        found = plain_table(read_table(source, what, request, content), Choices(sample, layer, scale))
        sheet = found.sheet and replace(found.sheet, request=request)
        return replace(found, table=replace(found.table, request=request), path=path, sheet=sheet)
    tables = annotated.read_anndata(f"The {what} AnnData", source, layer, scale, request)
    values, obs = (replace(table, request=request) for table in tables)
    body = obs.headed()
    keys = body.headings[1:]
    facts = {
        sample: dict(zip(keys, cells, strict=True)) for sample, *cells in map(body.row, range(len(body)))
    }
    return ExpressionSource(values, path, facts, obs if states_design(body) else None)


def each_source(source: Any) -> list[Any]:
    return list(source) if isinstance(source, Sequence) and not isinstance(source, str) else [source]
