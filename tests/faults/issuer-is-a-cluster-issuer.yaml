source: cert-manager/cert-manager/issues/3414
story: 'The Ingress asks for an Issuer acme-prod, but that name is a ClusterIssuer. The Certificate is not Ready,
  its request says that the Issuer is not found, and the TLS Secret never appears: one cause, three signs.'
settle: 90
findings: [error reference-missing Certificate/blog-tls]
causes:
- object: [Ingress/blog, Certificate/blog-tls, CertificateRequest/blog-tls-1]
  says: ['cluster-?issuer']
then:
- {sleep: 3}
- kubectl: [wait, --for=condition=Established, --timeout=90s, crd/clusterissuers.cert-manager.io, crd/issuers.cert-manager.io,
    crd/certificates.cert-manager.io, crd/certificaterequests.cert-manager.io]
- apply:
  - apiVersion: cert-manager.io/v1
    kind: ClusterIssuer
    metadata: {name: acme-prod}
    spec:
      acme: {server: 'https://acme.example.test/directory'}
  - apiVersion: cert-manager.io/v1
    kind: Certificate
    metadata: {name: blog-tls}
    spec:
      secretName: blog-tls
      dnsNames: [blog.example.test]
      issuerRef: {group: cert-manager.io, kind: Issuer, name: acme-prod}
  - apiVersion: cert-manager.io/v1
    kind: CertificateRequest
    metadata:
      name: blog-tls-1
      annotations: {cert-manager.io/certificate-name: blog-tls}
    spec:
      issuerRef: {group: cert-manager.io, kind: Issuer, name: acme-prod}
- kubectl: [patch, ingress/blog, --subresource=status, --type=merge, -p, '{"status": {"loadBalancer": {"ingress":
      [{"ip": "192.0.2.10"}]}}}']
- kubectl: [patch, clusterissuers.cert-manager.io/acme-prod, --subresource=status, --type=merge, -p, '{"status":
      {"conditions": [{"type": "Ready", "status": "True", "reason": "ACMEAccountRegistered", "message": "The ACME
      account was registered with the ACME server", "observedGeneration": 1, "lastTransitionTime": "2026-12-28T09:00:00Z"}]}}']
- kubectl: [patch, certificates.cert-manager.io/blog-tls, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Issuing", "status": "True", "reason": "DoesNotExist", "message": "Issuing certificate as Secret
      does not exist", "observedGeneration": 1, "lastTransitionTime": "2026-12-28T09:00:00Z"}, {"type": "Ready",
      "status": "False", "reason": "DoesNotExist", "message": "Issuing certificate as Secret does not exist", "observedGeneration":
      1, "lastTransitionTime": "2026-12-28T09:00:00Z"}]}}']
- kubectl: [patch, certificaterequests.cert-manager.io/blog-tls-1, --subresource=status, --type=merge, -p, '{"status":
      {"conditions": [{"type": "Approved", "status": "True", "reason": "cert-manager.io", "message": "Certificate
      request has been approved by cert-manager.io", "observedGeneration": 1, "lastTransitionTime": "2026-12-28T09:00:00Z"},
      {"type": "Ready", "status": "False", "reason": "Pending", "message": "Referenced \"Issuer\" not found: issuer.cert-manager.io
      \"acme-prod\" not found", "observedGeneration": 1, "lastTransitionTime": "2026-12-28T09:00:00Z"}]}}']
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusterissuers.cert-manager.io}
spec:
  group: cert-manager.io
  scope: Cluster
  names: {kind: ClusterIssuer, plural: clusterissuers}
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
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: traefik}
spec: {controller: traefik.io/ingress-controller}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: blog}
spec:
  replicas: 1
  selector:
    matchLabels: {app: blog}
  template:
    metadata:
      labels: {app: blog}
    spec:
      containers:
      - name: web
        image: busybox:1.36
        command: [sh, -c, exec httpd -f -p 8080]
        ports:
        - {name: main, containerPort: 8080}
---
apiVersion: v1
kind: Service
metadata: {name: blog}
spec:
  selector: {app: blog}
  ports:
  - {name: main, port: 80, targetPort: 8080}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: blog
  annotations: {cert-manager.io/issuer: acme-prod}
spec:
  rules:
  - host: blog.example.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: blog
            port: {number: 80}
  ingressClassName: traefik
  tls:
  - hosts: [blog.example.test]
    secretName: blog-tls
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
- apiGroups: [cert-manager.io, networking.k8s.io]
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
      serviceAccountName: cert-manager
      containers:
      - name: controller
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo "I$(date '+%m%d %T').101200       1 trigger_controller.go:223]" '"Certificate must be re-issued" logger="cert-manager.controller" key="@NS@/blog-tls" reason="DoesNotExist"'
          exec sleep 86400
