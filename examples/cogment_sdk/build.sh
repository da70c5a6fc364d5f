#!/usr/bin/env bash
# Make .venv-sdk at the repository's root: Cogment's SDK, and the modules generated from cogment.yaml.
set -euo pipefail

here=$(cd "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$here/../.." && pwd)
python=$root/.venv-sdk/bin/python

[[ -x $python ]] || "${PYTHON:-python3}" -m venv "$root/.venv-sdk"
install=("$python" -m pip install --quiet --disable-pip-version-check --no-warn-conflicts)
if [[ -f $root/constraints.txt ]]; then
  install+=(--constraint "$root/constraints.txt")
fi
"${install[@]}" --requirement "$here/requirements.txt"
# The SDK declares Python < 3.11, grpcio < 1.49 and protobuf < 4, but works on current ones.
"${install[@]}" --no-deps --ignore-requires-python cogment==2.10.1

# The generator wants the .proto files beside the spec. Its output goes where any script in the venv can import it.
spec=$(mktemp -d)
trap 'rm -rf "$spec"' EXIT
cp "$here/cogment.yaml" "$root/protos/rps.proto" "$root/protos/bloodbowl.proto" "$spec"
packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
"$python" -m cogment.generate --spec "$spec/cogment.yaml" --output "$packages/cog_settings.py"
echo "Ready. Try: .venv-sdk/bin/python examples/cogment_sdk/rps_actor.py"
