# SPDX-License-Identifier: GPL-3.0-or-later
"""The error messages of Helm, kubectl and Go, and what they mean. A more specific entry comes before a general one."""

from __future__ import annotations

from .matching import LOCALHOST, KnownError
from .node_errors import AMBIGUOUS
from .refusals import Reason

CODES = {
    "kind-not-served": "The cluster does not serve a kind in that API version.",
    "object-invalid": "The API server refuses an object as invalid.",
    "object-too-large": "An object is larger than the API server accepts.",
    "field-immutable": "A change would alter an immutable field.",
    "field-conflict": "Server-side apply conflicts with another field manager.",
    "namespace-terminating": "The namespace is being deleted.",
    "yaml-invalid": "A file is not valid YAML.",
    "helm-name-in-use": "A release of that name exists already.",
    "helm-object-not-owned": "An object exists already and does not belong to the release.",
    "helm-template-error": "A message from Helm says that a template fails.",
    "helm-values-invalid": "A message from Helm says that the values break the chart's schema.",
    "helm-dependencies-missing": "A chart's dependencies have not been built.",
    "helm-chart-not-found": "Helm cannot find the chart or its repository.",
    "helm-kube-version": "A message from Helm says that the chart needs another Kubernetes version.",
    "cluster-not-configured": "The client found no kubeconfig.",
    "cluster-certificate": "A server's certificate is not accepted.",
    "cluster-credentials": "The cluster does not accept the credentials.",
    "cluster-unreachable": "The API server cannot be reached.",
    "go-version": "The installed Go is too old for the module.",
    "go-modules": "Go modules are out of date or cannot be fetched.",
    "go-generated-code": "Generated Go code is out of date.",
    "go-compile": "Go code does not compile.",
    "tool-missing": "A program is not installed on the task's host.",
    "wait-timed-out": "A wait ran out of time, and the message does not say why.",
}

_RELEASE = "HelmRelease/release"

_API = (
    KnownError(
        "webhook-unreachable",
        Reason.WEBHOOK_FAILED.value,
        "Webhook/{by}",
        "The API server cannot call admission webhook {by}, and so refuses the request: {why}",
        "Start or repair the webhook's back end, or remove its configuration if its owner was uninstalled.",
    ),
    *(
        KnownError(
            "admission-denied",
            reason.value,
            "Webhook/{by}",
            "Admission policy {by} denied the request: {why}",
            "Change the object to meet the policy, or have it exempted.",
        )
        for reason in (Reason.WEBHOOK_DENIED, Reason.POLICY_DENIED)
    ),
    KnownError(
        "permission-denied",
        Reason.FORBIDDEN.value,
        "User/{user}",
        '{user} has no permission to {verb} {resource} in API group "{group}"{place}.',
        'Bind a role with the rule apiGroups: ["{group}"], resources: ["{resource}"], verbs: ["{verb}"] to {user}.',
    ),
    KnownError(
        "permission-denied",
        Reason.ESCALATION.value,
        "User/{user}",
        "{user} may not grant permissions that it does not hold itself.",
        "Install as a user who holds every permission in the role, or who has the verbs escalate and bind.",
    ),
    KnownError(
        "kind-not-served",
        r'no matches for kind "(?P<kind>[^"]+)" in version "(?P<version>[^"]+)"',
        "CustomResourceDefinition/{kind}",
        "The cluster does not serve {kind} in {version}: its CRD is not installed, or that API version was removed.",
        "Install the CRD first, or use an apiVersion that `kubectl api-resources` lists for {kind}.",
    ),
    KnownError(
        "api-service-unavailable",
        r"unable to retrieve the complete list of server APIs: (?P<group>[^/ ]+)/(?P<version>\w+)",
        "APIService/{version}.{group}",
        "Discovery fails because the aggregated API {group}/{version} does not answer.",
        "Repair the Service behind APIService {version}.{group}, or delete the APIService if it is left over.",
    ),
    KnownError(
        "field-immutable",
        Reason.IMMUTABLE.value,
        "{kind}/{name}",
        "{field} of {kind} {name} is immutable, and the change would alter it.",
        "Keep the old value, or delete {kind} {name} so that it is created again. Deleting it causes downtime.",
    ),
    KnownError(
        "object-invalid",
        Reason.INVALID.value,
        "{kind}/{name}",
        "The API server refuses {kind} {name} as invalid: {why}",
        "Correct that field in the manifest or in the value that fills it.",
    ),
    *(
        KnownError(
            "object-invalid",
            reason.value,
            "File/manifest",
            "A manifest does not fit its schema: {why}.",
            "Correct the field's spelling, indentation or type; a number or boolean where text is wanted needs quotes.",
        )
        for reason in (Reason.UNKNOWN_FIELD, Reason.WRONG_TYPE)
    ),
    KnownError(
        "field-conflict",
        Reason.FIELD_CONFLICT.value,
        "FieldManager/{by}",
        "Server-side apply conflicts with field manager {by}{why}",
        "Leave those fields to {by}, or take them over with --force-conflicts.",
    ),
    *(
        KnownError(
            "quota-exceeded",
            reason.value,
            "ResourceQuota/{by}",
            "ResourceQuota {by} refuses the request: {why}",
            "Set or lower the resources that it counts, or raise the quota.",
        )
        for reason in (Reason.QUOTA_EXCEEDED, Reason.QUOTA_NEEDS_RESOURCES)
    ),
    KnownError(
        "pod-security",
        Reason.POD_SECURITY.value,
        "File/manifest",
        "The pod violates Pod Security level {by}: {why}",
        "Set those fields in the pod's securityContext, or use a namespace with a lower level.",
    ),
    KnownError(
        "namespace-missing",
        Reason.NAMESPACE_MISSING.value,
        "Namespace/{by}",
        "Namespace {by} does not exist.",
        "Create it first, or give Helm --create-namespace.",
    ),
    KnownError(
        "namespace-terminating",
        Reason.NAMESPACE_TERMINATING.value,
        "Namespace/{by}",
        "Namespace {by} is being deleted, so nothing can be created in it.",
        "Wait until it is gone. If it stays, diagnose that namespace to see what blocks the deletion.",
    ),
    KnownError(
        "object-too-large",
        Reason.TOO_LARGE.value,
        "File/manifest",
        "An object is larger than the API server accepts: {why}.",
        "Apply it server-side, which writes no last-applied annotation, or leave large files out of it.",
    ),
)

_HELM = (
    KnownError(
        "helm-release-pending",
        r"another operation \(install/upgrade/rollback\) is in progress",
        _RELEASE,
        "The Helm release is pending: another operation is running, or one was killed before it finished.",
        "If none is running, roll back to the last deployed revision, or uninstall a release that never had one.",
    ),
    KnownError(
        "helm-release-failed",
        r'"(?P<name>[^"]+)" has no deployed releases',
        "HelmRelease/{name}",
        "Helm cannot upgrade {name}, because no revision of it was ever deployed.",
        "Uninstall {name}, then install it again.",
    ),
    KnownError(
        "helm-name-in-use",
        r"cannot re-?use a name that is still in use",
        _RELEASE,
        "A Helm release of that name already exists in the namespace, perhaps failed or pending.",
        "Use `helm upgrade --install`, another name, or uninstall the release first.",
    ),
    KnownError(
        "helm-object-not-owned",
        r'(?P<kind>\w+) "(?P<name>[^"]+)" in namespace "(?P<namespace>[^"]*)" exists and cannot be imported',
        "{kind}/{name}",
        "{kind} {name} already exists and does not belong to this Helm release.",
        "Rename it in the chart, remove the existing one, or adopt it with Helm's --take-ownership.",
    ),
    KnownError(
        "helm-template-error",
        r"(?:execution|parse) error (?:at|in) \((?P<file>[^:)]+):(?P<line>\d+)[:\d]*\): (?P<why>.*)",
        "File/{file}",
        "Template {file} fails at line {line}: {why}",
        "Give the value that it asks for, or correct the template at that line.",
    ),
    KnownError(
        "helm-template-error",
        r'.* (?P<file>[^: ]+):(?P<line>\d+)[:\d]*: executing "[^"]*" at <(?P<what>[^>]*)>: (?P<why>.*)',
        "File/{file}",
        "Template {file} fails at line {line}, on {what}: {why}",
        "Set the value that {what} reads, or guard it in the template.",
    ),
    KnownError(
        "yaml-invalid",
        r"(?:YAML parse error on|error parsing|failed to parse) (?P<file>[^\s:]+): (?P<why>.*)",
        "File/{file}",
        "{file} is not valid YAML, or does not render to it: {why}",
        "Correct the indentation or quoting there; for a template, see its output with `helm template --debug`.",
    ),
    KnownError(
        "helm-values-invalid",
        r"^- (?:at '(?P<pointer>[^']*)'|(?P<path>[\w.()]+)): "
        r"(?P<why>.*(?:required|want|[Ee]xpected|allowed|must|missing).*)",
        "Chart/values {pointer}{path}",
        "The values do not meet the chart's schema at '{pointer}{path}': {why}",
        "Correct that value; values.schema.json in the chart says what is allowed.",
    ),
    KnownError(
        "helm-dependencies-missing",
        r"missing in charts/ directory: (?P<names>.*)",
        "Chart/{names}",
        "The chart's dependencies {names} are not in its charts/ folder.",
        "Run `helm dependency build` in the chart.",
    ),
    KnownError(
        "helm-chart-not-found",
        r"(?P<why>repo \S+ not found|chart \"[^\"]+\".* not found in .*|no repository definition for \S+"
        r"|path \"[^\"]+\" not found|Chart\.yaml file is missing|failed to download \"[^\"]+\".*)",
        "Chart/chart",
        "Helm cannot find the chart: {why}",
        "Check the chart's name, path and version, and run `helm repo add` and `helm repo update`.",
    ),
    KnownError(
        "helm-kube-version",
        r"chart requires kubeVersion: (?P<wanted>.*) which is incompatible with Kubernetes (?P<have>\S+)",
        "Chart/chart",
        "The chart requires Kubernetes {wanted}, and the cluster has {have}.",
        "Use a chart version for this cluster. A constraint needs the suffix -0 to match a version like 1.34.0-gke.",
    ),
    KnownError(
        "job-failed",
        r"job (?P<name>\S+) failed: (?P<why>\w+)",
        "Job/{name}",
        "Hook Job {name} failed with {why}.",
        "Diagnose the release's namespace: the reason is in the log of that Job's pods.",
    ),
)

_CONNECTION = (
    KnownError(
        "cluster-not-configured",
        r"(?:localhost|127\.0\.0\.1):8080\b.*refused|no configuration has been provided|Invalid kube-config file",
        LOCALHOST,
        "No kubeconfig was found, so the client has no cluster to talk to (it falls back to localhost:8080).",
        "Set KUBECONFIG for the user that runs the task; `become` changes the home folder.",
    ),
    KnownError(
        "cluster-certificate",
        r"x509: (?P<why>[^\"]*)",
        LOCALHOST,
        "The server's TLS certificate is not accepted: {why}",
        "Fetch the present kubeconfig or CA, use an address that the certificate names, and check the clock.",
    ),
    KnownError(
        "cluster-credentials",
        r"You must be logged in to the server|asked for the client to provide credentials|getting credentials: exec",
        LOCALHOST,
        "The cluster does not accept the credentials: they are missing, wrong or expired.",
        "Log in again or renew the kubeconfig, and check that its credential program is installed.",
    ),
    KnownError(
        "cluster-unreachable",
        r"(?:[Cc]luster unreachable|Unable to connect to the server|The connection to the server):? (?P<why>.*)",
        LOCALHOST,
        "The cluster's API server cannot be reached: {why}",
        "Check that the cluster runs, that the kubeconfig's context points at it, and any VPN or proxy.",
    ),
)

_GO = (
    KnownError(
        "go-version",
        r"(?P<why>requires go ?>= ?[\d.]+.*|invalid go version .*|package \S+ is not in (?:GOROOT|std).*"
        r"|toolchain not available|module requires Go [\d.]+)",
        "File/go.mod",
        "The installed Go is older than the module needs: {why}",
        "Install the Go version that go.mod names, or let GOTOOLCHAIN=auto fetch it.",
    ),
    KnownError(
        "go-modules",
        r"(?P<why>missing go\.sum entry[^;]*|no required module provides package [^\s;]+|updates to go\.mod needed"
        r"|inconsistent vendoring|go\.mod file not found)",
        "File/go.mod",
        "The module's dependency files are missing or out of date: {why}",
        "Run `go mod tidy` in the module's folder, and `go mod vendor` if it has a vendor folder.",
    ),
    KnownError(
        "go-modules",
        r"go: (?P<module>\S+@\S+?):? (?P<why>.*(?:dial tcp|unknown revision|40[134] |410 |checksum mismatch).*)",
        "File/go.mod",
        "Go cannot fetch {module}: {why}",
        "Check the version, and GOPROXY, GOPRIVATE and the network on this host.",
    ),
    KnownError(
        "go-generated-code",
        r"(?P<file>\S+\.go):(?P<line>\d+):\d+: .*(?P<why>missing method DeepCopy\w*|DeepCopy\w* undefined)",
        "File/{file}",
        "{file} does not compile at line {line}, because generated code is out of date: {why}.",
        "Run controller-gen's object generator (`make generate`), then build again.",
    ),
    KnownError(
        "go-compile",
        r"(?P<file>\S+\.go):(?P<line>\d+):\d+: (?P<why>.*)",
        "File/{file}",
        "{file} does not compile at line {line}: {why}",
        "Correct the code at that line.",
    ),
)

_GENERAL = (
    KnownError(
        "tool-missing",
        r"(?:exec: \"|required executable \"?|sh: (?:\d+: |line \d+: )?)(?P<name>[-\w./]+)\"?"
        r"(?:: executable file not found|: (?:command )?not found| in paths)",
        "Host/{name}",
        "The program {name} is not installed, or not on the task's PATH.",
        "Install {name} on the task's host, or give its full path.",
    ),
    KnownError(
        "wait-timed-out",
        r"timed out waiting for the condition|context deadline exceeded|exceeded its progress deadline|not ready",
        _RELEASE,
        "A wait ran out of time before the objects were ready. The message does not say why.",
        "Diagnose the namespace that was being waited for.",
        last_resort=True,
    ),
)

KNOWN_ERRORS = (*_API, *_HELM, *_GO, *_CONNECTION, *AMBIGUOUS, *_GENERAL)
