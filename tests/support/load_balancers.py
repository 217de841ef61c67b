"""What every cluster of ours must do for LoadBalancer Services."""

from support.hosts import wait_until


def balanced_service(name, **spec):
    spec = {"type": "LoadBalancer", "selector": {"run": name}, "ports": [{"port": 80}], **spec}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def address_of(kubectl, namespace, name):
    path = "-o=jsonpath={.status.loadBalancer.ingress[0].ip}"
    return wait_until(lambda: kubectl("-n", namespace, "get", "service", name, path))


def assert_load_balancers_work(kubectl, namespace):
    """Each of two pods asks for the other's page, at port 80 of its address."""

    def succeed(*words):
        return wait_until(lambda: kubectl("-n", namespace, *words, check=False))

    for name, policy in (("east", "Cluster"), ("west", "Local")):
        kubectl("-n", namespace, "create", "-f-", stdin=balanced_service(name, externalTrafficPolicy=policy))
        serve = f"echo {name} > /var/www/index.html; httpd -h /var/www; trap exit TERM; sleep 999 & wait"
        succeed("run", name, "--image=seatrial.local/busybox:1", "--", "sh", "-c", serve)
    for asking, asked in (("east", "west"), ("west", "east")):
        address = address_of(kubectl, namespace, asked)
        assert succeed("exec", asking, "--", "timeout", "3", "wget", "-qO-", address).strip() == asked
