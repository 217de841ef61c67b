"""What `given=` in a marker prepares. One that yields is ended after the example."""

import gzip
import json
import shutil
import socket

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.namespaces import ensure_namespace
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import packaged_program
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.cache import (
    ProgramSettings,
    writable_cache,
)
from support import chart_server, charts, operators, scenarios
from support.ansible_runs import ROOT
from support.hosts import wait_until
from support.images import busybox_image
from support.installs import clean_clone, succeed
from support.programs import program
from support.registry import Registry
from support.repositories import Repository

LOCAL = {"ansible_connection": "local", "ansible_python_interpreter": "{{ ansible_playbook_python }}"}


def clone(project):
    clean_clone(project.folder)
    project.variables["chart_install_release_namespace"] = project.name  # the example chart's would be shared
    project.env["PYTHONPATH"] = None


def one_test(project):
    project.env.update(ARGS="tests/unit/core/test_redact.py", JOBS=1)


def git_url(project):
    project.stand_ins["$URL"] = f"file://{clean_clone(project.outside / 'published')}"


def nothing_installed(project):
    """pip may only confirm that the tests' environment meets the requirements."""
    home = project.outside / "home"
    project.env.update(HOME=home, ANSIBLE_COLLECTIONS_PATH=None, PYTHONPATH=None, PIP_NO_INDEX=1, PIP_DRY_RUN=1)
    project.env["SEATRIAL_CACHE_DIR"] = writable_cache(ProgramSettings())
    project.variables["chart_install_stages"] = ["render", "preflight"]


def named_provider(project):
    """The example's own provider, and no cluster but the one that it starts."""
    del project.variables["cluster_setup_provider"]
    project.variables["cluster_setup_egress"] = False
    project.env["KUBECONFIG"] = project.outside / "no-kubeconfig"


def no_engine(project):
    """Even check mode asks the engine for an image that it is to load."""
    named_provider(project)
    project.variables["cluster_setup_images"] = []


def own_cluster(project):
    named_provider(project)
    options = {"provider": "embedded", "name": project.name, "egress": False}
    project.variables.update(cluster_setup_provider="embedded", cluster_setup_private_engine=False)
    project.play["module_defaults"] = {"seatrial.k8s.k8s_cluster": options}
    shutil.copy(busybox_image(), project.path("build/shop.tar"))


def crane(project):
    project.path(".venv/bin/crane").symlink_to(program("crane"))


def registry(project):
    with Registry(project.outside) as served:
        served.push_image(project.name, "1.0")
        project.stand_ins["registry.example.com"] = served.address
        yield


def unpacked_package(project):
    """The program comes from the cache, and the example's registry gets a free port."""
    shutil.copy(packaged_program("busybox", ProgramSettings())[1], project.path("build/root/bin/busybox"))
    with socket.socket() as reserved:  # no other test is given this port, and the registry can still listen on it
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        project.stand_ins[":5000"] = f":{reserved.getsockname()[1]}"
        yield


def misspelt_port(project):
    project.copy_chart("path/to/chart")
    project.edit("path/to/chart/templates/service.yaml", "targetPort: http", "targetPort: web")


def own_example(project):
    """For two trials in a row: in one namespace, the second would wait for the first one's to go."""
    del project.variables["chart_install_release_namespace"]
    project.edit("examples/web/chart/Chart.yaml", "name: web", f"name: {project.name}-example")


def kruise_stand_in(project):
    project.copy_chart("path/to/charts/incubator/kruise")


def early_hook(project):
    job = {"template": {"spec": charts.pod_spec("true", restartPolicy="Never", serviceAccountName="app")}}
    hook = charts.thing("Job", "migrate", "batch/v1", {"helm.sh/hook": "pre-install"}, spec=job)
    project.write("charts/shop/templates/migrate.yaml", hook)
    project.write("charts/shop/templates/account.yaml", charts.thing("ServiceAccount", "app"))


def earlier_release(project):
    project.prepare(
        "helm package charts/shop -d dist --version 1.2.0; helm package charts/shop -d dist --version 1.4.0"
    )
    project.edit("charts/shop/Chart.yaml", "version: 0.1.0", "version: 1.5.0")


def no_pods(project):
    """For an example whose point is not the workload: it ends sooner."""
    for name in ("deployment.yaml", "service.yaml", "tests/page.yaml"):
        project.path(f"charts/shop/templates/{name}").unlink()
    project.write("charts/shop/values.yaml", {"greeting": "Hello"})


def crds(project):
    for name in ("manifests/crds.yaml", "manifests/crds/widgets.yaml"):
        project.write(name, charts.crd(f"{project.name}.example.com"))


def cert_manager(project):
    crds(project)
    no_pods(project)
    name, served = f"{project.name}-certs", project.outside / "served"
    chart = charts.write_chart(project.outside / name, charts.MESSAGE, name=name, values={"crds": {"enabled": False}})
    succeed(program("helm"), "package", chart, "--destination", served)
    succeed(program("helm"), "repo", "index", served)
    with chart_server.serving(served) as server:
        project.stand_ins.update({"https://charts.jetstack.io": server.url, "cert-manager": name})
        yield


def shop_scenario(project):
    steps = [{"http": {"target": "svc/shop", "contains": "Hello"}}]
    project.write("scenarios/serves.yaml", {"name": "Serves its page", "namespace": "shop", "steps": steps})


def small_scenario(project):
    project.write("scenarios/notes.yaml", {"steps": [{"apply": scenarios.config_map("notes")}]})


def app(project):
    project.write("scenarios/app.yaml", scenarios.deployment())


def running_shop(project):
    serve = "echo ok > /tmp/healthz; exec httpd -f -p 8080 -h /tmp"
    probe = {"readinessProbe": {"tcpSocket": {"port": 8080}, "periodSeconds": 1}}
    _create(project, charts.deployment(script=serve, container=probe), charts.service())


def missing_account(project):
    accounts = charts.deployment("accounts", serviceAccountName="peer-lookup")
    _create(project, accounts, charts.service("accounts", "accounts"))
    resource = project.client.resource_of(accounts)
    wait_until(lambda: "FailedCreate" in json.dumps(project.client.get(resource, "accounts", project.name)))


def _create(project, *objects):
    ensure_namespace(project.client, project.name)
    for obj in objects:
        project.client.create({**obj, "metadata": {**obj["metadata"], "namespace": project.name}})


def failing_install(project):
    """A time-out keeps Helm from waiting its five minutes."""
    charts.write_chart(project.path("chart"), charts.deployment(serviceAccountName="absent"))
    ensure_namespace(project.client, project.name)
    project.stand_ins["--wait"] = "--wait --timeout 3s"


def bastion(project):
    """Reached by a local connection; tests/integration/infra has a real one."""
    project.write("inventory.yml", {"bastions": {"hosts": {"bastion": LOCAL}}})
    project.write("values/secrets.yml", {"greeting": "Hello, member"})
    project.write("password", "open-sesame")
    project.env.update(ANSIBLE_INVENTORY="inventory.yml", ANSIBLE_VAULT_PASSWORD_FILE="password")
    project.prepare("ansible-vault encrypt values/secrets.yml")
    project.stand_ins["/etc/kubernetes/staging.conf"] = str(project.env["KUBECONFIG"])
    project.env["KUBECONFIG"] = project.outside / "no-kubeconfig"


def role_results(project):
    small_scenario(project)
    chart = {"chart_install_chart_ref": "charts/shop", "chart_install_stages": ["lint"]}
    project.play["roles"] = [f"seatrial.k8s.{role}" for role in ("cluster_setup", "chart_install", "scenario_verify")]
    project.play["vars"] = {**chart, "scenario_verify_scenarios": ["scenarios"]}


def stored_report(project):
    shutil.copy(ROOT / "tests/unit/report/recorded/report-format-1.json", project.path("reports/report.json"))


def repository(project):
    """A branch that has changed charts/shop, which has two values files."""
    no_pods(project)
    for name in ("default", "french"):
        project.write(f"charts/shop/ci/{name}-values.yaml", {"greeting": name})
    charts.write_chart(project.path("charts/database"), charts.MESSAGE, name=f"{project.name}-database")
    git = Repository(project.folder)
    git.publish()
    project.edit("charts/shop/Chart.yaml", "version: 0.1.0", "version: 0.1.1")
    git.commit()


def playbook_at_the_top(project):
    project.stand_ins["{{ playbook_dir }}/.."] = "{{ playbook_dir }}"


def shard_reports(project):
    repository(project)
    for number in (1, 2):
        shard = f"-e charts_shard_number={number} -e charts_shard_count=2 -e charts_report_dir=out/{number}"
        project.prepare(f"ansible-playbook seatrial.k8s.charts -e charts_stages=lint {shard}")
        project.path(f"artifacts/shard-{number}").symlink_to(project.path(f"out/{number}"))


def operator_project(project):
    for folder in ("path/to/project", "memcached-operator"):
        operators.scaffold(project.path(folder), operators.memcached())
    project.variables.update(registry_token="not-used")


def samples(project):
    sample = {"apiVersion": "cache.example.com/v1alpha1", "kind": "Memcached", "metadata": {"name": "sample"}}
    project.write("config/samples/memcached.yaml", sample)


def operator_dest(project):
    operator_project(project)
    project.variables.update(operator_build_dest="memcached-operator")


def eggo_file(project):
    project.env["ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED"] = "true"
    shutil.copy(ROOT / "tests/unit/eggo/deploy.yaml", project.path("deploy.yaml"))
    project.stand_ins["/srv/deploy.yaml"] = project.stand_ins["/etc/eggo/deploy.yaml"] = str(
        project.path("deploy.yaml")
    )


def hosts_only_listed(project):
    """Even check mode would connect to them."""
    named_provider(project)
    project.arguments.append("--list-hosts")
    project.env["ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED"] = "true"


def recorded_failures(project):
    recorded = json.loads(gzip.decompress((ROOT / "tests/unit/failures/recorded.json.gz").read_bytes()))
    project.write("deploy.log", f"node1\tsuccess\n{recorded['panics']['nil']}")
    project.write("error.json", json.dumps({"diagnose_error": project.path("deploy.log").read_text()}))
    project.write("etcd-port.json", json.dumps(recorded["hosts"]["etcd-port"]))
    project.write("explain.py", _EXPLAIN)
    project.env["PYTHONPATH"] = ROOT / ".build/collections"


_EXPLAIN = """\
import json
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.hosts import explain_host_failure

logs = json.load(open("etcd-port.json"))
print(explain_host_failure("node1", "init", logs.pop("output"), logs)[0].summary)
"""
