"""Several hosts, as network namespaces on a bridge of their own, over mutual TLS.

They go by names, and each knows its own as 127.0.1.1, as on Debian. One replica shares the client's host.
"""

import contextlib
import datetime
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from support import Process, finish, launch, rows, wait_until

from scrimmage import checkpoint

HOSTS = {name: f"10.77.0.{n}" for n, name in enumerate(["control", "env1", "env2", "learner"], 1)}
QUICK = ("--set", "timeout_seconds=5", "--set", "checkpoint_seconds=1")


def issue_certificates(folder):
    """An authority, and one certificate from it for all the hosts."""
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    keys = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("ca", "cert")}
    addresses = x509.SubjectAlternativeName([x509.DNSName(host) for host in HOSTS])
    for name, extension in {"ca": x509.BasicConstraints(True, None), "cert": addresses}.items():
        subject, issuer = (x509.Name.from_rfc4514_string(f"CN={common}") for common in (name, "ca"))
        builder = x509.CertificateBuilder(
            issuer, subject, keys[name].public_key(), x509.random_serial_number(), now - day, now + day
        )
        certificate = builder.add_extension(extension, critical=False).sign(keys["ca"], hashes.SHA256())
        (folder / f"{name}.pem").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    plain = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (folder / "key.pem").write_bytes(keys["cert"].private_bytes(*plain))
    return {f"SCRIMMAGE_TLS_{name.upper()}": str(folder / f"{name}.pem") for name in ("ca", "cert", "key")}


def namespace(host):
    return f"scrimmage-{os.getpid()}-{host}"


def ip(host, command):
    subprocess.run(["ip", "-n", namespace(host), *command.split()], check=True)


def inside(host):
    """A command's prefix. It is to run in the folder of the hosts files."""
    with_names = f'mount --bind {host}.hosts /etc/hosts && exec "$@"'
    return ("ip", "netns", "exec", namespace(host), "sh", "-c", with_names, "-")


@pytest.fixture
def network(tmp_path):
    with contextlib.ExitStack() as undo:
        for host in ["switch", *HOSTS]:
            if (
                not shutil.which("ip")
                or subprocess.run(["ip", "netns", "add", namespace(host)], capture_output=True).returncode
            ):
                pytest.skip("needs iproute2 and the right to make network namespaces")
            undo.callback(subprocess.run, ["ip", "netns", "delete", namespace(host)])
        ip("switch", "link add lan up type bridge")
        for host, address in HOSTS.items():
            ip("switch", f"link add {host} master lan up type veth peer name eth0 netns {namespace(host)}")
            for command in (f"address add {address}/24 dev eth0", "link set eth0 up", "link set lo up"):
                ip(host, command)
            known = HOSTS | {host: "127.0.1.1", "localhost": "127.0.0.1"}
            (tmp_path / f"{host}.hosts").write_text("".join(f"{at} {name}\n" for name, at in known.items()))
        yield


@pytest.fixture
def cluster(network, tmp_path):
    """The services by host, and the variables that lead a client to them."""
    tls = issue_certificates(tmp_path)
    placed = [("control", "orchestrator"), ("control", "random_agent"), ("control", "a2c_agent")]
    placed += [(host, "environment" if "env" in host else "a2c_agent") for host in list(HOSTS)[1:]]
    services = [
        (host, Process(name, tmp_path, tls | {"SCRIMMAGE_BIND": "0.0.0.0"}, inside(host))) for host, name in placed
    ]
    try:
        lists = {}
        for host, service in services:
            lists.setdefault(f"{service.service.upper()}_HOST", []).append(f"{host}:{service.ready().port}")
        yield dict(services), tls | {key: ",".join(addresses) for key, addresses in lists.items()}
    finally:
        for _, service in services:
            service.process.kill()


CALL_WITHOUT_A_CERTIFICATE = """
import grpc, ssl, sys, urllib.request
ca, address, metrics = sys.argv[1:]
trusting = grpc.ssl_channel_credentials(open(ca, "rb").read())
for channel in grpc.insecure_channel(address), grpc.secure_channel(address, trusting):
    try:
        channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=20)
    except grpc.RpcError as error:
        print(error.code().name)
try:
    urllib.request.urlopen(metrics, context=ssl._create_unverified_context(), timeout=20)
except OSError:
    print("REFUSED")
"""


def test_two_environments_and_two_replicas_learn_one_policy_and_survive_what_they_should(cluster, tmp_path):
    services, env = cluster

    def client(*arguments):
        return launch(*arguments, cwd=tmp_path, env=env, prefix=inside("control"))

    def advance(run):
        before = len(rows(run))
        wait_until(lambda: process.poll() is not None or len(rows(run)) > before + 2, what="progress")
        assert process.poll() is None, process.stderr.read()

    target = services["env1"]
    probe = [
        env["SCRIMMAGE_TLS_CA"],
        f"env1:{target.port}",
        f"https://env1:{target.metrics_port}",
    ]
    unproxied = {key: value for key, value in os.environ.items() if "proxy" not in key.lower()}
    answers = subprocess.check_output(
        [*inside("control"), sys.executable, "-c", CALL_WITHOUT_A_CERTIFICATE, *probe], env=unproxied, cwd=tmp_path
    )
    assert answers.split() == [b"UNAVAILABLE", b"UNAVAILABLE", b"REFUSED"]

    outcome = json.loads(finish(client("train", "botbowl-1", "--steps", 130_000, "--out", "run", *QUICK, "--json"))[0])
    assert outcome["evaluation"]["win_rate"] >= 0.95
    first, second = outcome["weights"]
    assert first == second

    run = tmp_path / "run"
    process = client("train", "--resume", run, "--minutes", 10)
    advance(run)
    ip("switch", "link set env2 down")
    assert any("Trying again" in line for line in process.stderr)
    advance(run)
    process.send_signal(signal.SIGINT)
    finish(process, status=130)
    assert rows(run)[-1]["steps"] > outcome["steps"]

    settings = run / "campaign.toml"
    settings.write_text(settings.read_text().replace("patience_seconds = 60.0", "patience_seconds = 2"))
    env["ENVIRONMENT_HOST"] = env["ENVIRONMENT_HOST"].split(",")[0]
    process = client("train", "--resume", run, "--minutes", 10)
    advance(run)
    services["learner"].kill()
    message = finish(process, status=1)[1].splitlines()[-1]
    assert "a2c_agent at learner:" in message
    assert f"saved at step {checkpoint.load(run)[0].counters.steps:,}" in message
