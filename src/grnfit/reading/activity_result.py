"""What a result of `activity` hands to a fit: its core network, and the data and names that it keeps."""

import json
import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

from grnfit.errors import InputError
from grnfit.expression import Expression
from grnfit.reading.naming import Aliases, AliasTarget
from grnfit.reading.tables import Source, read_bytes
from grnfit.writing.expression import unzipped, zipped
from grnfit.writing.formats import DATA, RECORD

_VERSION = 1
_MOST_SAMPLES = 1_000
_CORE = "core.csv"
_BY_HAND = f"give `grnfit fit` its {_CORE} as --network, with --expression"


@runtime_checkable
class ActivityResult(Protocol):
    """The parts of a result of `activity` that a fit reads."""

    @property
    def tables(self) -> Mapping[str, Any]: ...
    @property
    def facts(self) -> Mapping[str, Any]: ...
    @property
    def data(self) -> bytes: ...


class CoreInput(NamedTuple):
    """The core network of a result of `activity`, with the data and the aliases that it was found with."""

    network: Source
    expression: Expression
    aliases: Aliases
    content: bytes  # of the file that holds the last two
    checksums: tuple[tuple[str, str], ...]  # of the files that `activity` read


def why_no_fit(data: Expression, from_statistics: bool) -> str:
    """Why a result of `activity` does not keep these data, and what to do. It is empty if it does."""
    if from_statistics:
        return "It came from --statistics, and a fit needs the samples. Run `grnfit activity` with those."
    if not any(series.is_course or series.deleted for series in data.conditions):
        return (
            "Its data have no time course and no deletion, so they hold no dynamics to fit. If the samples "
            "have times or deleted genes, state them in --samples, and run `grnfit activity` again."
        )
    if sum(series.times.size for series in data.conditions) > _MOST_SAMPLES:
        return f"It does not keep data of over {_MOST_SAMPLES:,} samples, so {_BY_HAND}."
    return ""


def kept_data(data: Expression, aliases: Aliases) -> bytes:
    names = {
        "table": Path(aliases.name).name,
        "meanings": aliases.by_key,
        "of_genes": aliases.names,
        "standard": aliases.standard,
    }
    return zipped(data, {"format_version": _VERSION, "names": names})


def core_input(source: object) -> CoreInput | None:
    """From a result of `activity`, or its folder. It is None for anything else."""
    if isinstance(source, ActivityResult):
        name, facts, content = "this result of `activity`", source.facts, source.data
        core = source.tables["core"]
        edges = len(core)
    elif isinstance(source, str | PathLike) and (folder := Path(source).expanduser()).is_dir():
        name, facts, core = str(folder), _facts(folder), folder / _CORE
        content = read_bytes(folder / DATA) if (folder / DATA).exists() else b""
        edges = len(read_bytes(core).strip().splitlines()) - 1
    else:
        return None
    reason = facts.get(
        "why_no_fit",
        f"An older grnfit wrote it, and kept no data. Run `grnfit activity` again, or {_BY_HAND}.",
    )
    if not reason and edges < 1:
        reason = (
            f"Its core network is empty, as it is when no regulator responds. To model regulators of your "
            f"own choice, list their edges in {_CORE}."
        )
    if not reason and not content:
        reason = f"Its {DATA} is missing. Run `grnfit activity` again, or {_BY_HAND}."
    if reason:
        raise InputError(f"Cannot fit {name}. {reason}")
    checksums = re.findall(r"(?:^|; )(.+?) \(SHA-256 (\w+)\)", facts.get("inputs", ""))
    return CoreInput(core, *_opened(content, name), content, tuple(checksums))


def _facts(folder: Path) -> Mapping[str, Any]:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        return {"activity": dict(record["facts"])}[record["kind"]]
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(
            f"{folder} is a folder, but not one that `grnfit activity` wrote. Name such a folder, a GRNmap "
            "workbook, or a network with its expression data."
        ) from None


def _opened(content: bytes, name: str) -> tuple[Expression, Aliases]:
    try:
        data, header = unzipped(content)
        if header["format_version"] <= _VERSION:
            names = header["names"]
            meanings = tuple(
                {key: AliasTarget(tuple(genes), is_probe) for key, (genes, is_probe) in known.items()}
                for known in names["meanings"]
            )
            return data, Aliases(names["table"], meanings, names["of_genes"], names["standard"])
    except Exception as error:  # damage can make the reader fail in any way
        raise InputError(f"{DATA} of {name} is damaged. Run `grnfit activity` again.") from error
    raise InputError(f"{DATA} of {name} was written by a newer grnfit. Upgrade grnfit to fit it.")
