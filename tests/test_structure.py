"""What the architecture page promises, beyond the layers that import-linter checks."""

import ast
import importlib
import pkgutil
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grnfit
from grnfit.options import Variant

SOURCE = Path(grnfit.__file__).parent
FAMILIES = {"scale", "kinetics", "objective", "method", "loss", "deletion", "kind", "gate"}
FROZEN = SOURCE / "dynamics" / "saved" / "format_1.py"  # it reads the text of an old file, and no objects


def trees():
    return {path: ast.parse(path.read_text(encoding="utf-8")) for path in SOURCE.rglob("*.py")}


def texts(node):
    parts = node.elts if isinstance(node, ast.Tuple | ast.List | ast.Set) else [node]
    return {part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)}


def test_no_variants_name_is_compared_outside_its_module():
    for module in pkgutil.walk_packages(grnfit.__path__, "grnfit."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    names = {str(member) for family in Variant.__subclasses__() for member in family.all()}
    assert {"sigmoid", "counts", "hierarchical", "grnmap", "weight"} <= names
    found = [
        f"{path.relative_to(SOURCE)}:{node.lineno}: {ast.unparse(node)}"
        for path, tree in trees().items()
        if path != FROZEN
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare)
        and any(texts(side) & (names | {"log2"}) for side in (node.left, *node.comparators))
        and any(word in ast.unparse(node).lower() for word in FAMILIES)
    ]
    assert not found, "\n".join(found)


def test_nothing_imports_round_the_layers():
    assert not [path for path, tree in trees().items() if "import_module" in ast.unparse(tree)]


def test_help_loads_no_numerical_library():
    code = "import sys, typer, grnfit.cli; typer.main.get_command(grnfit.cli.app); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"numpy", "pandas", "numba", "scipy", "matplotlib"}.isdisjoint(loaded.split())


def test_no_files_import_each_other_in_a_circle():
    names = {
        ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts): tree
        for path, tree in trees().items()
    }
    imports = {
        name: {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)} & names.keys()
        for name, tree in names.items()
    }
    assert "grnfit.errors" in imports["grnfit.options"]
    TopologicalSorter(imports).prepare()


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name for tree in trees().values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef)
    )
    assert not [name for name, count in names.items() if count > 1]


def test_the_manual_names_only_files_and_functions_that_exist():
    docs = Path(__file__).parents[1] / "docs"
    files = re.findall(r"`([\w/]+\.py)`", (docs / "architecture.md").read_text(encoding="utf-8"))
    assert len(files) > 20
    assert not [file for file in files if not any(SOURCE.rglob(file)) and not (docs.parent / file).exists()]
    rows = re.findall(
        r"^\| `(grnfit\.[\w.]+)` \|(.*)", (docs / "prep.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    assert rows
    for module, functions in rows:
        assert set(re.findall(r"`(\w+)`", functions)) <= set(dir(importlib.import_module(module)))
