source: https://github.com/argoproj/argo-cd/issues/25054
story: A canary has reached a pause step and waits for a person, as its author asked. Every replica is available.
settle: 90
findings: []
causes: []
then:
- {sleep: 3}
- kubectl: [wait, --for=condition=Established, --timeout=90s, crd/rollouts.argoproj.io]
- apply:
  - apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata: {name: checkout}
    spec:
      replicas: 5
      strategy:
        canary:
          steps:
          - {setWeight: 20}
          - pause: {}
- kubectl: [patch, rollouts.argoproj.io/checkout, --subresource=status, --type=merge, -p, '{"status": {"conditions": [{"type":
      "Healthy", "status": "False", "reason": "RolloutHealthy", "message": "Rollout is not healthy", "lastTransitionTime":
      "2026-12-28T09:00:00Z"}, {"type": "Completed", "status": "False", "reason": "RolloutCompleted", "message": "RolloutCompleted",
      "lastTransitionTime": "2026-12-28T09:00:00Z"}, {"type": "Available", "status": "True", "reason": "AvailableReason",
      "message": "Rollout has minimum availability", "lastTransitionTime": "2026-12-28T09:00:00Z"}, {"type": "Progressing",
      "status": "Unknown", "reason": "RolloutPaused", "message": "Rollout is paused", "lastTransitionTime": "2026-12-28T09:00:00Z"},
      {"type": "Paused", "status": "True", "reason": "RolloutPaused", "message": "Rollout is paused", "lastTransitionTime":
      "2026-12-28T09:00:00Z"}], "phase": "Paused", "message": "CanaryPauseStep", "controllerPause": true, "pauseConditions":
      [{"reason": "CanaryPauseStep", "startTime": "2026-12-28T09:00:00Z"}], "observedGeneration": "1", "replicas": 5,
      "readyReplicas": 5, "availableReplicas": 5, "updatedReplicas": 1, "currentStepIndex": 1}}']
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rollouts.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Rollout, plural: rollouts}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: argo-rollouts}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "argo-rollouts-@NS@"
rules:
- apiGroups: [argoproj.io]
  resources: ['*']
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: ['']
  resources: [secrets, services, events, configmaps]
  verbs: [get, list, watch, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "argo-rollouts-@NS@"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "argo-rollouts-@NS@"
subjects:
- kind: ServiceAccount
  name: argo-rollouts
  namespace: "@NS@"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: argo-rollouts}
spec:
  replicas: 1
  selector:
    matchLabels: {app: argo-rollouts}
  template:
    metadata:
      labels: {app: argo-rollouts}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: argo-rollouts
      containers:
      - name: manager
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo 'level=info msg="Starting workers"'
          exec sleep 86400
