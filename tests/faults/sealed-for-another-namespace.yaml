source: https://github.com/bitnami/sealed-secrets/issues/378
story: A SealedSecret was moved to another namespace, so it cannot be opened. The pod only says that its Secret is missing;
  creating that Secret by hand is not the fix.
settle: 90
findings:
- error custom-resource-failing SealedSecret/mailer
causes:
- object: [SealedSecret/mailer]
  says: [decrypt|unseal]
then:
- {sleep: 3}
- kubectl: [wait, --for=condition=Established, --timeout=90s, crd/sealedsecrets.bitnami.com]
- apply:
  - apiVersion: bitnami.com/v1alpha1
    kind: SealedSecret
    metadata: {name: mailer}
    spec:
      encryptedData: {password: AgBy3i4OJSWK}
      template:
        metadata: {name: mailer}
- kubectl: [patch, sealedsecrets.bitnami.com/mailer, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Synced", "status": "False", "reason": "", "message": "no key could decrypt secret (password)", "lastTransitionTime":
      "2026-12-28T09:00:00Z"}], "observedGeneration": 1}}']
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: sealedsecrets.bitnami.com}
spec:
  group: bitnami.com
  scope: Namespaced
  names: {kind: SealedSecret, plural: sealedsecrets}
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
metadata: {name: sealed-secrets}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "sealed-secrets-@NS@"
rules:
- apiGroups: [bitnami.com]
  resources: ['*']
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: ['']
  resources: [secrets, services, events, configmaps]
  verbs: [get, list, watch, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "sealed-secrets-@NS@"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "sealed-secrets-@NS@"
subjects:
- kind: ServiceAccount
  name: sealed-secrets
  namespace: "@NS@"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sealed-secrets}
spec:
  replicas: 1
  selector:
    matchLabels: {app: sealed-secrets}
  template:
    metadata:
      labels: {app: sealed-secrets}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: sealed-secrets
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
metadata: {name: newsletter}
spec:
  replicas: 1
  selector:
    matchLabels: {app: newsletter}
  template:
    metadata:
      labels: {app: newsletter}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: busybox:1.36
        command: [sh, -c, exec httpd -f -p 8080]
        env:
        - name: SMTP_PASSWORD
          valueFrom:
            secretKeyRef: {name: mailer, key: password}
        ports:
        - {containerPort: 8080}
