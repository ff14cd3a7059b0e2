"""The sample sheet that grnfit writes for its user to complete."""

from typing import TYPE_CHECKING, Any

from grnfit.errors import Faults
from grnfit.reading.expression.datasets import SECOND_CHANNEL, ExpressionSource, open_expression
from grnfit.reading.expression.merge import each_source
from grnfit.reading.expression.wide import WideTable
from grnfit.reading.headings import CONDITION, DELETED, TIME
from grnfit.reading.tables import words
from grnfit.reading.times import SampleTime, are_ordinals, heading_unit, parse_time, parse_times

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["sample", "time", "condition", "deleted", "baseline", "control", "batch", "description", "file"]
_TIME_WORDS = {*TIME.synonyms, "hour", "day"}
_CONDITION_WORDS = {*CONDITION.synonyms, "treated", "agent", "stress"}


def sample_template(source: Any, layer: str | None = None) -> "pd.DataFrame":
    """A row for each sample, with the time and condition that its name or description states."""
    import pandas as pd

    faults, rows = Faults(), []
    sources = each_source(source)
    for one in sources:
        with faults.collecting():
            rows += _rows(open_expression(one, "expression", layer=layer))
    faults.raise_if_any()
    sheet = pd.DataFrame(rows, columns=_COLUMNS if len(sources) > 1 else _COLUMNS[:-1], dtype=object)
    return sheet.where(sheet.notna(), "")


def _rows(dataset: ExpressionSource) -> list[dict[str, str]]:
    values: dict[str, set[str]] = {}
    for facts in dataset.facts.values():
        for key, value in facts.items():
            values.setdefault(key, set()).add(value)
    rows = []
    samples = WideTable.by_samples(dataset.table).samples
    may_count = bool(dataset.facts) or are_ordinals(samples)
    titles = [dataset.facts.get(sample, {}).get("title", sample) for sample in samples]
    for sample, named in zip(samples, parse_times(titles), strict=True):
        facts = dataset.facts.get(sample, {})
        telling = {key: value for key, value in facts.items() if value and len(values[key]) > 1}
        # What the other channel holds says what a ratio means, even if it is always the same.
        shown = facts if any(key.endswith(SECOND_CHANNEL) for key in facts) else telling
        if may_count and named and not named.unit:
            named = None  # a title such as T1 may only count the samples
        time = _stated_time(telling if any(_says(key, _TIME_WORDS) for key in telling) else facts) or named
        condition = [
            value
            for key, value in telling.items()
            if _says(key, _CONDITION_WORDS) and not _says(key, _TIME_WORDS)
        ]
        deleted = (value for key, value in facts.items() if DELETED.fits(words(key), dataset.table.request))
        rows.append(
            {
                "sample": sample,
                "time": f"{time.value:.10g} {time.unit or ''}".strip() if time else "",
                "condition": " ".join(dict.fromkeys(condition)) or (named.context if named else ""),
                "deleted": next(deleted, ""),
                "description": "; ".join(f"{key}: {value}" for key, value in shown.items()),
                "file": str(dataset.path or ""),
            }
        )
    return rows


def _says(key: str, wanted: set[str]) -> bool:
    return not wanted.isdisjoint(words(key).split())


def _stated_time(facts: dict[str, str]) -> SampleTime | None:
    """From the one characteristic that is a time, such as 'time (min): 15'."""
    times = {
        time._replace(unit=time.unit or heading_unit(key.removesuffix(SECOND_CHANNEL)))
        for key, value in facts.items()
        if _says(key, _TIME_WORDS) and (time := parse_time(value))
    }
    return times.pop() if len(times) == 1 else None
