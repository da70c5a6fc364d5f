"""Where the services are and how they are secured: the process's variables, over those of `.env`."""

import difflib
import io
import ipaddress
import os
import re
import socket
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NamedTuple

import dotenv.parser
import loky
import pydantic

from scrimmage.errors import InputError

from .validation import Settings, nearest, read_text, validate

LOOPBACK = "127.0.0.1"
METRICS_OFFSET = 100
ENV_FILE_VARIABLE = "SCRIMMAGE_ENV_FILE"
_SHORTENED_KEY = re.compile(r"(dqn|a2c|random|heuristic|environment)(_actor|_learner|_service)?(_metrics)?_(host|port)")


class Service(StrEnum):
    ORCHESTRATOR = "orchestrator"
    ENVIRONMENT = "environment"
    RANDOM_AGENT = "random_agent"
    DQN_AGENT = "dqn_agent"
    HEURISTIC_AGENT = "heuristic_agent"
    A2C_AGENT = "a2c_agent"


def services_named(names: Sequence[str]) -> list[Service]:
    """All of them, if there are no names."""
    names = [name.rstrip("/") for name in names]  # as the shell completes a folder
    for name in names:
        if name not in list(Service):
            near = nearest(name, Service)
            hint = f"the nearest is {str(near)!r}" if near else f"the services are {', '.join(Service)}"
            raise InputError(f"unknown service {name!r}; {hint}")
    return list(dict.fromkeys(map(Service, names))) or list(Service)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def resolve(host: str) -> list[str]:
    """This machine's IP addresses for a name, IPv4 first; none if it is unknown."""
    try:
        return sorted((str(entry[4][0]) for entry in socket.getaddrinfo(host, None)), key=lambda ip: ":" in ip)
    except socket.gaierror:
        return []


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @classmethod
    def parse(cls, text: str, default_port: int | None = None) -> "Address":
        """`host`, `host:port`, or the same with an IPv6 address in brackets."""
        match = re.fullmatch(r"(?:([\w.-]+)|\[([0-9A-Fa-f:.]+)\])(?::(\d{1,5}))?", text.strip(), re.ASCII)
        port = match and (int(match[3]) if match[3] else default_port)
        if not match or port is None or port > 65535:
            raise ValueError(f"{text!r} is not an address such as host:port or [::1]:port")
        return cls(match[1] or match[2], port)


def _hosts(text: str) -> str:
    for host in text.split(","):
        Address.parse(host, 0)
    return text


Hosts = Annotated[str, pydantic.AfterValidator(_hosts)]
Port = Annotated[int, pydantic.Field(ge=0, le=65535)]  # 0 takes any free port


class Deployment(Settings):
    """Each field is the variable of the same name in capitals. A host may be a list, each with its own port."""

    model_config = pydantic.ConfigDict(strict=False, str_strip_whitespace=True)

    orchestrator_host: Hosts = LOOPBACK
    orchestrator_port: Port = 9000
    orchestrator_metrics_port: Port | None = None
    environment_host: Hosts = LOOPBACK
    environment_port: Port = 9001
    environment_metrics_port: Port | None = None
    random_agent_host: Hosts = LOOPBACK
    random_agent_port: Port = 9002
    random_agent_metrics_port: Port | None = None
    dqn_agent_host: Hosts = LOOPBACK
    dqn_agent_port: Port = 9003
    dqn_agent_metrics_port: Port | None = None
    heuristic_agent_host: Hosts = LOOPBACK
    heuristic_agent_port: Port = 9004
    heuristic_agent_metrics_port: Port | None = None
    a2c_agent_host: Hosts = LOOPBACK
    a2c_agent_port: Port = 9005
    a2c_agent_metrics_port: Port | None = None
    prometheus_port: Port = 9090
    grafana_port: Port = 3000

    orchestrator_params_file: pydantic.FilePath | None = None
    orchestrator_pre_trial_hooks: str = ""

    scrimmage_plugins: str = ""
    scrimmage_cores: pydantic.PositiveInt | None = None
    scrimmage_bind: pydantic.IPvAnyAddress = ipaddress.ip_address(LOOPBACK)
    scrimmage_trusted_network: bool = False
    scrimmage_tls_cert: pydantic.FilePath | None = None
    scrimmage_tls_key: pydantic.FilePath | None = None
    scrimmage_tls_ca: pydantic.FilePath | None = None

    @staticmethod
    def spell(key: str) -> str:
        return key.upper()

    @property
    def cores(self) -> int:
        """That this process may use, by its affinity, its container's limit and SCRIMMAGE_CORES."""
        allowed: int = loky.cpu_count()
        return min(allowed, self.scrimmage_cores or allowed)

    def port(self, service: Service) -> int:
        return int(getattr(self, f"{service}_port"))

    def addresses(self, service: Service) -> list[Address]:
        hosts = getattr(self, f"{service}_host").split(",")
        return list(dict.fromkeys(Address.parse(host, self.port(service)) for host in hosts))

    def metrics_port(self, service: Service, port: int) -> int:
        """Of an instance that serves on `port`."""
        chosen: int | None = getattr(self, f"{service}_metrics_port")
        return chosen if chosen is not None else port and port + METRICS_OFFSET


def _given(values: Mapping[str, str | None]) -> dict[str, str]:
    return {key.lower(): value for key, value in values.items() if value and value.strip()}


def _read_file(path: Path) -> dict[str, str]:
    """Other programs keep variables in `.env` too, so a key is refused only if it looks meant for Scrimmage."""
    text = read_text(path)
    for line in dotenv.parser.parse_stream(io.StringIO(text)):
        if line.error:
            blanks = line.original.string.removesuffix(line.original.string.lstrip())  # dotenv counts from these
            number = line.original.line + blanks.count("\n")
            raise InputError(f"{path}, line {number}: expected NAME=value")
    values = _given(dotenv.dotenv_values(stream=io.StringIO(text)))
    known = list(Deployment.model_fields)
    for key in sorted(values.keys() - known):
        ours = key.startswith(("scrimmage_", *(f"{service}_" for service in Service if service != "environment")))
        if ours or _SHORTENED_KEY.fullmatch(key) or difflib.get_close_matches(key, known, cutoff=0.87):
            near = nearest(_SHORTENED_KEY.sub(r"\1\3_\4", key), known)
            hint = f"; the nearest valid one is {near.upper()}" if near else ""
            raise InputError(f"{path}: unknown key {key.upper()}{hint}")
    if (path.parent / "checkpoints").is_dir() and (path.parent / "campaign.toml").is_file():
        values.pop("scrimmage_plugins", None)  # a run folder may be anyone's, and never chooses code
    return {key: value for key, value in values.items() if key in known}


def load_deployment() -> Deployment:
    named = os.environ.get(ENV_FILE_VARIABLE)
    path = Path(named or ".env")
    if named and named != os.devnull and not path.is_file():
        raise InputError(f"{ENV_FILE_VARIABLE} names {named}, which is not a file")
    variables = {key: value for key, value in _given(os.environ).items() if key in Deployment.model_fields}
    from_file = _read_file(path) if path.is_file() else {}
    validate(Deployment, {key: value for key, value in from_file.items() if key not in variables}, str(path))
    deployment = validate(Deployment, from_file | variables, "environment variables")
    tls = [deployment.scrimmage_tls_cert, deployment.scrimmage_tls_key, deployment.scrimmage_tls_ca]
    if any(tls) and not all(tls):
        raise InputError("mutual TLS needs all of SCRIMMAGE_TLS_CERT, SCRIMMAGE_TLS_KEY and SCRIMMAGE_TLS_CA")
    return deployment
