"""run.sh with the real pip, on a stand-in project and stand-in indexes on loopback."""

import functools
import http.server
import os
import shutil
import subprocess
import sys
import threading
import tomllib
import zipfile

import pytest
from packaging.specifiers import SpecifierSet
from support import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has two builds of PyTorch")

BACKEND = """
import shutil

def build_editable(folder, *args, **kwargs):
    shutil.copy("scrimmage-1-py3-none-any.whl", folder)
    return "scrimmage-1-py3-none-any.whl"
"""


def wheel(folder, name, version, metadata="", command=None):
    info = f"{name}-{version}.dist-info"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
        if command:
            archive.writestr(f"{info}/entry_points.txt", f"[console_scripts]\n{command} = builtins:print\n")


class Checkout:
    def __init__(self, folder, url):
        self.folder, self.root = folder, folder / "a checkout"
        needs = "Requires-Dist: torch\nProvides-Extra: dev\nRequires-Dist: pytest; extra == 'dev'\n"
        wheel(self.root, "scrimmage", "1", needs, command="scrimmage")
        shutil.copy(ROOT / "run.sh", self.root)
        (self.root / "constraints.txt").write_text("torch==2.0.1\n")
        (self.root / "backend.py").write_text(BACKEND)
        (self.root / "pyproject.toml").write_text(
            '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        )
        wheel(folder / "configured/torch", "torch", "2.0.1", "Requires-Dist: cuda\n")
        wheel(folder / "configured/cuda", "cuda", "1")
        wheel(folder / "configured/pytest", "pytest", "1", command="pytest")
        self.program("nvidia-smi", "echo No devices were found; exit 6")
        self.env = {
            "PATH": f"{folder}{os.pathsep}{os.defpath}",
            "PYTHON": sys.executable,
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_CACHE_DIR": "1",
            "PIP_INDEX_URL": f"{url}/configured",
            "PYTORCH_INDEX_URL": f"{url}/pytorch",
        }

    def program(self, name, script):
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)

    def run(self, command, status=0):
        done = subprocess.run([self.root / "run.sh", command], env=self.env, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        assert not done.stdout.strip(), "standard output is the command's alone"
        return done.stderr

    def installed(self):
        names = {info.stem for info in self.root.glob(".venv/lib/*/site-packages/*.dist-info")}
        return {name for name in names if not name.startswith(("pip-", "setuptools-", "scrimmage-"))}


@pytest.fixture
def checkout(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield Checkout(tmp_path, f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def test_without_a_gpu_pytorch_s_index_gives_the_cpu_build_and_only_test_adds_the_tools(checkout):
    wheel(checkout.folder / "pytorch/torch", "torch", "2.0.1+cpu")
    assert "Downloading" in checkout.run("train")
    assert checkout.installed() == {"torch-2.0.1+cpu"}

    del checkout.env["PYTHON"]  # .venv remembers it
    checkout.program("python3", "exit 1")
    assert checkout.run("train") == ""
    checkout.run("test")
    assert checkout.installed() == {"torch-2.0.1+cpu", "pytest-1"}
    assert checkout.run("test") == checkout.run("train") == ""


def test_the_configured_index_comes_before_pytorch_s(checkout):
    wheel(checkout.folder / "configured/torch", "torch", "2.0.1+cpu")
    wheel(checkout.folder / "pytorch/torch", "torch", "2.0.1+cpu", "Requires-Dist: cuda\n")
    checkout.run("build")
    assert checkout.installed() == {"torch-2.0.1+cpu"}


@pytest.mark.slow
def test_an_nvidia_gpu_gets_the_cuda_build(checkout):
    wheel(checkout.folder / "configured/torch", "torch", "2.0.1+cpu")
    checkout.program("nvidia-smi", "echo 'GPU 0: NVIDIA H200 (UUID: GPU-0)'")
    checkout.run("build")
    assert checkout.installed() == {"torch-2.0.1", "cuda-1"}


@pytest.mark.slow
def test_with_no_cpu_build_in_reach_the_large_download_is_announced(checkout):
    assert "Taking the CUDA build, of several GB" in checkout.run("build")
    assert checkout.installed() == {"torch-2.0.1", "cuda-1"}


@pytest.mark.parametrize("version", ["3.9.18", "3.10.13", "3.11.0", "3.14.2", "3.15.0"])
def test_a_python_or_platform_that_the_package_does_not_admit_is_refused_at_once(checkout, version):
    checkout.program("other", f'case "$2" in *machine*) echo Darwin x86_64;; *) echo CPython {version};; esac')
    checkout.env["PYTHON"] = "other"
    admitted = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])
    (message,) = checkout.run("train", status=1).splitlines()
    assert (
        "runs on Darwin x86_64" if version in admitted else f"3.11 to 3.14, and other is CPython {version}"
    ) in message
    assert not (checkout.root / ".venv").exists()
