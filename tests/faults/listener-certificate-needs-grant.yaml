source: https://github.com/envoyproxy/gateway/issues/538
story: The HTTPS listener takes its certificate from another namespace, with no ReferenceGrant. The Gateway as a whole
  is Programmed, and the route on that listener is refused.
settle: 90
alone: true
findings:
- error custom-resource-failing Gateway/front
causes:
- object: [Gateway/front]
  says: [ReferenceGrant]
undo:
- kubectl:
  - delete
  - secret
  - "wildcard-@NS@"
  - --namespace=default
then:
- {sleep: 3}
- kubectl: [wait, --for=condition=Established, --timeout=90s, crd/gateways.gateway.networking.k8s.io, crd/gatewayclasses.gateway.networking.k8s.io,
    crd/httproutes.gateway.networking.k8s.io]
- apply:
  - apiVersion: gateway.networking.k8s.io/v1
    kind: GatewayClass
    metadata: {name: envoy}
    spec: {controllerName: gateway.envoyproxy.io/gatewayclass-controller}
  - apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {name: front}
    spec:
      gatewayClassName: envoy
      listeners:
      - {name: http, port: 80, protocol: HTTP}
      - name: https
        port: 443
        protocol: HTTPS
        tls:
          certificateRefs:
          - kind: Secret
            name: "wildcard-@NS@"
            namespace: default
  - apiVersion: gateway.networking.k8s.io/v1
    kind: HTTPRoute
    metadata: {name: shop}
    spec:
      parentRefs:
      - {name: front, sectionName: https}
      rules:
      - backendRefs:
        - {name: shop, port: 8080}
- kubectl: [patch, gatewayclasses.gateway.networking.k8s.io/envoy, --subresource=status, --type=merge, -p, '{"status":
      {"conditions": [{"type": "Accepted", "status": "True", "reason": "Accepted", "lastTransitionTime": "2026-12-28T09:00:00Z"}]}}']
- kubectl: [patch, gateways.gateway.networking.k8s.io/front, --subresource=status, --type=merge, -p, '{"status": {"conditions":
      [{"type": "Accepted", "status": "True", "reason": "Accepted", "lastTransitionTime": "2026-12-28T09:00:00Z"}, {"type":
      "Programmed", "status": "True", "reason": "Programmed", "lastTransitionTime": "2026-12-28T09:00:00Z"}], "listeners":
      [{"conditions": [{"type": "Programmed", "status": "True", "reason": "Programmed", "lastTransitionTime": "2026-12-28T09:00:00Z"}],
      "name": "http", "attachedRoutes": 0}, {"conditions": [{"type": "ResolvedRefs", "status": "False", "reason": "RefNotPermitted",
      "message": "Certificate ref to secret default/wildcard-@NS@ not permitted by any ReferenceGrant.", "lastTransitionTime":
      "2026-12-28T09:00:00Z"}, {"type": "Programmed", "status": "False", "reason": "Invalid", "message": "Listener is
      invalid, see other Conditions for details.", "lastTransitionTime": "2026-12-28T09:00:00Z"}], "name": "https", "attachedRoutes":
      1}]}}']
- kubectl: [patch, httproutes.gateway.networking.k8s.io/shop, --subresource=status, --type=merge, -p, '{"status": {"parents":
      [{"conditions": [{"type": "Accepted", "status": "False", "reason": "NoReadyListeners", "message": "There are no
      ready listeners for this parent ref", "lastTransitionTime": "2026-12-28T09:00:00Z"}, {"type": "ResolvedRefs", "status":
      "True", "reason": "ResolvedRefs", "lastTransitionTime": "2026-12-28T09:00:00Z"}], "parentRef": {"name": "front",
      "sectionName": "https"}, "controllerName": "gateway.envoyproxy.io/gatewayclass-controller"}]}}']
- kubectl:
  - create
  - secret
  - generic
  - "wildcard-@NS@"
  - --namespace=default
  - --from-literal=tls.crt=stand-in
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
apiVersion: v1
kind: ServiceAccount
metadata: {name: envoy-gateway}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "envoy-gateway-@NS@"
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
  name: "envoy-gateway-@NS@"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "envoy-gateway-@NS@"
subjects:
- kind: ServiceAccount
  name: envoy-gateway
  namespace: "@NS@"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: envoy-gateway}
spec:
  replicas: 1
  selector:
    matchLabels: {app: envoy-gateway}
  template:
    metadata:
      labels: {app: envoy-gateway}
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: envoy-gateway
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
metadata: {name: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: web
        image: busybox:1.36
        command: [sh, -c, exec httpd -f -p 8080]
        ports:
        - {containerPort: 8080}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  selector: {app: shop}
  ports:
  - {port: 8080}
