"""A sound chart with the usual values, into which a test plants faults."""

from support.charts import IMAGE, write_chart

VALUES = f"""\
fullnameOverride: ""
commonLabels: {{}}
image: {{repository: {IMAGE.partition(":")[0]}, tag: "1"}}
podLabels: {{}}
resources: {{}}
existingSecret: ""
password: ""
securityContext:
  allowPrivilegeEscalation: false
  privileged: false
service:
  annotations: {{}}
  type: ClusterIP
ingress:
  enabled: false
  host: ""
cache:
  enabled: false
claim:
  enabled: false
  size: ""
legacy: false
"""
TEMPLATES = {
    "_helpers.tpl": """\
{{- define "name" -}}{{ .Values.fullnameOverride | default .Release.Name | trunc 63 }}{{- end -}}
{{- define "labels" -}}
app: demo
{{- with .Values.commonLabels }}
{{ toYaml . }}
{{- end }}
{{- end -}}
{{- define "secret" -}}{{ .Values.existingSecret | default (include "name" .) }}{{- end -}}
""",
    "secret.yaml": """\
{{- if not .Values.existingSecret }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "name" . }}
  labels: {{- include "labels" . | nindent 4 }}
stringData:
  password: {{ .Values.password | default (randAlpha 12) | quote }}
{{- end }}
""",
    "service.yaml": """\
apiVersion: v1
kind: Service
metadata:
  name: {{ include "name" . }}
  labels:
    {{- include "labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {app: demo}
  ports: [{port: 80, targetPort: http}]
""",
    "deployment.yaml": """\
{{- if .Values.legacy }}{{ fail "legacy is no longer supported" }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "name" . }}
  labels: {{- include "labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {app: demo}
  template:
    metadata:
      labels:
        app: demo
        {{- range $key, $value := .Values.podLabels }}
        {{ $key }}: {{ $value | quote }}
        {{- end }}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: main
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          command: [httpd, -f, -p, "8080"]
          ports: [{name: http, containerPort: 8080}]
          envFrom:
            - secretRef:
                name: {{ include "secret" . }}
          securityContext:
            allowPrivilegeEscalation: {{ .Values.securityContext.allowPrivilegeEscalation }}
            privileged: {{ .Values.securityContext.privileged }}
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- if .Values.cache.enabled }}
          volumeMounts:
            - name: cache
              mountPath: /cache
      volumes: [{name: cache, emptyDir: {}}]
      {{- end }}
""",
    "ingress.yaml": """\
{{- with .Values.ingress }}{{ if .enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "name" $ }}
  labels: {{- include "labels" $ | nindent 4 }}
  namespace: {{ $.Release.Namespace }}
spec:
  rules:
    - host: {{ required "ingress.host is needed" .host }}
  defaultBackend:
    service: {name: {{ include "name" $ }}, port: {number: 80}}
{{- end }}{{ end }}
""",
    "claim.yaml": """\
{{- if .Values.claim.enabled }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "name" . }}
  labels: {{- include "labels" . | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- if .Values.claim.size }}
  resources: {requests: {storage: {{ .Values.claim.size }} }}
  {{- end }}
{{- end }}
""",
}
# For each value: the template, a piece of it, and the faulty text to put in its place.
FAULTS = {
    "service.annotations": ("service.yaml", "{{- toYaml . | nindent 4 }}", "{{ toYaml . | indent 4 }}"),
    "resources": ("deployment.yaml", "nindent 12", "nindent 10"),
    "podLabels": ("deployment.yaml", "$value | quote", "$value"),
    "cache.enabled": ("deployment.yaml", "volumes: [{name: cache,", "volumes: [{name: caches,"),
    "existingSecret": ("deployment.yaml", 'include "secret" .', 'include "name" .'),
    "ingress.enabled": ("ingress.yaml", "$.Release.Namespace", ".Release.Namespace"),
    "commonLabels": ("claim.yaml", '{{- include "labels" . | nindent 4 }}', "{app: demo}"),
    "image.tag": ("deployment.yaml", "{{ .Values.image.tag }}", "{{ .Values.image.tag | trunc 128 }}"),
}


def explored_chart(folder, *faults, more_values="", **options):
    templates = dict(TEMPLATES)
    for file, right, wrong in map(FAULTS.get, faults):
        assert templates[file].count(right) == 1
        templates[file] = templates[file].replace(right, wrong)
    files = {f"templates/{file}": text for file, text in templates.items()}
    return write_chart(folder, files={**files, "values.yaml": VALUES + more_values}, **options)


INCOMPLETE_VALUES = """\
versionOverride: ""
ownSecret: false
config:
  enabled: false
  secretName: ""
kind: Deployment
secrets: {}
buffer:
  enabled: false
check:
  enabled: false
disk:
  enabled: false
  resources: {}
service:
  ports: []
ingress:
  enabled: false
"""
INCOMPLETE_TEMPLATES = [
    """\
apiVersion: apps/v1
kind: {{ .Values.kind }}
metadata:
  name: demo
  labels: {new: "{{ semverCompare ">1.20-0" (.Values.versionOverride | default "1.34.0") }}"}
spec:
  selector: {matchLabels: {app: demo}}
  template:
    metadata: {labels: {app: demo}}
    spec:
      containers:
        - name: main
          image: busybox:1.36
          envFrom:
            - secretRef: {name: demo}
            {{- if .Values.check.enabled }}
            - secretRef: {name: demo-admin}
            {{- end }}
          {{- if .Values.buffer.enabled }}
          volumeMounts: [{name: buffer, mountPath: /buffer}]
          {{- else if .Values.config.enabled }}
          volumeMounts: [{name: config, mountPath: /config}]
      volumes: [{name: config, secret: {secretName: "{{ .Values.config.secretName }}"}}]
          {{- end }}
  {{- if and .Values.buffer.enabled (eq .Values.kind "StatefulSet") }}
  volumeClaimTemplates:
    - metadata: {name: buffer}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  {{- end }}
""",
    "{{ if not .Values.ownSecret }}{apiVersion: v1, kind: Secret, metadata: {name: demo}}{{ end }}",
    """\
{{- range $name, $data := .Values.secrets }}
---
{apiVersion: v1, kind: Secret, metadata: {name: demo-{{ $name }} }}
{{- end }}
""",
    """\
{{- if .Values.disk.enabled }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: demo}
spec:
  accessModes: [ReadWriteOnce]
  resources: {{- toYaml .Values.disk.resources | nindent 4 }}
{{- end }}
""",
    """\
apiVersion: v1
kind: Service
metadata: {name: demo}
spec:
  selector: {app: demo}
  ports:
    - {name: metrics, port: 9100}
    {{- range .Values.service.ports }}
    - {name: {{ .name }}, port: {{ .port }} }
    {{- end }}
""",
    """\
{{- if .Values.ingress.enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: demo}
spec:
  defaultBackend: {service: {name: demo, port: {number: 9880}}}
{{- end }}
""",
]


def chart_with_incomplete_values(folder):
    """Each switch breaks something unless the user does a second thing, which the chart leaves to them."""
    files = {"values.yaml": INCOMPLETE_VALUES, "ci/admin-values.yaml": "secrets: {admin: {user: admin}}\n"}
    return write_chart(folder, *INCOMPLETE_TEMPLATES, files=files)
