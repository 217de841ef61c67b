apiVersion: v1
kind: Namespace
metadata: {name: traefik-other}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: traefik}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: traefik}
spec: {clusterIP: None, ports: [{name: http, port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: traefik-other}
spec: {clusterIP: None, ports: [{name: http, port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web, namespace: traefik, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 80}]
endpoints: [{addresses: [192.0.2.1], conditions: {ready: true}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: traefik}
spec:
  gatewayClassName: traefik
  listeners:
    - {name: web, port: 18480, protocol: HTTP, hostname: '*.example.test'}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: private, namespace: traefik-other}
spec:
  gatewayClassName: traefik
  listeners:
    - {name: web, port: 18480, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: wrong-class, namespace: traefik}
spec:
  gatewayClassName: treafik
  listeners:
    - {name: web, port: 18480, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: secure, namespace: traefik}
spec:
  gatewayClassName: traefik
  listeners:
    - {name: tls, port: 18443, protocol: HTTPS, tls: {certificateRefs: [{name: site-tls}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: sound, namespace: traefik}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: other-host, namespace: traefik}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.example.org]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: not-allowed, namespace: traefik}
spec:
  parentRefs: [{name: private, namespace: traefik-other}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: parent-elsewhere, namespace: traefik}
spec:
  parentRefs: [{name: private}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: no-backend, namespace: traefik}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: wbe, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: no-grant, namespace: traefik}
spec:
  parentRefs: [{name: edge}]
  rules: [{backendRefs: [{name: web, namespace: traefik-other, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: behind-wrong-class, namespace: traefik}
spec:
  parentRefs: [{name: wrong-class}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: behind-secure, namespace: traefik}
spec:
  parentRefs: [{name: secure}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
