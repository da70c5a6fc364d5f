"""A policy as an ONNX file, which plays without Scrimmage."""

import importlib.metadata
import json
import os
import pkgutil
from pathlib import Path
from typing import Any, NamedTuple

from onnx import ValueInfoProto, helper

from scrimmage.errors import InputError
from scrimmage.games.registry import kind_of
from scrimmage.learning.graphs import Graph, GraphInputs

from ..runs.files import store_output
from ..trials.evaluation import rule_values, tempered
from ..trials.players import Player


class Exported(NamedTuple):
    path: Path
    inputs: dict[str, str]  # by name: the type and the shape
    outputs: dict[str, str]

    def summary(self) -> dict[str, Any]:
        """For JSON."""
        return {"file": str(self.path.absolute()), "inputs": self.inputs, "outputs": self.outputs}

    def text(self) -> str:
        ends = {"Inputs": self.inputs, "Outputs": self.outputs}
        lines = [f"{end}: {', '.join(f'{name} ({form})' for name, form in own.items())}" for end, own in ends.items()]
        return "\n".join([f"{self.path}: {self.path.stat().st_size / 1000:,.0f} kB", *lines])


def _form(value: ValueInfoProto) -> str:
    tensor = value.type.tensor_type
    shape = ["batch", *(str(axis.dim_value) for axis in tensor.shape.dim[1:])]
    return f"{helper.tensor_dtype_to_np_dtype(tensor.elem_type)} [{', '.join(shape)}]"


def export(
    player: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    agent: int | None = None,
    temperature: float | None = None,
) -> Exported:
    """Of a run folder or a checkpoint file. This imports its learner's framework."""
    if out and Path(out).suffix.lower() != ".onnx":
        raise InputError(f"--out {out}: the name must end in .onnx")
    named = Player.parse(os.fspath(player))
    if named.simulations:
        raise InputError(f"{player} cannot be exported: a graph holds a network, and no search")
    if not (saved := (named if temperature is None or not named.saved else tempered(named, temperature)).saved):
        raise InputError(f"{player} is not a run folder or a checkpoint file, so it cannot be exported")
    campaign = saved.campaign

    def network(graph: Graph, seen: GraphInputs) -> dict[str, str]:
        add_network = pkgutil.resolve_name(f"scrimmage.{campaign.learner.service}.export:add_network")
        return dict(add_network(campaign, saved.tensors, graph, seen))

    model = (kind_of(campaign).export(campaign, network, agent)).model(
        {
            "rules": json.dumps(rule_values(campaign)),
            "digest": saved.digest(),
            "temperature": f"{campaign.learner.temperature:g}",
            "version": importlib.metadata.version("scrimmage"),
        }
    )
    name = Path(named.name).name.removesuffix(".safetensors")
    path = store_output(Path(out) if out else None, Path(f"{name}.onnx"), model.SerializeToString())
    return Exported(path, *({one.name: _form(one) for one in end} for end in (model.graph.input, model.graph.output)))
