"""A finding names what the last upgrade of a real Helm release changed."""

import subprocess

from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.store import dump_snapshot, parse_snapshot
from support.charts import deployment, write_chart
from support.faults import diagnosis_when
from support.hosts import wait_until
from support.programs import program


def test_the_values_that_an_upgrade_changed_are_named_without_their_contents(client, kubeconfig, namespace, tmp_path):
    for version, account in (("1.0.0", "default"), ("1.1.0", "absent")):
        write_chart(tmp_path, deployment(serviceAccountName="{{ .Values.account }}"), version=version)
        values = f"account={account},licence=heron-{version}"
        helm = [program("helm"), "--kubeconfig", str(kubeconfig), "-n", namespace]
        subprocess.run([*helm, "upgrade", "--install", "demo", tmp_path, "--set", values], check=True)
        # Two changes that reach the controller together would make one ReplicaSet.
        wait_until(lambda: client.list(client.resource("apps/v1", "ReplicaSet"), namespace))
    diagnosis = diagnosis_when(client, namespace, lambda found: any("Revision 2" in f.summary for f in found.findings))
    (finding,) = diagnosis.findings
    assert "serviceAccountName was default and is now absent" in finding.summary
    assert "the chart version from 1.0.0 to 1.1.0 and the values account, licence." in finding.summary
    saved = dump_snapshot(diagnosis.snapshot)
    assert "heron" not in saved
    assert diagnose_snapshot(parse_snapshot(saved, "saved")).findings == [finding]
