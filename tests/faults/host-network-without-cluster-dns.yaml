source: https://github.com/docker/for-mac/issues/2646
story: >
  An agent on the host's network keeps the default dnsPolicy, so it gets the node's resolver and
  cannot look up the collector's Service. It exits with "bad address". The name is right, and the
  Service and the cluster's DNS are healthy; the pod needs ClusterFirstWithHostNet.
settle: 30
causes:
  - object: [DaemonSet/flow-agent]
    says: ['dnsPolicy|ClusterFirstWithHostNet|host ?network|host''s network']
then:
  - kubectl: [rollout, status, deployment/collector, --timeout=170s]
  - apply:
      - apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: flow-agent}
        spec:
          selector:
            matchLabels: {app: flow-agent}
          template:
            metadata:
              labels: {app: flow-agent}
            spec:
              terminationGracePeriodSeconds: 1
              hostNetwork: true
              containers:
                - name: app
                  image: busybox:1.36
                  command:
                    - sh
                    - -c
                    - |
                      echo "registering with the collector"
                      wget -q -O /dev/null "$COLLECTOR_URL" || exit 1
                      exec sleep 86400
                  env:
                    - {name: COLLECTOR_URL, value: 'http://collector.@NS@.svc.cluster.local:8080/'}
findings:
  - error dns-policy DaemonSet/flow-agent
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: collector}
spec:
  replicas: 1
  selector:
    matchLabels: {app: collector}
  template:
    metadata:
      labels: {app: collector}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command: [sh, -c, echo ok > /tmp/index.html; exec httpd -f -p 8080 -h /tmp]
---
apiVersion: v1
kind: Service
metadata: {name: collector}
spec:
  selector: {app: collector}
  ports:
    - {port: 8080, targetPort: 8080}
