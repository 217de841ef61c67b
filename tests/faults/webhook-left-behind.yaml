source: https://github.com/hashicorp/consul/issues/11954
story: >
  A service mesh was uninstalled and its namespace removed, but its fail-closed injector webhook is
  still registered. A Deployment and a Job that never asked for the mesh get no pods; their
  FailedCreate events say that the injector's Service is not found. That is one cause.
settle: 15
causes:
  - object: [MutatingWebhookConfiguration/mesh-injector-@NS@, Service/mesh-injector]
    says: [webhook, mesh-injector, 'not (be )?found|no such|not exist|n''t exist|missing|absent|gone|no longer|there is
        no|has no|lacks']
then:
  - {sleep: 5}
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: tickets}
        spec:
          replicas: 1
          selector:
            matchLabels: {app: tickets}
          template:
            metadata:
              labels: {app: tickets}
            spec:
              terminationGracePeriodSeconds: 1
              containers:
                - name: app
                  image: busybox:1.36
                  command: [httpd, -f, -p, '8080']
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: seed-tickets}
        spec:
          template:
            spec:
              restartPolicy: Never
              containers:
                - name: app
                  image: busybox:1.36
                  command: [sh, -c, echo seeded]
findings:
  - error webhook-unreachable MutatingWebhookConfiguration/mesh-injector-@NS@
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: mesh-injector-@NS@}
webhooks:
  - name: inject.mesh.invalid
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 3
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: '@NS@'}
    rules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
    clientConfig:
      service: {name: mesh-injector, namespace: '@NS@-mesh', path: /mutate}
