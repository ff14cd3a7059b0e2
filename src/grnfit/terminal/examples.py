"""The examples that come with the package."""

import shutil
import sys
from pathlib import Path

from grnfit.errors import InputError
from grnfit.writing.folders import new_folder

_FOLDER = Path(__file__).parents[1] / "examples"


def example_names() -> list[str]:
    return sorted(folder.name for folder in _FOLDER.iterdir() if folder.is_dir())


def example_files(name: str, needing: str = "network") -> dict[str, Path]:
    """The example's tables, by the option that takes each. A command names the one it is `needing`."""
    suitable = [other for other in example_names() if (_FOLDER / other / f"{needing}.csv").exists()]
    if name not in suitable:
        known = name in example_names()
        problem = (
            f"The example {name} is for another command" if known else f"There is no example named {name}"
        )
        raise InputError(f"{problem}. Choose from: {', '.join(suitable)}.")
    return {path.stem: path for path in sorted((_FOLDER / name).glob("*.csv"))}


def example_credit(name: str) -> str:
    return (_FOLDER / name / "README.txt").read_text(encoding="utf-8")


def credited_example(name: str, needing: str = "expression") -> dict[str, Path]:
    """`example_files` for a command, which says where the data come from."""
    files = example_files(name, needing)
    print(example_credit(name), end="", file=sys.stderr)
    return files


def copy_example(name: str, folder: Path, overwrite: bool = False) -> None:
    files = {path.name: path for path in [*example_files(name).values(), _FOLDER / name / "README.txt"]}
    with new_folder(folder, "example", overwrite, files) as staging:
        for path in files.values():
            shutil.copyfile(path, staging / path.name)
