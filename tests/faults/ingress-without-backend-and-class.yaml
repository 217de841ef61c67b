story: >
  An Ingress names a Service and an IngressClass, and neither exists.
settle: 5
causes:
  - {object: [Ingress/shop], says: [Service storefront, does not exist]}
  - {object: [Ingress/shop], says: [IngressClass edge], severity: warning}
findings:
  - error backend-missing Ingress/shop
  - warning ingress-class-missing Ingress/shop
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop}
spec:
  ingressClassName: edge
  defaultBackend: {service: {name: storefront, port: {number: 80}}}
