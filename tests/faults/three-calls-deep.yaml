story: >
  The store lacks its ConfigMap. The proxy before it is Ready and answers 503; the page is not Ready
  because of that.
settle: 45
causes: [{object: [ConfigMap/store], says: [store]}]
findings:
  - error config-map-missing ConfigMap/store
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: store}
spec:
  selector: {matchLabels: {app: store}}
  template:
    metadata: {labels: {app: store}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          envFrom: [{configMapRef: {name: store}}]
---
apiVersion: v1
kind: Service
metadata: {name: store}
spec: {selector: {app: store}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: proxy}
spec:
  selector: {matchLabels: {app: proxy}}
  template:
    metadata: {labels: {app: proxy}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              httpd -p 8080
              while true; do wget -qO- http://store/; sleep 5; done
---
apiVersion: v1
kind: Service
metadata: {name: proxy}
spec: {selector: {app: proxy}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: page}
spec:
  selector: {matchLabels: {app: page}}
  template:
    metadata: {labels: {app: page}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              httpd -p 8080 -h /tmp
              while true; do echo "GET http://proxy/: 503 Service Unavailable"; sleep 5; done
          readinessProbe: {httpGet: {path: /ready, port: 8080}, periodSeconds: 4}
