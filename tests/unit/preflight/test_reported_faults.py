"""Faults of public bug reports that only the rendered objects show."""

import pytest

from support.preflight import deployment, named, predict


@pytest.fixture
def found(tmp_path):
    return lambda code, *objects: [f for f in predict(*objects, chart_dir=tmp_path).findings if f.code == code]


def with_container(workload, **fields):
    workload["spec"]["template"]["spec"]["containers"][0].update(fields)
    return workload


def service(name, port, app="other", **spec):
    return named("Service", name, spec={"selector": {"app": app}, "ports": [{"port": port}], **spec})


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("1.048576e+06", 1),
        ("port 80\nmaxmemory 2e+09;\n", 1),
        ("--max-bytes=1e+06", 1),
        ("1048576", 0),
        ("expr: rate(bytes[5m]) > 1e+06", 0),
        ('{\n "max": 1e+06\n}', 0),
    ],
)
def test_a_number_with_an_exponent(found, text, count):
    assert len(found("number-with-exponent", named("ConfigMap", "app", data={"setting": text}))) == count
    assert len(found("number-with-exponent", with_container(deployment(), args=[text]))) == count


@pytest.mark.parametrize(
    ("init", "job", "count"),
    [("wait-for-migrations", "demo-migrate", 1), ("wait-for-postgres", "demo-postgres-seed", 0)],
)
def test_an_init_container_that_waits_for_the_work_of_a_later_hook(found, init, job, count):
    hook = named("Job", job, "batch/v1", spec={"template": deployment(restartPolicy="Never")["spec"]["template"]})
    hook["metadata"]["annotations"] = {"helm.sh/hook": "post-install"}
    web = deployment(initContainers=[{"name": init, "image": "busybox:1.36"}])
    assert len(found("hook-order", web, hook, service("demo-postgresql", 5432))) == count


@pytest.mark.parametrize("host", ["demo-shop-redis", "demo-shop-cache", "demo-redis", "redis"])
def test_a_host_name_that_misses_the_service_of_a_subchart(found, host):
    (finding,) = found(
        "service-missing",
        with_container(deployment(name="demo-shop"), env=[{"name": "CACHE", "value": f"redis://{host}:6379"}]),
        service("demo-shop", 80, app="demo-shop"),
        service("demo-shop-admin", 80),
        service("demo-redis-headless", 6379, clusterIP="None"),
        service("demo-redis-master", 6379),
    )
    assert "'demo-redis-master'" in finding.fix.description
