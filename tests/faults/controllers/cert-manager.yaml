apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: {name: company}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: {name: root}
spec: {ca: {secretName: root-ca}}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: team, namespace: cert-manager}
spec: {ca: {secretName: team-ca}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: root-ca, namespace: cert-manager}
spec: {secretName: root-ca, dnsNames: [root-ca.example.test], issuerRef: {kind: ClusterIssuer, name: company}, isCA: true}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: team-ca, namespace: cert-manager}
spec: {secretName: team-ca, dnsNames: [team-ca.example.test], issuerRef: {kind: ClusterIssuer, name: compnay}, isCA: true}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: behind-team, namespace: cert-manager}
spec: {secretName: behind-team, dnsNames: [behind-team.example.test], issuerRef: {name: team}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: behind-root, namespace: cert-manager}
spec: {secretName: behind-root, dnsNames: [behind-root.example.test], issuerRef: {kind: ClusterIssuer, name: root}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: blog, namespace: cert-manager, annotations: {cert-manager.io/issuer: company}}
spec:
  tls: [{hosts: [blog.example.test], secretName: blog-tls}]
  rules: [{host: blog.example.test}]
