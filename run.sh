#!/usr/bin/env bash
# A menu over the `scrimmage` command, which it installs in .venv on first use.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=$root/.venv
services=(orchestrator environment random_agent heuristic_agent dqn_agent a2c_agent)

# The checkout's .env applies wherever this is run from, unless that folder has its own.
[ -e .env ] || [ ! -f "$root/.env" ] || export SCRIMMAGE_ENV_FILE=${SCRIMMAGE_ENV_FILE:-$root/.env}

commands() {
  cat <<MENU
./run.sh build               install everything in .venv and compile the engine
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
MENU
}

wanted() { { echo "$root"; cat "$root/pyproject.toml" "$root/constraints.txt"; } | cksum; }

build() {
  if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "Error: Scrimmage needs python3 to be Python 3.11 or later." >&2
    exit 1
  fi
  echo "Installing in $venv. This takes a few minutes, once." >&2
  python3 -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet --constraint "$root/constraints.txt" --editable "${root}[dev]" >&2
  "$venv/bin/scrimmage" compile
  wanted > "$venv/.built"
}

ensure_built() {
  [ "$(cat "$venv/.built" 2>/dev/null)" = "$(wanted)" ] || build
  export PATH=$venv/bin:$PATH
}

command=${1:-commands}
[ $# -eq 0 ] || shift
case $command in
  commands | help | -h | --help) commands; exit ;;
  build) build; exit ;;
  sdk_build) exec "$root/examples/cogment_sdk/build.sh" ;;
esac

ensure_built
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
