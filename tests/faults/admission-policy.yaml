story: >
  A ValidatingAdmissionPolicy wants a label that the pods lack.
settle: 10
causes: [{object: [Deployment/promo], says: [owner-, label owner]}]
then:
  - {sleep: 8}
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: promo}
        spec:
          selector: {matchLabels: {app: promo}}
          template:
            metadata: {labels: {app: promo}}
            spec:
              containers: [{name: app, image: 'busybox:1.36', command: [httpd, -f, -p, '8080']}]
findings:
  - error admission-denied Deployment/promo
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: "owner-@NS@"}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  validations:
    - expression: '''owner'' in object.metadata.labels'
      message: pods need the label owner
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: "owner-@NS@"}
spec:
  policyName: "owner-@NS@"
  validationActions: [Deny]
  matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "@NS@"}}}
