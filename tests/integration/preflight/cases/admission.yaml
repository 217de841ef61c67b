---
- name: number-where-a-string-belongs
  template: |
    {{ include "deployment" "web" }}
              env: [{name: PORT, value: 8080}]
  finds: [{code: object-invalid, severity: error, object: Deployment/web, says: Quote the value}]
  proof: {shows: cannot unmarshal number}

- name: invalid-object-in-an-absent-namespace
  quick: true
  namespace: absent
  template: |
    apiVersion: v1
    kind: Service
    metadata:
      name: web
    spec:
      ports:
        - port: {{ .Values.service.port }}
  values: {service: {port: 70000}}
  finds: [{code: object-invalid, severity: error, object: Service/web, says: between 1 and 65535, value: service.port}]
  proof: {shows: between 1 and 65535}

- name: unknown-field-on-helm-3
  template: &misplaced |
    {{ include "deployment" "web" }}
              nodeSelector: {disk: fast}
  finds: [{code: unknown-field, severity: warning, object: Deployment/web, says: Helm 3 drops it}]
  proof: {probe: "get deployment web -o jsonpath=<{..nodeSelector}>", shows: <>}

- name: unknown-field-on-helm-4
  helm: 4
  template: *misplaced
  finds: [{code: object-invalid, severity: error, object: Deployment/web, says: nodeSelector}]
  proof: {shows: field not declared in schema}

- name: variable-set-twice
  template: &twice |
    {{ include "deployment" "web" }}
              env: [{name: MODE, value: a}, {name: MODE, value: b}]
  finds: [{code: duplicate-list-entry, severity: warning, object: Deployment/web, says: MODE}]
  proof: {shows: hides previous definition}

- name: variable-set-twice-on-helm-4
  helm: 4
  template: *twice
  finds: [{code: object-invalid, severity: error, object: Deployment/web, says: duplicate entries}]
  proof: {shows: duplicate entries}

- name: pod-security-behind-a-new-account
  quick: true
  labels: {pod-security.kubernetes.io/enforce: restricted}
  until_refused: run probe --image=busybox --dry-run=server
  template: |
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}
    ---
    {{ include "deployment" "web" }}
          serviceAccountName: app
  finds: [{code: pod-security, severity: error, object: Deployment/web, says: runAsNonRoot}]
  proof: {shows: forbidden. violates PodSecurity}

- name: pod-security-of-the-charts-own-namespace
  template: |
    apiVersion: v1
    kind: Namespace
    metadata: {name: "@NS@-agents", labels: {pod-security.kubernetes.io/enforce: baseline}}
    ---
    {{ include "deployment" "agent" | replace "  name: agent" "  name: agent\n  namespace: @NS@-agents" }}
          hostPID: true
  finds: [{code: pod-security, severity: error, object: Deployment/agent, says: hostPID is true}]
  proof: {probe: get events -n @NS@-agents, shows: forbidden. violates PodSecurity}

- name: limit-range-maximum
  before: "{apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {memory: 32Mi}}]}}"
  template: |
    {{ include "deployment" "web" }}
              resources: {limits: {memory: 64Mi}}
  finds: [{code: limit-range, severity: error, object: Deployment/web, says: 32Mi}]
  proof: {shows: maximum memory usage per Container}

- name: quota-over-all-replicas
  before: "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.memory: 40Mi}}}"
  template: |
    {{ include "deployment" "web" }}
              resources: {requests: {memory: 16Mi}}
      replicas: 3
  finds: [{code: quota-exceeded, severity: error, object: Deployment/web, says: 40Mi}]
  proof: {shows: exceeded quota}

- name: quota-wants-limits
  before: "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {limits.memory: 1Gi}}}"
  template: '{{ include "deployment" "web" }}'
  finds: [{code: quota-needs-resources, severity: error, object: Deployment/web, says: limits.memory}]
  proof: {shows: must specify limits.memory}

- name: no-node-fits
  template: |
    {{ include "deployment" "web" }}
          nodeSelector:
            {{- toYaml .Values.nodeSelector | nindent 8 }}
  values: {nodeSelector: {disk: optical}}
  finds: [{code: no-node-matches, severity: error, object: Deployment/web, says: disk=optical}]
  proof: {shows: node affinity/selector}

- name: policy-refuses
  before: |
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: "@NS@"}
    spec:
      matchConstraints:
        namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "@NS@"}}
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
      validations: [{expression: "false", message: pods need a cost centre}]
    ---
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: "@NS@"}
    spec: {policyName: "@NS@", validationActions: [Deny]}
  until_refused: run probe --image=busybox --dry-run=server
  template: '{{ include "deployment" "web" }}'
  finds: [{code: admission-denied, severity: error, object: Deployment/web, says: pods need a cost centre}]
  proof: {shows: pods need a cost centre}

- name: root-under-run-as-non-root
  template: |
    {{ include "deployment" "web" }}
              securityContext: {runAsUser: 0}
          securityContext: {runAsNonRoot: true}
  finds: [{code: run-as-non-root, severity: error, object: Deployment/web, says: runAsUser 0}]
  proof: {shows: breaks non-root policy}

- name: image-without-its-tag
  template: '{{ include "deployment" "web" | replace "busybox:1.36" "\"busybox:\"" }}'
  finds: [{code: image-name-invalid, severity: error, object: Deployment/web, says: tag is empty}]
  proof: {shows: InvalidImageName}

- name: stateful-set-name-too-long
  template: |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: {{ repeat 60 "a" }}
    spec:
      selector: {matchLabels: {app: db}}
      {{ include "pod" "db" }}
  finds:
    - {code: name-too-long, severity: error, object: StatefulSet/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa,
       says: 60 characters}
  proof: {shows: must be no more than 63}

- name: config-map-too-large
  template: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: big}, data: {text: {{ repeat 1100000 "a" }} }}
  finds: [{code: object-too-large, severity: error, object: ConfigMap/big, says: "1048576"}]
  proof: {shows: Too long}

- name: release-too-large
  ballast: {files/manual.bin: 800000}
  template: "{apiVersion: v1, kind: ConfigMap, metadata: {name: small}}"
  finds:
    - {code: release-too-large, severity: error, object: HelmRelease/demo,
       says: files/manual.bin, file: files/manual.bin}
  proof: {shows: sh.helm.release.* Too long}

- name: ok-large-files-that-helm-ignores
  ballast: {files/manual.bin: 700000, docs/video.bin: 800000}
  files: {.helmignore: "docs/\n"}
  template: "{apiVersion: v1, kind: ConfigMap, metadata: {name: small}}"

- name: node-port-asked-for-twice
  template: |
    {{- range list "a" "b" }}
    ---
    {apiVersion: v1, kind: Service, metadata: {name: {{ . }} }, spec: {type: NodePort, ports: [{port: 80, nodePort: @PORT@}]}}
    {{- end }}
  finds: [{code: node-port-clash, severity: error, object: Service/b, says: "@PORT@"}]
  proof: {shows: already allocated}

- name: claims-of-all-replicas-pass-the-quota
  before: "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.storage: 3Mi}}}"
  template: |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 2
      podManagementPolicy: Parallel
      selector: {matchLabels: {app: db}}
      volumeClaimTemplates:
        - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Mi}}}}
      {{ include "pod" "db" }}
  finds: [{code: quota-exceeded, severity: error, object: StatefulSet/db, says: 4Mi of requests.storage}]
  proof: {shows: exceeded quota}

- name: the-charts-own-limit-range
  template: |
    {apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {memory: 32Mi}}]}}
    ---
    {{ include "deployment" "web" }}
              resources: {limits: {memory: 64Mi}}
  finds: [{code: limit-range, severity: error, object: Deployment/web, says: above the maximum of 32Mi}]
  proof: {shows: maximum memory usage per Container}

- name: more-replicas-than-nodes
  template: |
    {{ include "deployment" "web" }}
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {topologyKey: kubernetes.io/os, labelSelector: {matchLabels: {app: web}}}
      replicas: 2
  finds: [{code: pod-affinity-unmet, severity: error, object: Deployment/web, says: room for 1}]
  proof: {shows: anti-affinity rules}
