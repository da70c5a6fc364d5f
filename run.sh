#!/usr/bin/env bash
# A menu over the `scrimmage` command, which it installs in .venv on first use.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=$root/.venv
services=(orchestrator environment random_agent heuristic_agent dqn_agent a2c_agent)

# The checkout's .env applies wherever this is run from, unless that folder has its own.
[ -e .env ] || [ ! -f "$root/.env" ] || export SCRIMMAGE_ENV_FILE=${SCRIMMAGE_ENV_FILE:-$root/.env}

export SCRIMMAGE_PROGRAM=$root/run.sh  # for the commands that the web page suggests

commands() {
  cat <<MENU
./run.sh build               install Scrimmage in .venv and compile the engine
./run.sh test [ARG]...       run the tests; arguments go to pytest
./run.sh lint                ruff, mypy and the import rules
./run.sh commands            this list
./run.sh services_start      run every service until Ctrl-C
./run.sh SERVICE_start       run one of: ${services[*]}
./run.sh client_start        run the tutorial's DQN campaign
./run.sh prometheus_start    run an installed Prometheus on the services of .env
./run.sh sdk_build           install the examples on Cogment's SDK in .venv-sdk
./run.sh bench [ROW]...      run the benchmarks
./run.sh COMMAND [ARG]...    any scrimmage command, such as: train botbowl-3
PYTHON=python3.13 ./run.sh   with any of these, chooses the Python of .venv
MENU
}

say() { echo "$@" >&2; }
fail() { say "Error: $*"; exit 1; }
pip() { "$venv/bin/python" -m pip --disable-pip-version-check "$@"; }
identity() { "$1" -c 'import sys; print(sys.base_prefix, sys.version_info[:2])' 2>/dev/null; }
wanted() { { echo "$root" "$(identity "$python")"; cat "$root/pyproject.toml" "$root/constraints.txt"; } | cksum; }

# PYTHON, or else the Python that made .venv, or else python3.
python=${PYTHON:-$venv/bin/python}
[ -n "${PYTHON:-}" ] || [ -x "$python" ] || python=python3

check_python() {
  local found
  found=$("$python" -c 'import platform as p; print(p.python_implementation() + " " + p.python_version())') || found=none
  case $found in
    "CPython 3."1[1-4].*) ;;
    *) fail "Scrimmage needs CPython 3.11 to 3.14, and $python is $found. Name another, as in: PYTHON=python3.13 $0 $command" ;;
  esac
  found=$("$python" -c 'import platform as p; print(p.system(), p.machine())')
  case $found in
    "Linux x86_64" | "Linux aarch64" | "Darwin arm64") ;;
    *) fail "Scrimmage needs Linux on x86-64 or ARM64, or macOS on Apple silicon, and $python runs on $found." ;;
  esac
}

offers() { [[ $(pip index versions torch --retries 1 --timeout 20 "${@:2}" 2>/dev/null) == *" $1"* ]]; }

# On Linux, PyPI's PyTorch brings several GB of CUDA libraries. A build that is already installed is kept.
install_torch() {
  local version index=${PYTORCH_INDEX_URL:-https://download.pytorch.org/whl/cpu}
  version=$(sed -n 's/^torch==\([0-9.]*\).*/\1/p' "$root/constraints.txt")
  if [ "$(uname -s)" != Linux ] || [[ $(pip show torch 2>/dev/null) == *"Version: $version"* ]]; then
    return
  elif [[ $(nvidia-smi --list-gpus 2>/dev/null) == GPU* ]]; then
    say "Taking PyTorch's CUDA build, of several GB, for this machine's NVIDIA GPU."
    pip install --no-deps "torch==$version,!=$version+cpu"
  elif offers "$version+cpu"; then
    say "Taking PyTorch's CPU build."
    pip install --no-deps "torch==$version+cpu"
  elif offers "$version+cpu" --index-url "$index"; then
    say "Taking PyTorch's CPU build from $index."
    pip install --no-deps --index-url "$index" "torch==$version+cpu"
  else
    say "Neither pip's index nor $index offers PyTorch's CPU build. Taking the CUDA build, of several GB."
  fi
}

# The argument, if any, is an extra of pyproject.toml.
build() {
  check_python
  say "Installing in $venv. This takes a few minutes, once."
  if [ "$(identity "$python")" = "$(identity "$venv/bin/python")" ]; then
    "$python" -m venv "$venv"
  else
    "$python" -m venv --clear "$venv"
  fi
  # Python then compiles only the modules that are imported, unless it has been told to keep none.
  [ -n "${PYTHONDONTWRITEBYTECODE:-}" ] || export PIP_COMPILE=0
  install_torch >&2
  pip install --constraint "$root/constraints.txt" --editable "$root${1:+[$1]}" >&2
  wanted | tee "$venv/.built${1:+-$1}" > "$venv/.built"
}

ensure_built() {
  [ "$(cat "$venv/.built${1:+-$1}" 2>/dev/null)" = "$(wanted)" ] || build "$@"
  export PATH=$venv/bin:$PATH
}

command=${1:-commands}
[ $# -eq 0 ] || shift
case $command in
  commands | help | -h | --help) commands; exit ;;
  build) build; exec "$venv/bin/scrimmage" compile ;;
  sdk_build) check_python; PYTHON=$python exec "$root/examples/cogment_sdk/build.sh" ;;
  test | lint) ensure_built dev ;;
  bench) ensure_built bench ;;
  *) ensure_built ;;
esac

case $command in
  test) cd "$root" && NUMBA_BOUNDSCHECK=1 scrimmage compile && exec pytest --numprocesses 2 --dist worksteal "$@" ;;
  lint) cd "$root" && ruff check && ruff format --check && mypy && lint-imports ;;
  bench) cd "$root" && exec python -m benchmarks "$@" ;;
  services_start) exec scrimmage services "$@" ;;
  client_start) exec scrimmage train rps-tutorial "$@" ;;
  prometheus_start) exec python -P "$root/monitoring/start_prometheus.py" "$@" ;;
  *_start) exec scrimmage services "${command%_start}" ;;
  *) exec scrimmage "$command" "$@" ;;
esac
