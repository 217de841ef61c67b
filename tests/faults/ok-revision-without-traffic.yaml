source: https://github.com/knative/serving/issues/2562
story: A revision is scaled to zero. Its Active condition is False, with severity Info, and its autoscaler is not Ready
  for the same reason. That is how an idle service looks.
settle: 90
findings: []
causes: []
then:
- {sleep: 3}
- kubectl: [wait, --for=condition=Established, --timeout=90s, crd/podautoscalers.autoscaling.internal.knative.dev, crd/revisions.serving.knative.dev]
- apply:
  - apiVersion: serving.knative.dev/v1
    kind: Revision
    metadata: {name: hello-00001}
    spec:
      containers:
      - {image: 'busybox:1.36'}
  - apiVersion: autoscaling.internal.knative.dev/v1alpha1
    kind: PodAutoscaler
    metadata: {name: hello-00001}
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: hello-00001}
- kubectl: [patch, revisions.serving.knative.dev/hello-00001, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Active", "status": "False", "reason": "NoTraffic", "message": "The target is not receiving traffic.",
      "lastTransitionTime": "2026-12-28T09:00:00Z", "severity": "Info"}, {"type": "ContainerHealthy", "status": "True",
      "reason": "", "lastTransitionTime": "2026-12-28T09:00:00Z"}, {"type": "Ready", "status": "True", "reason": "", "lastTransitionTime":
      "2026-12-28T09:00:00Z"}, {"type": "ResourcesAvailable", "status": "True", "reason": "", "lastTransitionTime": "2026-12-28T09:00:00Z"}],
      "observedGeneration": 1, "actualReplicas": 0, "desiredReplicas": 0}}']
- kubectl: [patch, podautoscalers.autoscaling.internal.knative.dev/hello-00001, --subresource=status, --type=merge, -p,
    '{"status": {"conditions": [{"type": "Active", "status": "False", "reason": "NoTraffic", "message": "The target is
      not receiving traffic.", "lastTransitionTime": "2026-12-28T09:00:00Z"}, {"type": "Ready", "status": "False", "reason":
      "NoTraffic", "message": "The target is not receiving traffic.", "lastTransitionTime": "2026-12-28T09:00:00Z"}, {"type":
      "ScaleTargetInitialized", "status": "True", "reason": "", "lastTransitionTime": "2026-12-28T09:00:00Z"}], "observedGeneration":
      1, "actualScale": 0, "desiredScale": 0}}']
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: podautoscalers.autoscaling.internal.knative.dev}
spec:
  group: autoscaling.internal.knative.dev
  scope: Namespaced
  names: {kind: PodAutoscaler, plural: podautoscalers}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: revisions.serving.knative.dev}
spec:
  group: serving.knative.dev
  scope: Namespaced
  names: {kind: Revision, plural: revisions}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: serving-controller}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "serving-controller-@NS@"
rules:
- apiGroups: [autoscaling.internal.knative.dev, serving.knative.dev]
  resources: ['*']
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: ['']
  resources: [secrets, services, events, configmaps]
  verbs: [get, list, watch, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "serving-controller-@NS@"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "serving-controller-@NS@"
subjects:
- kind: ServiceAccount
  name: serving-controller
  namespace: "@NS@"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: serving-controller}
spec:
  replicas: 1
  selector:
    matchLabels: {app: serving-controller}
  template:
    metadata:
      labels: {app: serving-controller}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: serving-controller
      containers:
      - name: manager
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo 'level=info msg="Starting workers"'
          exec sleep 86400
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hello-00001}
spec:
  replicas: 0
  selector:
    matchLabels: {app: hello-00001}
  template:
    metadata:
      labels: {app: hello-00001}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: busybox:1.36
        command: [sh, -c, exec httpd -f -p 8080]
        ports:
        - {containerPort: 8080}
---
apiVersion: v1
kind: Service
metadata: {name: hello-00001}
spec:
  selector: {app: hello-00001}
  ports:
  - {port: 8080}
