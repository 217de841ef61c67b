source: https://github.com/qdrant/qdrant-helm/pull/115
story: Members become ready once they find each other, and the headless Service publishes only ready members.
settle: 90
findings:
- error peers-not-published Service/vectors
causes:
- object: [Service/vectors, StatefulSet/vectors]
  says: [publishNotReadyAddresses]
---
apiVersion: v1
kind: Service
metadata: {name: vectors}
spec:
  selector: {app: vectors}
  ports:
  - {port: 6335}
  clusterIP: None
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: vectors}
spec:
  replicas: 2
  serviceName: vectors
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: vectors}
  template:
    metadata:
      labels: {app: vectors}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: member
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          until nslookup -type=a vectors-0.vectors.@NS@.svc.cluster.local >/dev/null 2>&1; do
            echo 'WARN consensus: cannot reach peer http://vectors-0.vectors:6335: dns error: failed to lookup address information: Name or service not known'
            sleep 15
          done
          exec httpd -f -p 6335
        ports:
        - {containerPort: 6335}
        readinessProbe:
          tcpSocket: {port: 6335}
          periodSeconds: 5
          timeoutSeconds: 5
