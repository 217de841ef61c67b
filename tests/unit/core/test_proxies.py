"""The choice of a proxy. Each row is what Go's http.ProxyFromEnvironment answers."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.proxies import pool_manager, proxy_for

CHOICES = [
    ("10.0.0.0/8", "10.1.2.3:6443", False),
    ("10.0.0.1/8", "10.1.2.3", False),
    ("10.0.0.0/16", "10.1.2.3", True),
    ("10.0.0.0/8", "api.corp.test", True),
    ("fd00::/8", "[fd00::1]:6443", False),
    ("fd00::/8", "10.1.2.3", True),
    ("fd00:0::1", "[fd00::1]", False),
    ("[fd00::1]:6443", "[fd00::1]:6443", False),
    ("[fd00::1]:6443", "[fd00::1]", True),
    ("10.1.2.3:443", "10.1.2.3", False),
    ("2.3", "10.1.2.3", True),
    ("*.corp.test", "api.corp.test", False),
    ("*.corp.test", "corp.test", True),
    (".corp.test", "corp.test", True),
    ("corp.test", "corp.test", False),
    ("corp.test", "API.Corp.test", False),
    ("corp.test", "megacorp.test", True),
    ("corp.test:6443", "api.corp.test", True),
    ("a.test, CORP.test:6443 ,", "api.corp.test:6443", False),
    ("a.test,*", "api.corp.test", False),
    ("", "127.0.0.2:6443", False),
    ("", "localhost", False),
    ("", "[::1]:6443", False),
]


@pytest.mark.parametrize(("no_proxy", "address", "is_proxied"), CHOICES)
def test_no_proxy_is_read_as_go_reads_it(monkeypatch, no_proxy, address, is_proxied):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    monkeypatch.delenv("no_proxy", raising=False)

    assert bool(proxy_for(f"https://{address}/version")) == is_proxied


@pytest.mark.parametrize("url", ["ftp://me:hidden@proxy.test", "http://me:hidden/x@proxy.test", "http://me:hidden@"])
def test_a_malformed_proxy_is_refused_without_its_password(url):
    with pytest.raises(SeatrialError, match="percent-encoded") as refusal:
        pool_manager(url)
    assert "hidden" not in str(refusal.value)
