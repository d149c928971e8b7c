import ast
import shutil

import pytest
from helpers import ROOT, posix_only, python, with_variables

from gin_env.compiler.cache import _code_of, source_digest

PROBE = "import gin_env; print(gin_env.arrange('KS').deadwood, gin_env.__file__)"


def test_editing_a_callees_code_compiles_again_and_editing_its_comments_does_not(tmp_path):
    shutil.copytree(ROOT / "gin_env", tmp_path / "gin_env", ignore=shutil.ignore_patterns("__pycache__"))
    options = {"cwd": tmp_path, "env": with_variables(NUMBA_CACHE_DIR=tmp_path / "cache", PYTHONDONTWRITEBYTECODE=1)}
    cold, warm = python(PROBE, **options), python(PROBE, **options)
    assert cold.stdout == warm.stdout == f"10 {tmp_path / 'gin_env' / '__init__.py'}\n"
    assert "Compiling" in cold.stderr and not warm.stderr
    bits = tmp_path / "gin_env" / "engine" / "bits.py"
    for path in (bits, bits.with_name("melds.py")):
        path.write_text("# A new first line.\n\n" + path.read_text("utf-8").replace('"""', '"""Reworded. ', 1), "utf-8")
    assert not python(PROBE, **options).stderr
    bits.write_text(bits.read_text("utf-8").replace("+ 1, 10)", "+ 1, 13)"), "utf-8")
    assert python(PROBE, **options).stdout.startswith("13 ")


def test_it_runs_with_nowhere_to_write(tmp_path):
    # Nothing can be made under a file, even by root.
    (blocked := tmp_path / "file").touch()
    variables = with_variables(HOME=blocked, XDG_CACHE_HOME=blocked, NUMBA_CACHE_DIR=blocked)
    code = f"import tempfile; tempfile.tempdir = {str(blocked)!r}; {PROBE}"
    assert python(code, env=variables).stdout.startswith("10 ")


def test_the_digest_keeps_every_statement_of_the_source(tmp_path):
    def statements(text):
        kept = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Assign | ast.Return | ast.Call))
        return ["".join(ast.unparse(node).replace("\\n", "").split()) for node in kept]

    for path in [*(ROOT / "gin_env" / "observations").glob("*.py"), ROOT / "tools" / "build_wasm.py"]:
        assert statements(_code_of(path)) == statements(path.read_text("utf-8")), path
    for name, text in {"a": 'x = "# one"', "b": 'x = "# two"', "c": 'x = "# two"  # why'}.items():
        (tmp_path / name).write_text(text)
    assert source_digest(tmp_path / "a") != source_digest(tmp_path / "b") == source_digest(tmp_path / "c")


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:900] + bytes(99) + data[999:]])
def test_a_damaged_cache_is_compiled_again_and_mended(damage, tmp_path):
    variables = with_variables(NUMBA_CACHE_DIR=tmp_path)
    probe = "import gin_env; print(gin_env.deadwood('AS 2S 3S KH'))"
    python(probe, env=variables)
    for path in tmp_path.rglob("*.zlib"):
        path.write_bytes(damage(path.read_bytes()))
    again, mended = python(probe, env=variables), python(probe, env=variables)
    assert again.stdout == mended.stdout == "10\n" and "Compiling" in again.stderr and not mended.stderr


@posix_only
def test_it_runs_when_the_cache_is_full(tmp_path):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    assert python(f"{no_room}; {PROBE}", env=with_variables(NUMBA_CACHE_DIR=tmp_path)).stdout.startswith("10 ")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
