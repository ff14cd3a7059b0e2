"""Expression data as strict JSON, and as one compressed file, and back."""

import io
import json
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np

from grnfit.expression import Condition, Expression, Scale
from grnfit.expression.measurements import Forced
from grnfit.numerics import Floats
from grnfit.writing.encoding import Json, floats, plain_floats

_HEADER = "header.json"


def expression_json(data: Expression, encode: Callable[[Floats], Any] = plain_floats) -> Json:
    """`encode` gives what stands for a condition's values. Batches must have been taken out."""
    conditions = [
        {
            "name": series.name,
            "deleted": list(series.deleted),
            "stimulus": series.stimulus and plain_floats(series.stimulus),
            "baseline": series.baseline,
            "times": plain_floats(series.times),
            "values": encode(series.values),
        }
        | _design(series)
        for series in data.conditions
    ]
    corrections = {"spent_freedom": data.spent_freedom, "imbalance": data.imbalance != 1 and data.imbalance}
    return {
        "scale": data.scale,
        "time_unit": data.time_unit,
        "gene": list(data.genes),
        "conditions": conditions,
    } | {key: part for key, part in corrections.items() if part}


def _design(series: Condition) -> Json:
    """Only what the condition has."""
    parts = {
        "forced": [{"gene": one.gene, "how": one.how, "fold": one.fold} for one in series.forced],
        "treatment": series.treatment,
        "control": series.control,
        "corrected_by": series.corrected_by,
        "samples": list(series.samples),
        "sample_names": list(series.sample_names),
        "baseline_stated": series.baseline_stated,
        "batch_errors": series.batch_errors is not None and plain_floats(series.batch_errors),
    }
    return {key: part for key, part in parts.items() if part}


def expression_from(saved: Json, decode: Callable[[Any], Floats] = floats) -> Expression:
    """The inverse of `expression_json`."""
    conditions = tuple(
        Condition(
            name=series["name"],
            times=floats(series["times"]),
            values=decode(series["values"]).reshape(len(saved["gene"]), len(series["times"])),
            deleted=tuple(series["deleted"]),
            stimulus=series["stimulus"] and (float(series["stimulus"][0]), float(series["stimulus"][1])),
            baseline=series["baseline"],
            forced=tuple(Forced(one["gene"], one["how"], one["fold"]) for one in series.get("forced", ())),
            treatment=series.get("treatment", ""),
            control=series.get("control", ""),
            corrected_by=series.get("corrected_by", ""),
            samples=tuple(series.get("samples", ())),
            sample_names=tuple(series.get("sample_names", ())),
            baseline_stated=series.get("baseline_stated", False),
            batch_errors=floats(series["batch_errors"]) if "batch_errors" in series else None,
        )
        for series in saved["conditions"]
    )
    return Expression(
        tuple(saved["gene"]),
        conditions,
        scale=Scale.named(saved["scale"]),
        time_unit=saved["time_unit"],
        spent_freedom=int(saved.get("spent_freedom", 0)),
        imbalance=float(saved.get("imbalance", 1.0)),
    )


def zipped(data: Expression, header: Json) -> bytes:
    """A ZIP archive: the `header` with the design as JSON, and each condition's values in NumPy's format."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def stored(values: Floats) -> str:
            with archive.open(name := f"values-{len(archive.namelist())}.npy", "w") as file:
                np.save(file, values)
            return name

        text = json.dumps(header | {"expression": expression_json(data, stored)})
        with archive.open(_HEADER, "w") as file:  # unlike `writestr`, this records no date
            file.write(text.encode())
    return content.getvalue()


def unzipped(content: bytes) -> tuple[Expression, Json]:
    """The inverse of `zipped`."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        header = json.loads(archive.read(_HEADER))
        data = expression_from(header.pop("expression"), lambda name: np.load(io.BytesIO(archive.read(name))))
    return data, header
