"""The addresses of LoadBalancer Services, on the shared embedded cluster."""

from support.load_balancers import address_of, assert_load_balancers_work, balanced_service


def test_services_on_one_port_each_get_an_address_that_works(kubectl, namespace):
    assert_load_balancers_work(kubectl, namespace)


def test_an_address_follows_the_type_and_gives_way_to_another_controller(kubectl, namespace):
    def patch(name, change, *flags):
        kubectl("-n", namespace, "patch", "service", name, "--type=merge", "--patch", change, *flags)

    kubectl("-n", namespace, "create", "-f-", stdin=balanced_service("classed", loadBalancerClass="example.com/own"))
    for name in ("changing", "taken"):
        kubectl("-n", namespace, "create", "-f-", stdin=balanced_service(name))
        address_of(kubectl, namespace, name)

    def stays_without_address():
        """An address that is taken away between two watches comes back once."""
        patch("taken", '{"status": {"loadBalancer": {"ingress": null}}}', "--subresource=status")
        patch("changing", '{"spec": {"type": "NodePort"}}')
        patch("changing", '{"spec": {"type": "LoadBalancer"}}')
        address_of(kubectl, namespace, "changing")  # events are handled in order, so the others have been seen too
        addresses = "-o=jsonpath={.items[*].status.loadBalancer.ingress}"
        return kubectl("-n", namespace, "get", "services", "classed", "taken", addresses).strip() == ""

    assert stays_without_address() or stays_without_address()
