---
- name: hook-needs-an-ordinary-account
  quick: true
  template: |
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}
    ---
    {{ include "hook" (list "migrate" "pre-install" 0) }}
          serviceAccountName: app
  finds:
    - {code: hook-order, severity: error, object: Job/migrate,
       says: pre-install hook Job migrate needs ServiceAccount app}
  proof: {shows: serviceaccount "app" not found}

- name: hook-needs-a-heavier-hook
  template: |
    apiVersion: v1
    kind: Secret
    metadata: {name: database, annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "5"}}
    ---
    {{ include "hook" (list "migrate" "pre-install" -1) }}
              envFrom: [{secretRef: {name: database}}]
  finds: [{code: hook-order, severity: error, object: Job/migrate, says: weight 5 against -1}]
  proof: {shows: secret "database" not found}

- name: hook-of-equal-weight-sorts-by-name
  template: |
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, annotations: {helm.sh/hook: pre-install}}}
    ---
    {{ include "hook" (list "migrate" "pre-install" 0) }}
          serviceAccountName: runner
  finds: [{code: hook-order, severity: error, object: Job/migrate, says: then by name}]
  proof: {shows: serviceaccount "runner" not found}

- name: ok-hook-of-equal-weight-and-name-sorts-by-kind
  template: |
    {{ include "hook" (list "migrate" "pre-install,pre-upgrade" 0) }}
          serviceAccountName: migrate
    ---
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: migrate
      annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-succeeded}

- name: workload-needs-a-deleted-hook
  template: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings, annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}}
    ---
    {{ include "deployment" "web" }}
              envFrom: [{configMapRef: {name: settings}}]
  finds: [{code: hook-order, severity: error, object: Deployment/web, says: hook-succeeded deletes}]
  proof: {shows: configmap "settings" not found}

- name: workload-needs-a-post-install-hook
  template: |
    {apiVersion: v1, kind: Secret, metadata: {name: token, annotations: {helm.sh/hook: post-install}}}
    ---
    {{ include "deployment" "web" }}
              envFrom: [{secretRef: {name: token}}]
  finds: [{code: hook-order, severity: error, object: Deployment/web, says: only when the pods are ready}]
  proof: {shows: secret "token" not found}

- name: post-delete-hook-needs-an-ordinary-account
  template: |
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}
    ---
    {{ include "hook" (list "sweep" "post-delete" 0) }}
          serviceAccountName: app
  finds: [{code: hook-order, severity: warning, object: Job/sweep, says: deleted that by then}]
  proof: {then: uninstall, shows: serviceaccount "app" not found}

- name: hook-runs-before-its-binding
  template: |
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: setup, annotations: {helm.sh/hook: pre-install}}}
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: setup}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
    subjects: [{kind: ServiceAccount, name: setup}]
    ---
    {{ include "hook" (list "setup" "pre-install" 1) | replace "\"true\"" "sleep, '300'" }}
          serviceAccountName: setup
  finds:
    - {code: hook-order, severity: warning, object: RoleBinding/setup,
       says: gets its permissions from RoleBinding setup}
  proof:
    probe: get pods,rolebindings -o jsonpath=<{.items[*].kind}>
    shows: <Pod>

- name: migration-runs-before-its-database
  template: |
    {{ include "deployment" "database" }}
    ---
    {{ include "service" "database" }}
      ports: [{port: 8080}]
    ---
    {{ include "hook" (list "migrate" "pre-install" 0) | replace "\"true\"" "nc, 'database:8080'" }}
  finds: [{code: hook-order, severity: warning, object: Job/migrate, says: connect to Service database}]
  proof: {probe: logs job/migrate, shows: bad address}

- name: test-pod-restarts-for-ever
  template: |
    apiVersion: v1
    kind: Pod
    metadata: {name: check, annotations: {helm.sh/hook: test}}
    spec: {containers: [{name: main, image: "busybox:1.36", command: ["true"]}]}
  finds: [{code: hook-never-ends, severity: error, object: Pod/check, says: restartPolicy Always}]
  proof: {then: test, shows: Back-off restarting}

- name: hook-is-never-deleted
  template: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: step, annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-failed}}
  finds: [{code: hook-already-exists, severity: warning, object: ConfigMap/step, says: next run fails}]
  proof: {then: upgrade, shows: already exists}

- name: claim-is-an-upgrade-hook
  template: |
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
  finds:
    - {code: upgrade-loses-data, severity: warning, object: PersistentVolumeClaim/data,
       says: every upgrade deletes it}
  proof: {changes: "get pvc data -o jsonpath={.metadata.uid}"}
