# SPDX-License-Identifier: GPL-3.0-or-later
"""The images stage against real registries. Every image here names a registry that the test has started."""

import base64
import contextlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import urllib3

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.registry.options import ImageSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._release.images import cluster_facts
from ansible_collections.seatrial.k8s.plugins.module_utils._release.images.api import check_images
from support.hosts import wait_until
from support.preflight import deployment, named, release_of, write_chart
from support.proxy import Proxy
from support.registry import REFRESH_TOKEN, Registry

BOTH = ("linux/amd64", "linux/arm64/v8")


def started(**options):
    @pytest.fixture(scope="module")
    def fixture(tmp_path_factory):
        with Registry(tmp_path_factory.mktemp("registry"), **options) as registry:
            registry.digest = registry.push_image("shop/web", "1.2.3", BOTH)
            registry.image = f"{registry.address}/shop/web:1.2.3"
            yield registry

    return fixture


plain, with_password, with_token = started(), started(tls=True, auth="password"), started(tls=True, auth="token")


@pytest.fixture(params=["with_password", "with_token"])
def private(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def check(client, tmp_path):
    def run(*objects, trust=None, login=None, namespace="shop", **params):
        (tmp_path / "config.json").write_text(json.dumps(login or {}))
        params = {"docker_config": str(tmp_path), "registry_timeout": 30, **params}
        settings = ImageSettings.from_params({**params, "registry_ca_certs": [str(trust.ca_file)] if trust else []})
        return check_images(release_of(*objects, namespace=namespace), client, settings, Redactor())

    return run


def pull_secret(config, kind="kubernetes.io/dockerconfigjson"):
    data = {".dockerconfigjson": base64.b64encode(json.dumps(config).encode()).decode()}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "pull"}, "type": kind, "data": data}


def codes(report):
    assert report.gaps == []
    return [(finding.severity, finding.code) for finding in report.findings]


def test_plain_http_gives_digest_and_platforms_and_the_caveat(check, plain):
    report = check(deployment(plain.image), deployment(f"{plain.address}/shop/web@{plain.digest}", "pinned"))

    assert codes(report) == []
    assert [(row["status"], row["digest"], row["platforms"]) for row in report.images] == [
        ("available", plain.digest, list(BOTH))
    ] * 2
    assert "does not prove that a node can pull" in report.summary


def test_a_missing_tag_is_one_finding_that_names_the_nearest(check, plain):
    wrong = f"{plain.address}/shop/web:v1.2.3"
    report = check(deployment(wrong), deployment(plain.image, "worker", initContainers=[{"name": "i", "image": wrong}]))

    assert codes(report) == [("error", "image-not-found")]
    assert "Use tag 1.2.3" in report.findings[0].fix.description
    assert [ref.name for ref in report.findings[0].affected] == ["worker"]


def test_an_image_for_another_platform_is_refused(check, plain):
    plain.push_image("shop/mainframe", "1", ("linux/s390x",))
    report = check(deployment(f"{plain.address}/shop/mainframe:1"))

    assert codes(report) == [("error", "image-platform")]
    assert "linux/s390x" in report.findings[0].summary


def test_an_index_without_the_nodes_manifest_is_refused(check, plain):
    plain.push_image("shop/partial", "1", (*BOTH, "linux/s390x"))
    for architecture in ("amd64", "arm64"):
        plain.delete_platform("shop/partial", "1", architecture)

    assert "was not copied" in check(deployment(f"{plain.address}/shop/partial:1")).findings[0].summary


@pytest.mark.parametrize(
    ("expected", "code"),
    [
        ({"platforms": ["linux/arm64", "linux/amd64"]}, None),
        ({"digest": "sha256:" + "0" * 64}, "image-digest-unexpected"),
        ({"platforms": ["linux/arm/v7"]}, "image-platform-unexpected"),
        ({"image": "shop/other"}, "image-expected-unused"),
    ],
)
def test_expectations_prove_a_mirror(check, plain, expected, code):
    entry = {"image": f"{plain.address}/shop/web", "digest": plain.digest, **expected}

    assert codes(check(deployment(plain.image), expected_images=[entry])) == [("error", code)] * bool(code)


def test_mirrors_are_asked_in_order_and_in_the_registrys_place(check, plain, with_password):
    digest = plain.push_image("cache/shop/only-here", "1", BOTH)
    mirrors = {with_password.address: [plain.address, f"http://{plain.address}/cache"]}
    report = check(deployment(f"{with_password.address}/shop/only-here:1"), registry_mirrors=mirrors)

    assert (codes(report), report.images[0]["digest"]) == ([], digest)
    assert not any("only-here" in request for request in with_password.requests())


def test_the_charts_pull_secret_is_used(check, private):
    workload = deployment(private.image, imagePullSecrets=[{"name": "pull"}])
    report = check(pull_secret(private.docker_config()), workload, trust=private)

    assert (codes(report), report.images[0]["digest"]) == ([], private.digest)


def test_a_live_pull_secret_is_found_through_the_service_account(check, with_token, kubectl, namespace):
    kubectl("-n", namespace, "create", "-f", "-", stdin=pull_secret(with_token.docker_config()))
    account = {"kind": "ServiceAccount", "metadata": {"name": "app"}, "imagePullSecrets": [{"name": "pull"}]}
    workload = deployment(with_token.image, serviceAccountName="app")

    assert codes(check({"apiVersion": "v1", **account}, workload, trust=with_token, namespace=namespace)) == []


@pytest.mark.parametrize(
    ("secret", "says"),
    [
        (lambda registry: [pull_secret(registry.docker_config("not-the-Password-1"))], "with pull secret pull"),
        (lambda registry: [pull_secret(registry.docker_config(), "Opaque")], "not of a Docker type"),
        (lambda registry: [], "pull secret pull does not exist"),
    ],
)
def test_a_refusal_says_what_is_wrong_with_the_pull_secret(check, private, secret, says):
    report = check(*secret(private), deployment(private.image, imagePullSecrets=[{"name": "pull"}]), trust=private)

    assert codes(report) == [("error", "registry-credentials")]
    assert says in report.findings[0].summary
    assert "not-the-Password-1" not in repr(report)


def test_a_pull_secret_that_a_controller_will_create_is_not_missing(check, private):
    external = named("ExternalSecret", "pull", "external-secrets.io/v1")

    report = check(external, deployment(private.image, imagePullSecrets=[{"name": "pull"}]), trust=private)

    assert (report.findings, report.images[0]["status"]) == ([], "not_checked")


def test_the_users_login_finds_the_image_but_no_node_has_it(check, private):
    report = check(deployment(private.image), trust=private, login=private.docker_config())

    assert (codes(report), report.images[0]["digest"]) == ([("warning", "image-needs-pull-secret")], private.digest)


def test_a_credential_helper_may_give_a_refresh_token(check, with_token, tmp_path, monkeypatch):
    helper = tmp_path / "docker-credential-test"
    helper.write_text(f"#!/bin/sh\necho '{json.dumps({'Username': '<token>', 'Secret': REFRESH_TOKEN})}'\n")
    helper.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    report = check(deployment(with_token.image), trust=with_token, login={"credHelpers": {with_token.address: "test"}})

    assert report.images[0]["digest"] == with_token.digest


def test_an_anonymous_token_opens_a_public_repository(check, with_token):
    with_token.push_image("public/tool", "1", BOTH)

    assert codes(check(deployment(f"{with_token.address}/public/tool:1"), trust=with_token)) == []


def test_an_unknown_ca_is_not_checked_unless_the_registry_is_insecure(check, with_password):
    objects = (
        pull_secret(with_password.docker_config()),
        deployment(with_password.image, imagePullSecrets=[{"name": "pull"}]),
    )
    report = check(*objects)

    assert (report.findings, report.images[0]["status"]) == ([], "not_checked")
    assert "registry_ca_certs" in report.gaps[0].reason
    assert codes(check(*objects, insecure_registries=[with_password.address])) == []


@pytest.mark.parametrize("policy", ["IfNotPresent", "Never"])
def test_no_registry_is_asked_for_a_loaded_image(check, plain, policy):
    image = f"{plain.address}/shop/side-loaded:1"
    report = check(deployment(image, policy=policy), loaded_images=[image])

    assert (codes(report), report.images[0]["status"]) == ([], "on_nodes")
    assert not any("side-loaded" in request for request in plain.requests())


def test_the_clusters_own_images_need_no_registry(check, plain):
    report = check(deployment("busybox:1.36"), registry_mirrors={"*": plain.address})

    assert (codes(report), report.images[0]["status"]) == ([], "on_nodes")


def test_a_loaded_image_does_not_satisfy_pull_policy_always(check, plain):
    image = f"{plain.address}/shop/stale"

    assert codes(check(deployment(image), loaded_images=[image])) == [("error", "image-not-found")]


def test_an_image_that_is_never_pulled_must_be_on_a_node(check, plain):
    assert codes(check(deployment(plain.image, policy="Never"))) == [("error", "image-not-on-node")]


@pytest.mark.parametrize(("listening", "says"), [(False, "cannot be reached"), (True, "did not answer")])
def test_a_dead_registry_is_not_checked(check, listening, says):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        images = [f"127.0.0.1:{silent.getsockname()[1]}/app{number}:1" for number in range(30)]
        report = check(*map(deployment, images), registry_timeout=2)

    assert (report.findings, len(report.gaps)) == ([], 30)
    assert says in report.gaps[0].reason


@pytest.mark.parametrize(("status", "says"), [(429, "limiting"), (503, "HTTP 503"), (403, "proxy"), (200, "no image")])
def test_an_answer_that_says_nothing_of_the_image_is_not_checked(check, status, says):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/v2/" else status)
            self.send_header("Retry-After", "3600")
            self.end_headers()
            self.wfile.write(b"<html>")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        report = check(deployment("app:1"), registry_mirrors={"*": f"http://127.0.0.1:{server.server_port}"})
        server.shutdown()

    assert report.findings == []
    assert says in report.gaps[0].reason


@contextlib.contextmanager
def in_front_of(registry, intercept):
    """A server that passes requests on to `registry`, except where `intercept` gives a status and headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = *(intercept(self) or (0, {})), b""
            if not status:
                passed = urllib3.request(self.command, registry.url + self.path, headers=dict(self.headers))
                status, headers, body = passed.status, passed.headers, passed.data
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_registry_is_asked_again(check, plain, status):
    refusals = [(status, {})] * 2

    with in_front_of(plain, lambda request: "manifests" in request.path and refusals and refusals.pop()) as front:
        report = check(deployment(f"{front}/shop/web:1.2.3"))

    assert (codes(report), report.images[0]["digest"]) == ([], plain.digest)


def test_the_users_login_gets_past_a_limit_on_anonymous_requests(check, plain):
    def limit(request):
        return None if request.headers["Authorization"] else (429, {"Retry-After": "3600"})

    with in_front_of(plain, limit) as front:
        login = {"auths": {front: plain.docker_config()["auths"][plain.address]}}
        report = check(deployment(f"{front}/shop/web:1.2.3"), login=login)

    assert (codes(report), report.images[0]["digest"]) == ([], plain.digest)


def test_the_host_behind_a_redirect_gets_a_token_for_its_own_repository(check, plain, with_token):
    digest = with_token.push_image("public/moved", "1", BOTH)

    def redirect(request):
        return 307, {"Location": with_token.url + request.path.replace("/vanity/", "/public/")}

    with in_front_of(plain, redirect) as front:
        report = check(deployment(f"{front}/vanity/moved:1"), trust=with_token)

    assert (codes(report), report.images[0]["digest"]) == ([], digest)


def test_the_host_behind_a_redirect_never_gets_the_password(check, plain):
    seen = []

    def ask_for_password(request):
        seen.append(request.headers["Authorization"])
        return 401, {"WWW-Authenticate": "Basic"}

    def redirect_after_login(request):
        is_known = request.headers["Authorization"]
        return (307, {"Location": f"http://{storage}/"}) if is_known else (401, {"WWW-Authenticate": "Basic"})

    with in_front_of(plain, ask_for_password) as storage, in_front_of(plain, redirect_after_login) as front:
        check(deployment(f"{front}/shop/web:1"), login={"auths": {front: {"username": "a", "password": "b"}}})

    assert set(seen) == {None}


def test_the_host_that_stores_blobs_gets_no_password_by_naming_itself_the_token_service(check, plain):
    plain.push_image("shop/single", "1")
    seen = {}

    def ask_for_token(request):
        seen[request.path.partition("?")[0]] = request.headers["Authorization"]
        return 401, {"WWW-Authenticate": f'Bearer realm="http://{storage}/token"'}

    def redirect_blobs(request):
        if not request.headers["Authorization"]:
            return 401, {"WWW-Authenticate": "Basic"}
        return "/blobs/" in request.path and (307, {"Location": f"http://{storage}/blob"})

    with in_front_of(plain, ask_for_token) as storage, in_front_of(plain, redirect_blobs) as front:
        check(deployment(f"{front}/shop/single:1"), login={"auths": {front: {"username": "a", "password": "b"}}})

    assert seen == {"/blob": None, "/token": None}


def test_only_the_nodes_platform_is_looked_up(check, plain):
    plain.push_image("shop/wide", "1", (*BOTH, "linux/s390x", "linux/ppc64le"))
    report = check(deployment(f"{plain.address}/shop/wide:1"))

    assert (codes(report), len(report.images[0]["platforms"])) == ([], 4)
    assert wait_until(lambda: sum(line.startswith("HEAD /v2/shop/wide/") for line in plain.requests())) == 1


@pytest.mark.parametrize(("architecture", "expected"), [("s390x", []), ("arm64", [("error", "image-platform")])])
def test_an_image_is_compared_with_the_node_that_an_autoscaler_will_add(
    check, plain, monkeypatch, architecture, expected
):
    monkeypatch.setattr(cluster_facts, "adds_nodes", lambda client: True)
    plain.push_image("shop/later", "1", ("linux/s390x",))
    selector = {"kubernetes.io/arch": architecture, "pool": "later"}

    assert codes(check(deployment(f"{plain.address}/shop/later:1", nodeSelector=selector))) == expected


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_registry_is_reached_through_the_proxy(check, with_password, monkeypatch, scheme):
    with Proxy(scheme, {"registry.test": with_password.port}) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        monkeypatch.setenv("NO_PROXY", "other.test")
        login = {"auths": {"registry.test": with_password.docker_config()["auths"][with_password.address]}}
        report = check(deployment("registry.test/shop/web:1.2.3"), login=login, insecure_registries=["registry.test"])

    assert report.images[0]["digest"] == with_password.digest, report.gaps


def test_the_module_points_at_the_value_of_a_hooks_image(run_module, kubeconfig, helm_path, with_password, tmp_path):
    template = """apiVersion: v1
kind: Pod
metadata: {name: check, annotations: {helm.sh/hook: test}}
spec:
  containers:
    - name: main
      image: {{ .Values.check.repository }}:{{ .Values.check.tag }}
"""
    values = f"check: {{repository: '{with_password.address}/shop/web', tag: 1.2.4}}"
    chart = write_chart(tmp_path / "chart", {"templates/test.yaml": template, "values.yaml": values})
    (tmp_path / "config.json").write_text(json.dumps(with_password.docker_config()))
    result = run_module(
        "helm_verify",
        chart_ref=str(chart),
        kubeconfig=kubeconfig,
        binary_path=helm_path,
        stages=["images"],
        docker_config=str(tmp_path / "config.json"),
        registry_ca_certs=[with_password.ca_file.read_text()],
        registry_timeout=30,
    )

    assert [(finding["code"], finding["source"]) for finding in result["findings"]] == [
        ("image-not-found", {"file": "templates/test.yaml", "line": 7, "value_path": "check.tag"})
    ]
    assert with_password.password not in json.dumps(result)
