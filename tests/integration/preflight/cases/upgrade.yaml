---
- name: version-in-the-selector
  quick: true
  template: |
    {{ include "deployment" "web" | replace "app: web" (printf "app: web, build: v%s" .Chart.AppVersion) }}
  finds: [{code: immutable-field-changes, severity: warning, object: Deployment/web, says: matchLabels.build=v1.0.0}]
  proof: {then: upgrade, shows: field is immutable}

- name: chart-label-on-a-claim-template
  template: |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 0
      selector: {matchLabels: {app: db}}
      volumeClaimTemplates:
        - metadata: {name: data, labels: {chart: demo-{{ .Chart.Version }} }}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
      {{ include "pod" "db" }}
  finds: [{code: immutable-field-changes, severity: warning, object: StatefulSet/db, says: volumeClaimTemplates}]
  proof: {then: upgrade, shows: updates to statefulset spec}

- name: ordinary-job-holds-the-revision
  template: |
    apiVersion: batch/v1
    kind: Job
    metadata: {name: seed}
    spec:
      {{ include "pod" "seed" }}
              command: [echo, "{{ $.Release.Revision }}"]
          restartPolicy: Never
  finds: [{code: immutable-field-changes, severity: warning, object: Job/seed, says: Make the Job a hook}]
  proof: {then: upgrade, shows: field is immutable}

- name: ok-job-named-by-revision-and-pods-restarted-on-purpose
  template: |
    apiVersion: batch/v1
    kind: Job
    metadata: {name: seed-{{ .Release.Revision }} }
    spec:
      {{ include "pod" "seed" }}
              command: [echo, {{ now | quote }}]
          restartPolicy: Never
    ---
    {{ include "deployment" "web" | replace "      labels:" (printf "      annotations: {roll: a%s}\n      labels:" (randAlpha 5)) }}

- name: selector-differs-from-the-installed-one
  before_helm: installed
  earlier_values: {track: blue}
  template: |
    {{ include "deployment" "web" | replace "app: web" (printf "app: web, track: %s" .Values.track) }}
  values: {track: green}
  finds: [{code: field-immutable, severity: error, object: Deployment/web, says: spec.selector}]
  proof: {shows: field is immutable}

- name: ok-upgrade-of-the-installed-release
  before_helm: installed
  earlier_values: {replicas: 1}
  template: |
    {{ include "deployment" "web" }}
      replicas: {{ .Values.replicas }}
    ---
    {{ include "service" "web" }}
      type: NodePort
      ports: [{port: 8080, nodePort: @PORT@}]
  values: {replicas: 2}

- name: random-password
  template: |
    {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: {{ randAlpha 16 | quote }} }}
  finds: [{code: value-differs-every-render, severity: warning, object: Secret/login, says: data.password}]
  proof: {changes: &login "get secret login -o jsonpath={.data}"}

- name: ok-password-kept-by-lookup
  quick: true
  template: |
    {{- $old := (lookup "v1" "Secret" .Release.Namespace "login").data | default dict }}
    apiVersion: v1
    kind: Secret
    metadata: {name: login}
    data: {password: {{ $old.password | default (randAlpha 16 | b64enc) }} }
  proof: {keeps: *login}

- name: lookup-keeps-one-key-of-two
  template: |
    {{- $old := ("login" | lookup "v1" "Secret" .Release.Namespace).data | default dict }}
    apiVersion: v1
    kind: Secret
    metadata: {name: login}
    data:
      password: {{ $old.password | default (randAlpha 16 | b64enc) }}
      salt: {{ randAlpha 16 | b64enc }}
  finds: [{code: value-differs-every-render, severity: warning, object: Secret/login, says: random data.salt on}]
  proof: {changes: *login}

- name: lookup-of-another-name
  template: |
    {{- /* The lookup function keeps the password. */}}
    {{- $old := (lookup "v1" "Secret" .Release.Namespace "demo-login").data | default dict }}
    apiVersion: v1
    kind: Secret
    metadata: {name: login}
    data: {password: {{ $old.password | default (randAlpha 16 | b64enc) }} }
  finds: [{code: value-differs-every-render, severity: warning, object: Secret/login, says: data.password}]
  proof: {changes: *login}

- name: lookup-encodes-twice
  template: |
    {{- $old := (lookup "v1" "Secret" .Release.Namespace "login").data | default dict }}
    apiVersion: v1
    kind: Secret
    metadata: {name: login}
    data: {password: {{ $old.password | default (randAlpha 16) | b64enc }} }
  finds: [{code: value-differs-every-render, severity: warning, object: Secret/login, says: encodes it again}]
  proof: {changes: *login}

- name: secret-rendered-only-while-absent
  template: |
    {{- if not (lookup "v1" "Secret" .Release.Namespace "login") }}
    {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: {{ randAlpha 16 | quote }} }}
    {{- end }}
    ---
    {{ include "deployment" "web" }}
              envFrom: [{secretRef: {name: login}}]
  finds: [{code: upgrade-loses-data, severity: warning, object: Secret/login, says: Deployment web still needs it}]
  proof: {changes: *login}

- name: upgrade-asks-for-a-value
  template: |
    {{- if .Release.IsUpgrade }}{{ required "give the present password" .Values.password }}{{ end }}
    {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
  finds: [{code: upgrade-does-not-render, severity: warning, object: HelmRelease/demo, says: give the present password}]
  proof: {then: upgrade, shows: give the present password}

- name: replicas-beside-an-autoscaler
  helm: 4
  template: |
    {{ include "deployment" "web" }}
      replicas: 1
    ---
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
      minReplicas: 2
      maxReplicas: 3
      metrics: [{type: Pods, pods: {metric: {name: load}, target: {type: AverageValue, averageValue: "1"}}}]
  finds: [{code: field-shared, severity: warning, object: Deployment/web, says: spec.replicas}]
  proof: {do: "wait deployment/web --for=jsonpath={.spec.replicas}=2 --timeout=90s", then: upgrade, shows: conflict}

- name: rules-of-an-aggregated-role
  helm: 4
  template: |
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: "@NS@"}
    aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}
    rules: []
  finds: [{code: field-shared, severity: warning, object: "ClusterRole/@NS@", says: sets rules}]
  proof: {do: "wait clusterrole/@NS@ --for=jsonpath={.rules[0].verbs} --timeout=90s", then: upgrade, shows: conflict}

- name: empty-ca-bundle-beside-its-filler
  helm: 4
  template: |
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: "@NS@"}
    rules: [{apiGroups: [admissionregistration.k8s.io], resources: ["*"], resourceNames: ["@NS@"], verbs: [patch]}]
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: "@NS@"}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "@NS@"}
    subjects: [{kind: ServiceAccount, name: web, namespace: "@NS@"}]
    ---
    {{ include "deployment" "web" }}
          serviceAccountName: web
    ---
    {{ include "service" "web" }}
      ports: [{port: 443, targetPort: 8080}]
    ---
    {{ include "webhook" . }}
          caBundle: ""
  finds: [{code: field-shared, severity: warning, object: "ValidatingWebhookConfiguration/@NS@", says: caBundle}]
  proof:
    do: >-
      patch validatingwebhookconfiguration @NS@
      -p {"webhooks":[{"name":"guard.example.com","clientConfig":{"caBundle":"Q0E="}}]}
    then: upgrade
    shows: conflict
