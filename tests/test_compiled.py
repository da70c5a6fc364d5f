"""The cache of compiled code, and the bounds checks under which the tests run."""

import subprocess
import sys

import numpy as np
import pytest
from support import isolated, scrimmage

from scrimmage.compiled.jit import kernel

MODULES = {
    "table": "import numpy as np\nBONUS = np.array([100])",
    "inner": "from table import BONUS\n@rule\ndef inner(n: int, by: int = 1):\n    return BONUS[0] + n + by",
    "middle": "import inner\n@rule\ndef middle(n: int):\n    return inner.inner(n)",
    "outer": "from middle import middle\n@kernel\ndef outer(n):\n    return middle(n)",
}
REPORT = "from outer import outer; print(outer(10), 'loaded' if outer.stats.cache_hits else 'compiled')"


class Project:
    """A kernel that reaches a constant through three imports."""

    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        for name, source in MODULES.items():
            (folder / f"{name}.py").write_text(f"from scrimmage.compiled.jit import kernel, rule\n{source}\n")

    def edit(self, name, old, new):
        path = self.folder / f"{name}.py"
        path.write_text(path.read_text().replace(old, new))

    def run(self, **env):
        env = isolated({"NUMBA_CACHE_DIR": str(self.cache)} | env)
        return subprocess.check_output(
            [sys.executable, "-B", "-c", REPORT], cwd=self.folder, env=env, text=True
        ).strip()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def unwritable(tmp_path):
    """Even for root."""
    (tmp_path / "file").touch()
    home = str(tmp_path / "file" / "home")
    return {"HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}


def test_a_kernel_is_compiled_again_when_anything_that_it_reaches_changes_and_only_then(project):
    assert project.run() == "111 compiled"
    project.edit("inner", "@rule", "UNUSED = 1  # and a comment\n@rule")
    assert project.run() == "111 loaded"
    project.edit("table", "100", "200")
    assert project.run() == "211 compiled"
    project.edit("inner", "= 1)", "= 2)")
    assert project.run() == "212 compiled"
    project.edit("inner", "+ by", "- by")
    assert project.run() == "208 compiled"


def test_a_damaged_entry_is_replaced(project):
    project.run()
    (entry,) = (path for path in project.cache.rglob("*") if path.is_file())
    entry.write_bytes(entry.read_bytes()[:1000])
    assert [project.run(), project.run()] == ["111 compiled", "111 loaded"]


def test_a_home_that_cannot_be_written_costs_only_time(project, unwritable):
    assert project.run(**unwritable) == "111 compiled"


def test_compile_names_a_cache_that_cannot_be_written(unwritable, tmp_path):
    assert "set NUMBA_CACHE_DIR" in scrimmage("compile", cwd=tmp_path, env=unwritable, status=2)[1]


def test_checked_code_has_a_cache_of_its_own(project):
    assert [project.run(NUMBA_BOUNDSCHECK=checks) for checks in "01"] == ["111 compiled"] * 2
    assert len(list((project.cache / "scrimmage").iterdir())) == 2


def test_the_tests_run_with_bounds_checks():
    @kernel
    def beyond(values):
        return values[len(values)]

    with pytest.raises(IndexError):
        beyond(np.zeros(3))
