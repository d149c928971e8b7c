"""Rules of the layout that the import contract cannot state."""

import ast

import pytest
from helpers import ROOT

SOURCES = [*(ROOT / "gin_env").rglob("*.py"), *(ROOT / "agents").rglob("*.py")]
OF_LIBRARIES = {"_replace", "_asdict", "_fields", "_Options", "_devices", "_timeout", "_exit", "_CacheLocator"}
OF_LIBRARIES |= {"_is_amx_tile_supported", "_is_avx512_bf16_supported"}


def reaches_in(tree):
    """Private names that the file uses of other objects, but neither defines nor sets on its own."""
    attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    on_self = [node for node in attributes if ast.unparse(node.value) in ("self", "cls", "super()")]
    own = {node.attr for node in on_self} | {getattr(node, "name", "") for node in ast.walk(tree)}
    used = {node.attr for node in attributes} - own - OF_LIBRARIES
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module.startswith("gin_"))
    used |= {each.name for node in imports for each in node.names}
    return {name for name in used if name.startswith("_") and not name.endswith("__")}


def test_no_module_reaches_into_anothers_private_names():
    assert reaches_in(ast.parse("game._table")) == {"_table"}
    assert not {path.name: found for path in SOURCES if (found := reaches_in(ast.parse(path.read_text())))}


@pytest.mark.parametrize("algo", ["ppo", "dqn", "distill"])
def test_no_branch_asks_which_algorithm_it_is(algo):
    asking = [path.name for path in SOURCES if f'= "{algo}"' in path.read_text().replace(f'str = "{algo}"', "")]
    assert asking == (["scoring.py"] if algo == "dqn" else [])  # files of version 2 say what they hold in no other way
