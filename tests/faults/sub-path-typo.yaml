story: >
  The subPath is no key of the ConfigMap, so a directory appears where the file should be.
settle: 30
causes:
  - {object: [Deployment/proxy], says: [proxy\.cfg, proxy\.conf, subPath]}
findings:
  - error container-crashes Deployment/proxy
---
apiVersion: v1
kind: ConfigMap
metadata: {name: proxy}
data: {proxy.conf: workers 2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: proxy}
spec:
  selector: {matchLabels: {app: proxy}}
  template:
    metadata: {labels: {app: proxy}}
    spec:
      volumes: [{name: conf, configMap: {name: proxy}}]
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              cat /etc/proxy.conf && exec sleep 86400
          volumeMounts: [{name: conf, mountPath: /etc/proxy.conf, subPath: proxy.cfg}]
