import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from support import ROOT


def test_the_generated_modules_match_the_protos(tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run([ROOT / "protos" / "generate.sh", tmp_path], check=True, env=os.environ | {"PATH": path})
    generated = {file.relative_to(tmp_path): file.read_bytes() for file in tmp_path.rglob("*.py*")}
    assert generated == {
        file.relative_to(ROOT): file.read_bytes() for file in ROOT.glob("scrimmage/protocol/pb/*_pb2*")
    }


def test_the_lower_bounds_are_versions_that_the_generated_modules_accept():
    generated = "".join(file.read_text() for file in ROOT.glob("scrimmage/protocol/pb/*_pb2*.py"))
    (grpcio,) = set(re.findall(r"GRPC_GENERATED_VERSION = '(.+)'", generated))
    (protobuf,) = set(re.findall(r"Protobuf Python Version: (.+)", generated))
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {f"grpcio>={grpcio}", f"protobuf>={protobuf}"} <= set(dependencies)


def test_every_package_is_in_the_wheel_under_scrimmage():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    folders = {
        init.parent.relative_to(ROOT)
        for top in settings["package-dir"].values()
        for init in (ROOT / top).rglob("__init__.py")
    }
    names = {
        "scrimmage." + ".".join(folder.parts) if folder.parts[0] != "scrimmage" else ".".join(folder.parts)
        for folder in folders
    }
    assert names == set(settings["packages"])


def test_every_file_of_the_web_page_is_in_the_wheel():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    web = ROOT / "client/web"
    shipped = {file for pattern in settings["package-data"]["scrimmage.client.web"] for file in web.glob(pattern)}
    assert web / "static/index.html" in shipped
    assert shipped == {file for file in web.rglob("*") if file.is_file() and file.suffix not in (".py", ".pyc")}


def test_help_loads_no_heavy_library():
    code = "import sys, scrimmage.client.cli.main; print({'numpy', 'grpc', 'pydantic'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "set()\n"


def test_the_client_loads_no_framework():
    code = "import sys, scrimmage.client.training.runner; print({'torch', 'tensorflow', 'numba'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "set()\n"
