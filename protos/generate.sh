#!/usr/bin/env bash
# Regenerate the Python modules of every .proto here, under the given folder (by default the checkout).
set -euo pipefail
cd "$(dirname "$0")/.."
out=${1:-.}
package=scrimmage/protocol/pb
protoc() { python -m grpc_tools.protoc "-I$package=protos" "$@"; }
protoc --python_out="$out" --mypy_out="quiet:$out" protos/*.proto
protoc --grpc_python_out="$out" --mypy_grpc_out="quiet:$out" protos/cogment.proto protos/campaign.proto protos/trunk.proto
