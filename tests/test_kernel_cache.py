import shutil

from helpers import ROOT, python, with_variables

PROBE = "import gin_env; print(gin_env.arrange('KS').deadwood, gin_env.__file__)"


def test_editing_a_kernels_callee_is_never_hidden_by_the_cache(tmp_path):
    shutil.copytree(ROOT / "gin_env", tmp_path / "gin_env", ignore=shutil.ignore_patterns("__pycache__"))
    options = {"cwd": tmp_path, "env": with_variables(NUMBA_CACHE_DIR=tmp_path / "cache", PYTHONDONTWRITEBYTECODE=1)}
    cold, warm = python(PROBE, **options), python(PROBE, **options)
    assert cold.stdout == warm.stdout == f"10 {tmp_path}/gin_env/__init__.py\n"
    assert "Compiling" in cold.stderr and not warm.stderr
    bits = tmp_path / "gin_env" / "engine" / "bits.py"
    bits.write_text(bits.read_text().replace("+ 1, 10)", "+ 1, 13)"))
    assert python(PROBE, **options).stdout.startswith("13 ")


def test_it_runs_with_nowhere_to_write(tmp_path):
    # Nothing can be made under a file, even by root.
    (blocked := tmp_path / "file").touch()
    variables = with_variables(HOME=blocked, XDG_CACHE_HOME=blocked, NUMBA_CACHE_DIR=blocked)
    code = f"import tempfile; tempfile.tempdir = {str(blocked)!r}; {PROBE}"
    assert python(code, env=variables).stdout.startswith("10 ")
