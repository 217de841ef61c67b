source: https://github.com/kubernetes/kubernetes/issues/89209
story: >
  The quota allows exactly the one pod that runs. A rolling update needs a second before it stops
  the first, so the new ReplicaSet has FailedCreate events for good while the Deployment stays
  Available on the old version.
settle: 20
causes:
  - object: [ResourceQuota/pod-count, Deployment/rates]
    says: [quota, pod-count|\bpods\b]
then:
  - kubectl: [wait, '--for=jsonpath={.status.hard.pods}=1', resourcequota/pod-count, --timeout=170s]
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: rates}
        spec:
          replicas: 1
          selector:
            matchLabels: {app: rates}
          template:
            metadata:
              labels: {app: rates}
            spec:
              terminationGracePeriodSeconds: 1
              containers:
                - name: app
                  image: busybox:1.36
                  command: [httpd, -f, -p, '8080']
                  env:
                    - {name: RELEASE, value: '1'}
  - kubectl: [rollout, status, deployment/rates, --timeout=170s]
  - kubectl: [set, env, deployment/rates, RELEASE=2]
findings:
  - error quota-exceeded ResourceQuota/pod-count
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: pod-count}
spec:
  hard: {pods: '1'}
