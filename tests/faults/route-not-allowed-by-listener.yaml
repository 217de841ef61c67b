source: variation on vdupain/gitops-k8s/issues/53
story: The Gateway's listener does not admit routes from the route's namespace (here by a selector, so that one
  namespace is enough). The Gateway is Programmed, the pods are fine, and visitors get 404. Only status.parents[].conditions
  of the HTTPRoute says so.
settle: 90
findings: [error custom-resource-failing HTTPRoute/podinfo]
causes:
- object: [HTTPRoute/podinfo, Gateway/edge, Namespace/.*]
  says: [allowedRoutes|NotAllowedByListeners|not allowed|does not (allow|admit|accept), namespace]
then:
- {sleep: 3}
- kubectl: [wait, --for=condition=Established, --timeout=90s, crd/gatewayclasses.gateway.networking.k8s.io, crd/gateways.gateway.networking.k8s.io,
    crd/httproutes.gateway.networking.k8s.io]
- apply:
  - apiVersion: gateway.networking.k8s.io/v1
    kind: GatewayClass
    metadata: {name: mesh}
    spec: {controllerName: io.cilium/gateway-controller}
  - apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {name: edge}
    spec:
      gatewayClassName: mesh
      listeners:
      - name: http
        port: 80
        protocol: HTTP
        allowedRoutes:
          namespaces:
            from: Selector
            selector:
              matchLabels: {edge-access: 'true'}
  - apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    metadata: {name: podinfo}
    spec:
      parentRefs:
      - {name: edge}
      hostnames: [podinfo.example.test]
      rules:
      - backendRefs:
        - {name: podinfo, port: 9898}
- kubectl: [patch, gatewayclasses.gateway.networking.k8s.io/mesh, --subresource=status, --type=merge, -p, '{"status":
      {"conditions": [{"type": "Accepted", "status": "True", "reason": "Accepted", "message": "Accepted", "observedGeneration":
      1, "lastTransitionTime": "2026-12-28T09:00:00Z"}]}}']
- kubectl: [patch, gateways.gateway.networking.k8s.io/edge, --subresource=status, --type=merge, -p, '{"status":
      {"addresses": [{"type": "IPAddress", "value": "192.0.2.11"}], "conditions": [{"type": "Accepted", "status":
      "True", "reason": "Accepted", "message": "Accepted", "observedGeneration": 1, "lastTransitionTime": "2026-12-28T09:00:00Z"},
      {"type": "Programmed", "status": "True", "reason": "Programmed", "message": "Programmed", "observedGeneration":
      1, "lastTransitionTime": "2026-12-28T09:00:00Z"}], "listeners": [{"name": "http", "attachedRoutes": 0, "conditions":
      [{"type": "Accepted", "status": "True", "reason": "Accepted", "message": "Accepted", "observedGeneration":
      1, "lastTransitionTime": "2026-12-28T09:00:00Z"}, {"type": "Programmed", "status": "True", "reason": "Programmed",
      "message": "Programmed", "observedGeneration": 1, "lastTransitionTime": "2026-12-28T09:00:00Z"}]}]}}']
- kubectl: [patch, httproutes.gateway.networking.k8s.io/podinfo, --subresource=status, --type=merge, -p, '{"status":
      {"parents": [{"parentRef": {"group": "gateway.networking.k8s.io", "kind": "Gateway", "name": "edge"}, "controllerName":
      "io.cilium/gateway-controller", "conditions": [{"type": "Accepted", "status": "False", "reason": "NotAllowedByListeners",
      "message": "HTTPRoute is not allowed to attach to this Gateway due to namespace restrictions", "observedGeneration":
      1, "lastTransitionTime": "2026-12-28T09:00:00Z"}, {"type": "ResolvedRefs", "status": "True", "reason": "ResolvedRefs",
      "message": "Service reference is valid", "observedGeneration": 1, "lastTransitionTime": "2026-12-28T09:00:00Z"}]}]}}']
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gatewayclasses.gateway.networking.k8s.io
  annotations: {api-approved.kubernetes.io: 'unapproved, stand-in for a test'}
spec:
  group: gateway.networking.k8s.io
  scope: Cluster
  names: {kind: GatewayClass, plural: gatewayclasses}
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
metadata:
  name: gateways.gateway.networking.k8s.io
  annotations: {api-approved.kubernetes.io: 'unapproved, stand-in for a test'}
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names: {kind: Gateway, plural: gateways}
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
metadata:
  name: httproutes.gateway.networking.k8s.io
  annotations: {api-approved.kubernetes.io: 'unapproved, stand-in for a test'}
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names: {kind: HTTPRoute, plural: httproutes}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    subresources:
      status: {}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: podinfo}
spec:
  replicas: 1
  selector:
    matchLabels: {app: podinfo}
  template:
    metadata:
      labels: {app: podinfo}
    spec:
      containers:
      - name: web
        image: busybox:1.36
        command: [sh, -c, exec httpd -f -p 9898]
        ports:
        - {name: main, containerPort: 9898}
---
apiVersion: v1
kind: Service
metadata: {name: podinfo}
spec:
  selector: {app: podinfo}
  ports:
  - {name: main, port: 9898, targetPort: 9898}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: gateway-controller}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "gateway-controller-@NS@"
rules:
- apiGroups: [gateway.networking.k8s.io]
  resources: ['*']
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: ['']
  resources: [secrets, services, events, configmaps]
  verbs: [get, list, watch, create, update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "gateway-controller-@NS@"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "gateway-controller-@NS@"
subjects:
- kind: ServiceAccount
  name: gateway-controller
  namespace: "@NS@"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway-controller}
spec:
  replicas: 1
  selector:
    matchLabels: {app: gateway-controller}
  template:
    metadata:
      labels: {app: gateway-controller}
    spec:
      serviceAccountName: gateway-controller
      containers:
      - name: controller
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo 'level=info msg="Successfully reconciled Gateway" resource=@NS@/edge'
          exec sleep 86400
