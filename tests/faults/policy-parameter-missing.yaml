source: https://github.com/kubernetes/kubernetes/issues/130887
story: >
  A ValidatingAdmissionPolicy takes its limits from a ConfigMap, and its binding denies everything
  when that is not found. In the report the API server failed to find it; here it was never created.
  The pods break no rule, yet the ReplicaSet has FailedCreate events, which name the policy and the
  binding but not the ConfigMap.
settle: 15
causes:
  - object: [ValidatingAdmissionPolicyBinding/pod-size-@NS@, ConfigMap/pod-size-limits, ValidatingAdmissionPolicy/pod-size-@NS@]
    says: [param|pod-size-limits, 'not (be )?found|no such|not exist|n''t exist|missing|absent|gone|no longer|there is
        no|has no|lacks|no params']
then:
  - {sleep: 8}
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: quotes}
        spec:
          replicas: 1
          selector:
            matchLabels: {app: quotes}
          template:
            metadata:
              labels: {app: quotes}
            spec:
              terminationGracePeriodSeconds: 1
              containers:
                - name: app
                  image: busybox:1.36
                  command: [httpd, -f, -p, '8080']
      - apiVersion: v1
        kind: Service
        metadata: {name: quotes}
        spec:
          selector: {app: quotes}
          ports:
            - {port: 80, targetPort: 8080}
findings:
  - error admission-policy-broken ValidatingAdmissionPolicyBinding/pod-size-@NS@
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: pod-size-@NS@}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: '@NS@'}
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  validations:
    - {expression: size(object.spec.containers) <= int(params.data.maxContainers), message: too many containers}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: pod-size-@NS@}
spec:
  policyName: pod-size-@NS@
  validationActions: [Deny]
  paramRef: {name: pod-size-limits, namespace: '@NS@', parameterNotFoundAction: Deny}
