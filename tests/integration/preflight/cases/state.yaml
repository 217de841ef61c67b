---
- name: object-made-by-hand
  before: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"
  template: |
    {{- if .Values.settings.create }}
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings}
    {{- end }}
  values: {settings: {create: true}}
  finds:
    - {code: helm-object-not-owned, severity: error, object: ConfigMap/settings,
       says: belongs to no Helm release, value: settings.create}
  proof: {shows: cannot be imported into the current release}

- name: object-of-another-release
  before: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
      labels: {app.kubernetes.io/managed-by: Helm}
      annotations: {meta.helm.sh/release-name: other, meta.helm.sh/release-namespace: "@NS@"}
  template: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"
  finds: [{code: helm-object-not-owned, severity: error, object: ConfigMap/settings, says: belongs to release other}]
  proof: {shows: must equal "demo"}

- name: ok-object-marked-for-adoption
  before: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
      labels: {app.kubernetes.io/managed-by: Helm}
      annotations: {meta.helm.sh/release-name: demo, meta.helm.sh/release-namespace: "@NS@"}
  template: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"

- name: pending-release
  before_helm: interrupted
  template: |
    {{ include "deployment" "web" }}
              readinessProbe: {exec: {command: ["false"]}}
  finds:
    - {code: helm-release-pending, severity: error, object: HelmRelease/demo,
       says: pending-install, file: Chart.yaml}
  proof: {shows: another operation}

- name: namespace-made-twice
  namespace: absent
  template: "{apiVersion: v1, kind: Namespace, metadata: {name: '@NS@'}}"
  finds: [{code: namespace-clash, severity: warning, object: "Namespace/@NS@", says: Both Helm and the chart}]
  proof: {shows: namespaces .* already exists}

- name: ok-namespace-made-twice-on-helm-4
  helm: 4
  namespace: absent
  template: "{apiVersion: v1, kind: Namespace, metadata: {name: '@NS@'}}"

- name: other-namespace-missing
  template: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: dashboards
      namespace: {{ .Values.dashboards.namespace }}
  values: {dashboards: {namespace: "@NS@-monitoring"}}
  finds:
    - {code: namespace-missing, severity: error, object: ConfigMap/dashboards,
       says: -monitoring, value: dashboards.namespace}
  proof: {shows: namespaces .* not found}

- name: crd-missing
  template: "{apiVersion: '@NS@.example.com/v1', kind: Buoy, metadata: {name: north}}"
  finds: [{code: kind-not-served, severity: error, object: Buoy/north, says: no CRD for Buoy}]
  proof: {shows: no matches for kind "Buoy"}

- name: api-removed
  template: "{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: web}}"
  finds: [{code: kind-not-served, severity: error, object: PodDisruptionBudget/web, says: only as policy/v1}]
  proof: {shows: no matches for kind}

- name: crd-beside-its-resource
  template: |
    {{ include "crd" "@NS@" }}
    ---
    {apiVersion: "@NS@.example.com/v1", kind: Buoy, metadata: {name: north}, spec: {depth: 1}}
  finds: [{code: crd-too-late, severity: error, object: Buoy/north, says: into crds/}]
  proof: {shows: ensure CRDs are installed first}

- name: resource-breaks-the-schema-of-a-new-crd
  template: |
    {{ include "crd" "@NS@" }}
    ---
    apiVersion: "@NS@.example.com/v1"
    kind: Buoy
    metadata: {name: north, annotations: {helm.sh/hook: post-install}}
    spec:
      depth: {{ .Values.depth }}
  values: {depth: 12}
  finds:
    - {code: object-invalid, severity: error, object: Buoy/north,
       says: spec.depth is beyond its maximum of 9, value: depth}
  proof: {shows: less than or equal to 9}

- name: ok-resource-as-a-hook-after-its-crd
  template: |
    {{ include "crd" "@NS@" }}
    ---
    apiVersion: "@NS@.example.com/v1"
    kind: Buoy
    metadata: {name: north, annotations: {helm.sh/hook: post-install}}
    spec: {depth: 2}

- name: hook-deletes-a-stranger
  before: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {owner: someone}}"
  template: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, annotations: {helm.sh/hook: pre-install}}}"
  finds: [{code: hook-replaces-object, severity: warning, object: ConfigMap/settings, says: Helm will delete it}]
  proof: {probe: "get configmap settings -o jsonpath=owner=({.data.owner})", shows: 'owner=\(\)'}

- name: hook-left-from-an-earlier-try
  before: "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, annotations: {helm.sh/hook: pre-install}}}"
  template: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}}
  finds: [{code: hook-already-exists, severity: error, object: ConfigMap/settings, says: already exists}]
  proof: {shows: already exists}
