"""Run an installed Prometheus on loopback, with the settings of prometheus.yml and the targets of `.env`."""

import argparse
import os
import shutil
import socket
import sys
from pathlib import Path
from typing import Any, NoReturn

import yaml

from scrimmage.errors import InputError, ScrimmageError
from scrimmage.settings.deployment import LOOPBACK, Address, Deployment, Service, load_deployment

HERE = Path(__file__).resolve().parent
MAX_PORT = 65535


def targets(service: Service, deployment: Deployment) -> list[str]:
    pages = [Address(host, deployment.metrics_port(service, port)) for host, port in deployment.addresses(service)]
    for page in pages:
        if not 0 < page.port <= MAX_PORT:
            raise InputError(f"Prometheus cannot scrape {service} at {page}; set {service.upper()}_METRICS_PORT")
    return list(dict.fromkeys(map(str, pages)))


def security(deployment: Deployment) -> dict[str, Any]:
    """Under mutual TLS a metrics page wants a certificate, as its service does."""
    files = {
        "ca_file": deployment.scrimmage_tls_ca,
        "cert_file": deployment.scrimmage_tls_cert,
        "key_file": deployment.scrimmage_tls_key,
    }
    tls = {key: str(path.absolute()) for key, path in files.items() if path}
    return {"scheme": "https", "tls_config": tls} if tls else {}


def configuration(deployment: Deployment, interval: int | None) -> dict[str, Any]:
    config: dict[str, Any] = yaml.safe_load((HERE / "prometheus.yml").read_bytes())
    config["rule_files"] = [str(HERE / name) for name in config["rule_files"]]
    if interval:
        config["global"]["scrape_interval"] = f"{interval}s"
    for job in config["scrape_configs"]:
        if job["job_name"] in list(Service):
            del job["dns_sd_configs"]
            job["static_configs"] = [{"targets": targets(Service(job["job_name"]), deployment)}]
            job |= security(deployment)
    return config


def free_address(port: int) -> Address:
    """Prometheus would report a taken port in the middle of its log."""
    try:
        with socket.create_server((LOOPBACK, port)) as probe:
            return Address(*probe.getsockname())
    except OSError as error:
        raise ScrimmageError(
            f"Prometheus cannot listen on {Address(LOOPBACK, port)}: {os.strerror(error.errno or 0)}. "
            "Stop what uses that port, such as a Prometheus that the system started, or set PROMETHEUS_PORT"
        ) from None


def start(data: Path, interval: int | None) -> NoReturn:
    program = shutil.which("prometheus")
    if not program:
        raise ScrimmageError(
            "prometheus is not on PATH. Install it, for example with `apt install prometheus` "
            "or `brew install prometheus`"
        )
    deployment = load_deployment()
    config, address = configuration(deployment, interval), free_address(deployment.prometheus_port)
    data.mkdir(parents=True, exist_ok=True)
    file = data / "prometheus.yml"
    file.write_text(f"# Written anew at each start.\n{yaml.safe_dump(config, sort_keys=False)}", encoding="utf-8")
    print(f"Prometheus is starting at http://{address}, with its data in {data}. Ctrl-C stops.", flush=True)
    flags = {"config.file": file, "storage.tsdb.path": data, "web.listen-address": address, "log.level": "warn"}
    os.execv(program, [program, *(f"--{name}={value}" for name, value in flags.items())])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run.sh prometheus_start", description=__doc__)
    parser.add_argument("--data", type=Path, default="prometheus-data", metavar="DIR", help="default: %(default)s")
    parser.add_argument(
        "--interval", type=int, metavar="SECONDS", help="between scrapes, 1 to 30; default: that of prometheus.yml"
    )
    options = parser.parse_args()
    if options.interval is not None and not 1 <= options.interval <= 30:
        parser.error("--interval must be 1 to 30: the alerts need two scrapes in a minute")
    try:
        start(options.data, options.interval)
    except (ScrimmageError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(getattr(error, "exit_status", 1))


if __name__ == "__main__":
    main()
