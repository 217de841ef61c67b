story: >
  A webhook outlived its operator, whose namespace is gone.
settle: 10
causes:
  - object: [MutatingWebhookConfiguration/mesh-.*]
    says: [injector, does not exist]
then:
  - {sleep: 4}
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: blog}
        spec:
          selector: {matchLabels: {app: blog}}
          template:
            metadata: {labels: {app: blog}}
            spec:
              containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
findings:
  - error webhook-unreachable MutatingWebhookConfiguration/mesh-@NS@
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: "mesh-@NS@"}
webhooks:
  - name: inject.mesh.invalid
    admissionReviewVersions: [v1]
    sideEffects: None
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "@NS@"}}
    rules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
    clientConfig: {service: {name: injector, namespace: "@NS@-mesh"}}
