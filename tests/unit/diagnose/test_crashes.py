"""Real programs' failures, each put into a recorded pod with the settings that would cause it.

crash_logs.json holds the output of PostgreSQL 15, Redis 7.0 and nginx 1.22 from Debian's packages, and of small Spring
Boot 3.2, Node 20 and Python 3 services, all run as user 1001. The expected answers are model-labelled.
"""

import json
from pathlib import Path

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.facts.addresses import symptom_of
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.log_lines import fatal_lines, parse_log
from support.faults import recorded

LOGS = json.loads(Path(__file__).with_name("crash_logs.json").read_text())
CONFIGURATION = {
    "/etc/redis": ("redis", "redis.conf"),
    "/etc/nginx/conf.d": ("site", "default.conf"),
    "/etc/postgresql": ("postgres", "postgresql.conf"),
    "/etc/tls": ("tls", "cert.crt"),
    "/etc/cart": ("cart", "config.prod.json"),
}
CRASHES, DENIED, READ_ONLY = "container-crashes", "permission-in-container", "file-system-read-only"
PYDANTIC = 'Traceback (most recent call last):\n  File "a.py"\nValidationError: 1 error\ndatabase_url\n  Field required'
REDIS = "redis-server /etc/redis/redis.conf"
# The command, with NAME=value for a variable and @path for a mount; the finding's code; and what the finding says.
CASES = {
    "redis-misspelt-directive": (f"{REDIS} @/etc/redis", CRASHES, "line 2 of key redis.conf of ConfigMap redis"),
    "redis-bad-value": (f"{REDIS} @/etc/redis", CRASHES, "line 2 of key redis.conf of ConfigMap redis"),
    "redis-missing-folder": (f"{REDIS} @/etc/redis @/var/data", CRASHES, "var-data at /var/data"),
    "redis-privileged-port": (REDIS, DENIED, "It binds port 379"),
    "redis-log-file-read-only": (f"{REDIS} @/etc/redis", READ_ONLY, "readOnlyRootFilesystem: true"),
    "redis-folder-of-root": (f"{REDIS} @/etc/redis @/owned", DENIED, "is mounted at /owned. No fsGroup"),
    "redis-wrong-flag": ("redis-server --max-memory 100mb", CRASHES, "remove the argument --max-memory"),
    "redis-missing-file": ("redis-server /etc/redis/redis.cnf @/etc/redis", CRASHES, "Use /etc/redis/redis.conf"),
    "redis-newer-data": ("redis-server @/data", "data-incompatible", "PersistentVolumeClaim"),
    "nginx-misspelt-directive": ("nginx @/etc/nginx/conf.d", CRASHES, "line 4 of key default.conf of ConfigMap site"),
    "nginx-missing-semicolon": ("nginx @/etc/nginx/conf.d", CRASHES, "line 5 of key default.conf of ConfigMap site"),
    "nginx-unknown-upstream": ("nginx @/etc/nginx/conf.d", "service-missing", "key default.conf of ConfigMap site"),
    "nginx-missing-certificate": ("nginx @/etc/tls", CRASHES, "Use /etc/tls/cert.crt"),
    "nginx-privileged-port": ("nginx", DENIED, "It binds port 80"),
    "nginx-read-only-cache": ("nginx", READ_ONLY, "emptyDir, for /ro/client_body_temp"),
    "nginx-folder-of-root": ("nginx @/owned", DENIED, "No fsGroup"),
    "nginx-unknown-variable": ("nginx @/etc/nginx/conf.d", CRASHES, "key default.conf of ConfigMap site"),
    "postgres-unknown-user": ("initdb", CRASHES, "Check runAsUser: 1001"),
    "postgres-lost-and-found": ("initdb @/data/used", "data-incompatible", "subPath"),
    "postgres-folder-of-root": ("initdb @/owned", DENIED, "No fsGroup"),
    "postgres-wrong-flag": ("postgres -c max_conections=200", CRASHES, "remove the argument -c max_conections=200"),
    "postgres-bad-value": ("postgres PG_SHARED_BUFFERS=1Gi", CRASHES, "remove env PG_SHARED_BUFFERS=1Gi"),
    "postgres-read-only-socket": ("postgres @/data", READ_ONLY, "emptyDir, for /ro/"),
    "postgres-privileged-port": ("postgres -p 543", DENIED, "It binds port 543"),
    "postgres-misspelt-directive": ("postgres @/etc/postgresql", CRASHES, "line 1 of key postgresql.conf"),
    "postgres-group-writable": ("postgres @/data", DENIED, "fsGroupChangePolicy"),
    "postgres-older-data": ("postgres @/data", "data-incompatible", "Go back to the image version"),
    "postgres-disk-full": ("postgres @/data", "volume-full", "mounted at /data, is full"),
    "node-wrong-flag": ("node server.js --prot 8080", CRASHES, "remove the argument --prot"),
    "node-privileged-port": ("node server.js PORT=80", DENIED, "set in env PORT=80"),
    "node-missing-file": ("node server.js @/etc/cart", CRASHES, "Use /etc/cart/config.prod.json"),
    "node-read-only": ("node server.js UPLOAD_DIR=/ro/uploads", READ_ONLY, "env UPLOAD_DIR=/ro/uploads"),
    "node-bad-value": ("node server.js PUBLIC_URL=shop.example.org", CRASHES, "remove env PUBLIC_URL"),
    "node-wrong-password": ("node server.js DB_PASSWORD=x", "credentials-rejected", "from env DB_PASSWORD."),
    "node-missing-database": ("node server.js PGDATABASE=carts", CRASHES, "Check env PGDATABASE=carts"),
    "python-missing-variable": ("python main.py QUEUE=jobs", CRASHES, "Set QUEUE_NAME"),
    "python-missing-module": ("python main.py REDIS_HOST=cache", CRASHES, "Add what is missing to image"),
    "python-bad-value": ("python main.py WORKERS=auto", CRASHES, "remove env WORKERS=auto"),
    "python-wrong-flag": ("python main.py --log-level=verbose MODE=debug", CRASHES, "remove the argument --log-level"),
    "python-folder-of-root": ("python main.py STATE_FILE=/owned/state.db @/owned", DENIED, "No fsGroup"),
    "python-wrong-password": ("python main.py REDIS_PASSWORD=x", "credentials-rejected", "env REDIS_PASSWORD"),
    "python-no-password": ("python main.py", "credentials-rejected", "No variable gives it a password"),
    "java-wrong-flag": ("java -XX:+UseConcMarkSweepGC", CRASHES, "remove the argument -XX:+UseConcMarkSweepGC"),
    "java-heap-unit": ("java JAVA_TOOL_OPTIONS=-Xmx512Mi", CRASHES, "remove env JAVA_TOOL_OPTIONS"),
    "java-missing-property": ("java DB_HOST=db", CRASHES, "Set LEDGER_DB_URL"),
    "java-bad-value": ("java POOL_SIZE=many DB_HOST=db", CRASHES, "remove env POOL_SIZE=many"),
    "java-missing-file": ("java KEYSTORE=/etc/tls/keystore.p12 @/etc/tls", CRASHES, "set in env KEYSTORE"),
    "java-wrong-password": ("java DB_PASSWORD=x", "credentials-rejected", "env DB_PASSWORD"),
}


def crash(log, command="app", exit_code=1):
    _, snapshot = recorded("database-volume-full")
    (pod,) = snapshot.of_kind("Pod")
    spec, words = pod["spec"]["containers"][0], command.split()
    spec["command"] = [word for word in words if not word[0].isupper() and word[0] != "@"]
    spec["env"] = [dict(zip(("name", "value"), word.split("="), strict=True)) for word in words if word[0].isupper()]
    spec["securityContext"]["readOnlyRootFilesystem"] = True
    claim, spec["volumeMounts"] = pod["spec"]["volumes"].pop(), []
    for path in (word[1:] for word in words if word[0] == "@"):
        volume, name = claim, path[1:].replace("/", "-")
        if path in CONFIGURATION:
            holder, key = CONFIGURATION[path]
            metadata = {"name": holder, "namespace": pod["metadata"]["namespace"]}
            snapshot.add([{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {key: ""}}])
            volume = {"configMap": {"name": holder}}
        pod["spec"]["volumes"].append({**volume, "name": name})
        spec["volumeMounts"].append({"name": name, "mountPath": path})
    status = pod["status"]["containerStatuses"][0]
    (status["state"].get("terminated") or status["lastState"]["terminated"])["exitCode"] = exit_code
    snapshot.logs = dict.fromkeys(snapshot.logs, log)
    (finding,) = diagnose_snapshot(snapshot).findings
    return finding, f"{finding.summary} {finding.fix.description}"


@pytest.mark.parametrize("name", LOGS)
def test_a_real_failure_is_tied_to_what_supplies_it(name):
    command, code, said = CASES[name]
    finding, text = crash(LOGS[name]["log"], command, LOGS[name]["exit"])
    assert (finding.code, said in text) == (code, True), text


@pytest.mark.parametrize("name", LOGS)
@pytest.mark.parametrize(
    "noise",
    [
        "chmod: changing permissions of '/var/run/app': Operation not permitted",
        "warning: could not write /etc/motd: Read-only file system",
        "ERROR tracing is off: dial tcp 192.0.2.9:4317: connection refused, continuing",
    ],
)
def test_a_harmless_complaint_before_it_changes_nothing(name, noise):
    command, code, said = CASES[name]
    finding, text = crash(f"{noise}\n{LOGS[name]['log']}", command, LOGS[name]["exit"])
    assert (finding.code, said in text) == (code, True), text


def test_a_crash_carries_the_tail_of_its_log_without_the_frames():
    finding, _ = crash(LOGS["redis-misspelt-directive"]["log"])
    assert finding.evidence[-1].source == "log-tail"
    assert ">>> 'maxmemory-polcy allkeys-lru'\nBad directive" in finding.evidence[-1].text
    finding, _ = crash(LOGS["java-bad-value"]["log"])
    assert "Application run failed" in finding.evidence[-1].text


def test_what_a_script_prints_is_not_taken_for_its_arguments():
    _, text = crash("unknown flag --fast", "sh -c echo unknown flag --fast")
    assert "Correct what the log names" in text


@pytest.mark.parametrize(
    ("log", "first"),
    [
        ("2026-01-02T03:00:00Z FATAL: role x does not exist\n2026-01-02T04:00:00Z error: bad page", "error: bad page"),
        (
            'Traceback (most recent call last):\n  File "a.py"\nKeyError: 1\n[INFO] Worker exiting\n[ERROR] No boot',
            "KeyError: 1",
        ),
    ],
)
def test_a_line_counts_unless_the_program_worked_on_after_it(log, first):
    assert fatal_lines(parse_log(log))[0] == first


@pytest.mark.parametrize(
    ("line", "symptom"),
    [
        ("Could not resolve placeholder 'X' in value", None),
        ("Unable to resolve module react from /app", None),
        ("FileNotFoundError: settings.ini", None),
        ("Could not resolve host: db", "dns"),
        ("failed to resolve redis after 5 tries", "dns"),
        ("unable to resolve the host db", "dns"),
        ("Failed to resolve 'db'", "dns"),
    ],
)
def test_only_a_host_is_resolved_in_dns(line, symptom):
    assert symptom_of(line) == symptom


def test_a_tool_gives_the_reason_when_the_script_gives_none():
    finding, _ = crash("mkdir: can't create directory '/data/x': Permission denied\nERROR: setup failed", "app @/data")
    assert finding.code == DENIED


@pytest.mark.parametrize(
    ("line", "command", "code", "said"),
    [
        ("write /tmp/x: no space left on device", "app @/data", "volume-full", "outside any volume"),
        ("FATAL could not resize shared memory segment: No space left on device", "app", "volume-full", "/dev/shm"),
        ("Error: ENOSPC: System limit for number of file watchers reached", "app @/data", CRASHES, "Correct what"),
        ("error: cannot lock /data/LOCK: held by another process", "app @/data", CRASHES, "mounted at /data"),
        ("error: environment variable TOKEN is required", "app TOKEN=", CRASHES, "TOKEN is empty"),
        ('{"level":"FATAL","msg":"required key API_KEY missing value"}', "app", CRASHES, "Set API_KEY"),
        (PYDANTIC, "app", CRASHES, "Set DATABASE_URL"),
        (
            "error: /etc/cart/config.prod.json: yaml: unmarshal errors:\n  line 7: field x not found",
            "app @/etc/cart",
            CRASHES,
            "line 7 of key",
        ),
        (
            "1 [ERROR] [InnoDB] Cannot downgrade from 80300\n0 [ERROR] [MY-1] [Server] Aborting",
            "app @/data",
            "data-incompatible",
            "another version",
        ),
        (
            "ERROR The Cluster ID a doesn't match stored clusterId b",
            "app @/data",
            "data-incompatible",
            "earlier install",
        ),
        ("error: LOG_MODE must be json or text", "app LOG_MODE=xml", CRASHES, "remove env LOG_MODE=xml"),
    ],
)
def test_failures_that_resemble_each_other(line, command, code, said):
    finding, text = crash(line, command)
    assert (finding.code, said in text) == (code, True), text
