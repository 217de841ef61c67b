---
- name: secret-that-nothing-makes
  template: |
    {{ include "deployment" "web" }}
              envFrom:
                - secretRef:
                    name: {{ .Values.existingSecret }}
  values: {existingSecret: database-login}
  finds:
    - {code: secret-missing, severity: error, object: Secret/database-login,
       says: database-login, value: existingSecret}
  proof: {shows: secret "database-login" not found}

- name: target-port-with-another-name
  quick: true
  template: |
    {{ include "deployment" "web" }}
              ports: [{name: server, containerPort: 8080}]
    ---
    {{ include "service" "web" }}
      ports: [{port: 80, targetPort: http}]
  finds: [{code: service-port-mismatch, severity: error, object: Service/web, says: http}]
  proof: {probe: "get endpointslices -o jsonpath=<{..conditions.ready}:{..ports[*].port}>", shows: "<true:>"}

- name: selector-matches-nothing
  template: |
    {{ include "deployment" "web" }}
    ---
    {{ include "service" "web" | replace "app: web" "app: webb" }}
      ports: [{port: 8080}]
  finds: [{code: service-selects-nothing, severity: error, object: Service/web, says: app=webb}]
  proof: {probe: "get pods,endpointslices -o jsonpath=<{..phase}:{..addresses}>", shows: "<Running:>"}

- name: sub-path-names-no-key
  template: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {app.yml: "a: 1"}}
    ---
    {{ include "deployment" "web" }}
              volumeMounts: [{name: settings, mountPath: /app.yaml, subPath: app.yaml}]
          volumes: [{name: settings, configMap: {name: settings}}]
  finds: [{code: sub-path-missing, severity: warning, object: Deployment/web, says: holds only app.yml}]
  proof: {probe: exec deployment/web -- stat -c %F /app.yaml, shows: directory}

- name: webhook-intercepts-its-own-pods
  template: |
    {{ include "deployment" "web" }}
    ---
    {{ include "service" "web" }}
      ports: [{port: 443, targetPort: 8080}]
    ---
    {{ include "webhook" . }}
          caBundle: {{ (genCA "ca" 1).Cert | b64enc }}
        rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  finds:
    - {code: webhook-blocks-itself, severity: warning, object: "ValidatingWebhookConfiguration/@NS@",
       says: guard.example.com}
  # Whether the very first pod slips through is a race, so the probe asks for one like it.
  proof: {probe: run web --image=busybox --labels=app=web --dry-run=server, shows: failed calling webhook}

- name: webhook-without-its-service
  template: |
    {{ include "webhook" . }}
          caBundle: {{ (genCA "ca" 1).Cert | b64enc }}
        rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]
  finds: [{code: webhook-unreachable, severity: error, object: "ValidatingWebhookConfiguration/@NS@", says: web}]
  proof: {probe: create secret generic probe --dry-run=server, shows: service "web" not found}

- name: webhook-intercepts-a-later-object
  template: |
    {{ include "deployment" "web" }}
    ---
    {{ include "service" "web" }}
      ports: [{port: 443, targetPort: 8080}]
    ---
    {{ include "webhook" . | replace "metadata:\n" "metadata:\n  annotations: {helm.sh/hook: pre-install}\n" }}
          caBundle: {{ (genCA "ca" 1).Cert | b64enc }}
        rules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
    ---
    {{ include "hook" (list "pause" "pre-install" 1) }}
  finds:
    - {code: webhook-not-ready-in-time, severity: error, object: "ValidatingWebhookConfiguration/@NS@",
       says: Deployment web}
  proof: {shows: failed calling webhook}

- name: dead-webhook-on-the-cluster
  before: |
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: "@NS@"}
    webhooks:
      - name: leftover.example.com
        admissionReviewVersions: [v1]
        sideEffects: None
        namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "@NS@"}}
        clientConfig: {service: {name: gone, namespace: "@NS@"}}
        rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [serviceaccounts]}]
  until_refused: create serviceaccount probe --dry-run=server
  template: |
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}
    ---
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: b}}
  finds: [{code: webhook-unreachable, severity: error, object: ServiceAccount/a, says: leftover.example.com}]
  proof: {shows: failed calling webhook}

- name: webhook-with-no-ca
  files: &tls_server
    templates/_server.tpl: |
      {{ define "server" -}}
      apiVersion: v1
      kind: Secret
      metadata: {name: tls, annotations: {helm.sh/hook: pre-install}}
      data: {tls.crt: {{ .Cert | b64enc }}, tls.key: {{ .Key | b64enc }} }
      ---
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: server}
      data:
        nginx.conf: |
          daemon off; user root; pid /dev/shm/pid; error_log stderr; events {}
          http { access_log off; server {
            listen 8443 ssl; ssl_certificate /tls/tls.crt; ssl_certificate_key /tls/tls.key; return 418; } }
      ---
      {{ include "deployment" "web" | replace "busybox:1.36" "nginx:1.16.0"
        | replace "httpd, -f, -p, \"8080\"" "nginx, -c, /server/nginx.conf" }}
                readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 1}
                volumeMounts: [{name: tls, mountPath: /tls}, {name: server, mountPath: /server}]
            volumes: [{name: tls, secret: {secretName: tls}}, {name: server, configMap: {name: server}}]
      ---
      {{ include "service" "web" }}
        ports: [{port: 443, targetPort: 8443}]
      {{- end }}
  template: |
    {{ include "server" (genSelfSignedCert "web" nil (list "web.@NS@.svc") 1) }}
    ---
    {{ include "webhook" . }}
        rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [resourcequotas]}]
  finds:
    - {code: webhook-not-trusted, severity: error, object: "ValidatingWebhookConfiguration/@NS@",
       says: caBundle is empty}
  proof: {probe: &call create quota probe --dry-run=server, shows: signed by unknown authority}

- name: webhook-with-another-ca
  files: *tls_server
  template: |
    {{ include "server" (genSignedCert "web" nil (list "web.@NS@.svc") 1 (genCA "one" 1)) }}
    ---
    {{ include "webhook" . }}
          caBundle: {{ (genCA "other" 1).Cert | b64enc }}
        rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [resourcequotas]}]
  finds: [{code: webhook-not-trusted, severity: error, object: "ValidatingWebhookConfiguration/@NS@", says: Secret tls}]
  proof: {probe: *call, shows: signed by unknown authority}

- name: webhook-certificate-for-another-name
  files: *tls_server
  template: |
    {{- $ca := genCA "ca" 1 }}
    {{ include "server" (genSignedCert "web.@NS@.svc" nil (list "web.default.svc") 1 $ca) }}
    ---
    {{ include "webhook" . }}
          caBundle: {{ $ca.Cert | b64enc }}
        rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [resourcequotas]}]
  finds:
    - {code: webhook-not-trusted, severity: error, object: "ValidatingWebhookConfiguration/@NS@",
       says: Hostname mismatch}
  proof: {probe: *call, shows: certificate is valid for web.default.svc}

- name: ok-webhook-with-its-own-ca
  files: *tls_server
  template: |
    {{- $ca := genCA "ca" 1 }}
    {{ include "server" (genSignedCert "web" nil (list "web.@NS@.svc") 1 $ca) }}
    ---
    {{ include "webhook" . }}
          caBundle: {{ $ca.Cert | b64enc }}
        rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [resourcequotas]}]
  proof: {probe: *call, shows: "418|unknown \\(post"}

- name: address-of-a-service-that-is-named-otherwise
  template: |
    {{ include "deployment" "demo-database" }}
    ---
    {{ include "service" "demo-database" }}
      ports: [{port: 8080}]
    ---
    {{ include "deployment" "web" }}
              env: [{name: DATABASE_URL, value: "http://demo-db:8080"}]
  finds: [{code: service-missing, severity: warning, object: Deployment/web, says: "Did you mean 'demo-database'"}]
  proof: {probe: "exec deployment/web -- nc demo-db 8080", shows: bad address}

- name: address-with-the-pods-port
  template: |
    {{ include "deployment" "web" }}
              env: [{name: SELF_URL, value: "http://web:8080"}]
    ---
    {{ include "service" "web" }}
      ports: [{port: 80, targetPort: 8080}]
  finds: [{code: wrong-address, severity: warning, object: Deployment/web, says: has only port 80}]
  proof:
    do: wait endpointslices --all --for=jsonpath={.endpoints[0].conditions.ready}=true --timeout=90s
    probe: exec deployment/web -- nc -w 2 web 8080
    shows: exit code 1

- name: variable-used-before-it-is-set
  template: |
    {{ include "deployment" "web" }}
              env: [{name: GREETING, value: "hello $(WHO)"}, {name: WHO, value: world}]
  finds: [{code: variable-not-expanded, severity: warning, object: Deployment/web, says: Move WHO before GREETING}]
  proof: {probe: exec deployment/web -- env, shows: 'hello \$\(WHO\)'}

- name: ok-services-and-bindings-for-what-an-operator-makes
  template: |
    {apiVersion: v1, kind: ServiceAccount, metadata: {name: operator}}
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: operator}
    rules: [{apiGroups: [apps], resources: [statefulsets], verbs: [create]}]
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: operator}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator}
    subjects: [{kind: ServiceAccount, name: operator}, {kind: ServiceAccount, name: add-on, namespace: "@NS@"}]
    ---
    {{ include "deployment" "operator" }}
              ports: [{name: http, containerPort: 8080}]
          serviceAccountName: operator
    ---
    {{ include "service" "operator" }}
      ports: [{port: 8080}]
    ---
    {{ include "service" "operator" | replace "name: operator" "name: console" }}
      ports: [{port: 8002}]
    ---
    {{ include "service" "operated" }}
      ports: [{port: 5432}]
