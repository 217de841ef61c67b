import json

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.connection import Connection
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.errors import NoCluster


def config(name, **user):
    return Connection({"server": f"https://{name}.invalid"}, user, name, f"{name}-space").as_kubeconfig()


def test_the_first_kubeconfig_wins_and_its_paths_start_beside_it(tmp_path, monkeypatch):
    for name in ("one", "two"):
        (tmp_path / name).write_text(json.dumps(config(name, tokenFile="token")))
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path}/absent:{tmp_path}/one:{tmp_path}/two")
    first = Connection.from_params({})
    assert (first.server, first.namespace) == ("https://one.invalid", "one-space")
    assert first.user == {"tokenFile": f"{tmp_path}/token"}
    assert Connection.from_params({"context": "two"}).server == "https://two.invalid"


def test_a_token_replaces_the_kubeconfigs_user_and_is_redacted():
    redactor = Redactor()
    params = {"kubeconfig": config("one", **{"client-key-data": "a2V5"}), "api_key": "Bearer t0ken-of-mine"}
    connection = Connection.from_params({**params, "impersonate_user": "ada"}, redactor)
    assert connection.user == {"token": "t0ken-of-mine", "as": "ada"}
    assert redactor.data("t0ken-of-mine") == "[redacted]"
    assert "t0ken" not in repr(connection)


def test_no_proxy_bypasses_the_proxy():
    params = {"kubeconfig": config("one"), "proxy": "http://proxy.invalid:3128"}
    assert Connection.from_params(params).cluster["proxy-url"] == params["proxy"]
    assert "proxy-url" not in Connection.from_params({**params, "no_proxy": "x,.invalid"}).cluster


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"kubeconfig": "/no/such/file"}, "kubeconfig /no/such/file does not exist"),
        ({"kubeconfig": config("production"), "context": "prodution"}, "Did you mean 'production'"),
        ({"kubeconfig": config("one"), "ca_cert": "/no/ca"}, "ca_cert names /no/ca"),
    ],
)
def test_bad_options_name_their_cause(params, message):
    with pytest.raises(SeatrialError, match=message):
        Connection.from_params(params)


def test_with_nothing_configured_there_is_no_cluster(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("KUBECONFIG", "KUBERNETES_SERVICE_HOST"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(NoCluster, match="No cluster is configured"):
        Connection.from_params({})


def test_the_file_for_helm_is_private_and_short_lived():
    with Connection.from_params({"kubeconfig": config("one", token="t")}).kubeconfig_file() as path:
        assert path.stat().st_mode & 0o077 == 0
        assert json.loads(path.read_text()) == config("one", token="t")
    assert not path.exists()
