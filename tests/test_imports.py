"""Imports point one way: between the package's parts, and between any two of its modules."""

import ast
import graphlib
import re
import sys
from configparser import ConfigParser
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
# Each part may import those on earlier lines.
LEVELS = [
    ["errors"],
    ["checks", "io"],
    ["presets", "collection"],
    ["layers"],
    ["models"],
    ["runtime"],
    ["inference", "exporting"],
    ["training"],
    ["analysis"],
    ["__init__"],
    ["cli"],
    ["__main__"],
]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "perfeat_tf").rglob("*.py")
}


def imported_by(module):
    """Every module named anywhere in the file, inside functions too."""
    names = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            inner = [f"{node.module}.{alias.name}" for alias in node.names]
            names |= {name if name in MODULES else node.module for name in inner}
    return names


def part_of(module):
    return [*module.split("."), "__init__"][1]


def test_parts_import_only_lower_parts():
    level = {part: n for n, parts in enumerate(LEVELS) for part in parts}
    upwards = [
        (module, other)
        for module in MODULES
        for other in imported_by(module) & MODULES.keys()
        if part_of(other) != part_of(module) and level[part_of(other)] >= level[part_of(module)]
    ]
    assert upwards == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: imported_by(module) & MODULES.keys() for module in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_every_installed_library_that_is_imported_is_declared():
    config = ConfigParser()
    config.read(ROOT / "setup.cfg")
    lines = [config["options"]["install_requires"], *config["options.extras_require"].values()]
    declared = set(re.findall(r"^[\w-]+", "\n".join(lines), re.MULTILINE))
    libraries = {name.split(".")[0] for module in MODULES for name in imported_by(module)}
    assert not libraries & {"experiments", "export", "tests"}
    providers = packages_distributions()
    for library in (libraries & providers.keys()) - {"perfeat_tf", *sys.stdlib_module_names}:
        assert declared & {x.lower().replace("_", "-") for x in providers[library]}, library
