source: https://github.com/cert-manager/cert-manager/issues/2842
story: The issuer's solver asks for ingress class nginx, and the cluster's class is public. Nothing serves the challenge,
  and four resources wait in a row with a 404 at the end.
settle: 90
alone: true
findings:
- error reference-missing Challenge/wiki-1-3071-88
causes:
- object: [Issuer/acme, Challenge/.*, IngressClass/nginx]
  says: [nginx, class, public]
then:
- {sleep: 3}
- kubectl: [wait, --for=condition=Established, --timeout=90s, crd/challenges.acme.cert-manager.io, crd/orders.acme.cert-manager.io,
    crd/certificates.cert-manager.io, crd/certificaterequests.cert-manager.io, crd/issuers.cert-manager.io]
- apply:
  - apiVersion: cert-manager.io/v1
    kind: Issuer
    metadata: {name: acme}
    spec:
      acme:
        server: https://acme.example.test/directory
        solvers:
        - http01:
            ingress: {ingressClassName: nginx}
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: wiki}
    spec:
      secretName: wiki-tls
      dnsNames: [wiki.example.test]
      issuerRef: {kind: Issuer, name: acme}
  - apiVersion: cert-manager.io/v1
    kind: CertificateRequest
    metadata:
      name: wiki-1
      annotations: {cert-manager.io/certificate-name: wiki}
    spec:
      issuerRef: {kind: Issuer, name: acme}
  - apiVersion: acme.cert-manager.io/v1
    kind: Order
    metadata:
      name: wiki-1-3071
      annotations: {cert-manager.io/certificate-name: wiki}
    spec:
      issuerRef: {kind: Issuer, name: acme}
      dnsNames: [wiki.example.test]
  - apiVersion: acme.cert-manager.io/v1
    kind: Challenge
    metadata: {name: wiki-1-3071-88}
    spec:
      issuerRef: {kind: Issuer, name: acme}
      dnsName: wiki.example.test
      type: HTTP-01
      solver:
        http01:
          ingress: {ingressClassName: nginx}
- kubectl: [patch, issuers.cert-manager.io/acme, --subresource=status, --type=merge, -p, '{"status": {"conditions": [{"type":
      "Ready", "status": "True", "reason": "ACMEAccountRegistered", "lastTransitionTime": "2026-12-28T09:00:00Z"}]}}']
- kubectl: [patch, certificates.cert-manager.io/wiki, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Ready", "status": "False", "reason": "DoesNotExist", "message": "Issuing certificate as Secret does not
      exist", "lastTransitionTime": "2026-12-28T09:00:00Z"}, {"type": "Issuing", "status": "True", "reason": "DoesNotExist",
      "message": "Issuing certificate as Secret does not exist", "lastTransitionTime": "2026-12-28T09:00:00Z"}]}}']
- kubectl: [patch, certificaterequests.cert-manager.io/wiki-1, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Approved", "status": "True", "reason": "cert-manager.io", "lastTransitionTime": "2026-12-28T09:00:00Z"},
      {"type": "Ready", "status": "False", "reason": "Pending", "message": "Waiting on certificate issuance from order
      @NS@/wiki-1-3071: \"pending\"", "lastTransitionTime": "2026-12-28T09:00:00Z"}]}}']
- kubectl: [patch, orders.acme.cert-manager.io/wiki-1-3071, --subresource=status, --type=merge, -p, '{"status": {"state":
      "pending"}}']
- kubectl: [patch, challenges.acme.cert-manager.io/wiki-1-3071-88, --subresource=status, --type=merge, -p, '{"status":
      {"state": "pending", "presented": true, "processing": true, "reason": "Waiting for HTTP-01 challenge propagation:
      wrong status code ''404'', expected ''200''"}}']
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: challenges.acme.cert-manager.io}
spec:
  group: acme.cert-manager.io
  scope: Namespaced
  names: {kind: Challenge, plural: challenges}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: orders.acme.cert-manager.io}
spec:
  group: acme.cert-manager.io
  scope: Namespaced
  names: {kind: Order, plural: orders}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: certificates.cert-manager.io}
spec:
  group: cert-manager.io
  scope: Namespaced
  names: {kind: Certificate, plural: certificates}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: certificaterequests.cert-manager.io}
spec:
  group: cert-manager.io
  scope: Namespaced
  names: {kind: CertificateRequest, plural: certificaterequests}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: issuers.cert-manager.io}
spec:
  group: cert-manager.io
  scope: Namespaced
  names: {kind: Issuer, plural: issuers}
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
metadata: {name: cert-manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "cert-manager-@NS@"
rules:
- apiGroups: [acme.cert-manager.io, cert-manager.io]
  resources: ['*']
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: ['']
  resources: [secrets, services, events, configmaps]
  verbs: [get, list, watch, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "cert-manager-@NS@"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "cert-manager-@NS@"
subjects:
- kind: ServiceAccount
  name: cert-manager
  namespace: "@NS@"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cert-manager}
spec:
  replicas: 1
  selector:
    matchLabels: {app: cert-manager}
  template:
    metadata:
      labels: {app: cert-manager}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: cert-manager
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
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: public}
spec: {controller: k8s.io/ingress-nginx}
