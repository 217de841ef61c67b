"""Whatever kubectl reaches through a proxy, we reach. Only the proxy can resolve the API server's name."""

import base64
import contextlib
import json
import subprocess
from urllib.parse import urlsplit

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import NAMESPACES
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.errors import Unreachable
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.streams import execute, forwarded
from support.hosts import wait_until
from support.programs import program
from support.proxy import PASSWORD, Proxy
from support.registry import self_signed

HOST = "kubernetes.default.svc"  # a name in the API server's certificate


@pytest.fixture
def behind(client, tmp_path):
    """Gives a proxy, and a kubeconfig that does not name it."""
    certificate, key = self_signed(["127.0.0.1"])
    (tmp_path / "proxy.pem").write_bytes(certificate + key)
    config = client.connection.as_kubeconfig()
    trusted = base64.b64decode(client.connection.cluster["certificate-authority-data"]) + certificate
    config["clusters"][0]["cluster"] = {
        "server": f"https://{HOST}",
        "certificate-authority-data": base64.b64encode(trusted).decode(),
    }
    ports = {HOST: urlsplit(client.connection.server).port}
    with contextlib.ExitStack() as stack:
        yield lambda scheme: (
            stack.enter_context(Proxy(scheme, ports, tmp_path / "proxy.pem" if scheme == "https" else None)),
            config,
        )


@pytest.fixture(scope="module")
def pod_namespace(client, kubectl):
    name = client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "proxies-"}})
    name = name["metadata"]["name"]
    serve = "httpd; trap exit TERM; sleep 999 & wait"
    wait_until(lambda: kubectl("-n", name, "run", "web", "--image=busybox:1.36", "--", "sh", "-c", serve, check=False))
    kubectl("-n", name, "wait", "--for=condition=Ready", "pod/web", "--timeout=180s")
    yield name
    client.delete(NAMESPACES, name)


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
def test_requests_commands_and_ports_pass_a_proxy_with_a_password(behind, pod_namespace, monkeypatch, tmp_path, scheme):
    proxy, config = behind(scheme)
    monkeypatch.setenv("HTTPS_PROXY", proxy.url.removeprefix("http://"))
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", "other.test")
    (tmp_path / "kubeconfig").write_text(json.dumps(config))
    subprocess.run([program("kubectl"), f"--kubeconfig={tmp_path}/kubeconfig", "get", "--raw=/version"], check=True)
    redactor = Redactor()
    client = KubeClient.from_params({"kubeconfig": config}, redactor)

    assert client.get(NAMESPACES, pod_namespace)
    assert execute(client, pod_namespace, "web", "web", ["echo", "ahoy"], 60).stdout == "ahoy\n"
    with forwarded(client, pod_namespace, "web", 80) as connection:
        connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
        assert connection.recv(4) == b"HTTP"
    assert PASSWORD not in redactor.text(f"it said {PASSWORD}")


def test_a_closed_port_forward_leaves_the_next_connection_alone(client, pod_namespace):
    for _ in range(60):
        with forwarded(client, pod_namespace, "web", 80) as connection:
            connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
            assert connection.recv(4) == b"HTTP"


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_wrong_password_is_named(behind, scheme):
    proxy, config = behind(scheme)
    client = KubeClient.from_params({"kubeconfig": config, "proxy": proxy.url.replace("p%40ss", "wrong")})

    with pytest.raises(Unreachable, match="proxy refuses the user and password"):
        client.version()
