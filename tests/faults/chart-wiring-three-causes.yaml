source:
  - https://github.com/bitnami/charts/issues/32981
  - https://github.com/bitnami/charts/issues/32869
  - https://github.com/Flagsmith/flagsmith-charts/issues/185
story: >
  Every pod is Ready and three things are miswired. The Ingress asks for the Service port http,
  which is called http-web. The autoscaler targets a Deployment named schemas, which is a
  StatefulSet. The disruption budget needs one pod of a one-pod StatefulSet, so no drain can finish.
  The Ingress's address is written by hand, in place of a controller.
settle: 35
causes:
  - object: [Ingress/lakehouse, Service/lakehouse]
    says: [port, \bhttp\b]
  - object: [HorizontalPodAutoscaler/schemas]
    says: [Deployment, 'not (be )?found|no such|not exist|n''t exist|missing|absent|gone|no longer|there is no|has no|lacks|StatefulSet']
    severity: warning
  - object: [PodDisruptionBudget/timeseries, StatefulSet/timeseries]
    says: [evict|drain|disruption]
    severity: warning
then:
  - kubectl: [patch, ingress/lakehouse, --subresource=status, --type=merge, -p, '{"status": {"loadBalancer": {"ingress":
        [{"ip": "@NODE_IP@"}]}}}']
  - kubectl: [rollout, status, deployment/lakehouse, --timeout=170s]
  - kubectl: [rollout, status, statefulset/schemas, --timeout=170s]
  - kubectl: [rollout, status, statefulset/timeseries, --timeout=170s]
findings:
  - error autoscaler-cannot-work HorizontalPodAutoscaler/schemas
  - error backend-port-missing Ingress/lakehouse
  - warning disruption-budget-blocks PodDisruptionBudget/timeseries
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge-@NS@}
spec: {controller: edge.invalid/controller}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: lakehouse}
spec:
  replicas: 1
  selector:
    matchLabels: {app: lakehouse}
  template:
    metadata:
      labels: {app: lakehouse}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          ports:
            - {name: web, containerPort: 8080}
---
apiVersion: v1
kind: Service
metadata: {name: lakehouse}
spec:
  selector: {app: lakehouse}
  ports:
    - {name: http-web, port: 9047, targetPort: web}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: lakehouse}
spec:
  ingressClassName: edge-@NS@
  rules:
    - host: lakehouse.test
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: lakehouse
                port: {name: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: schemas}
spec:
  serviceName: schemas
  replicas: 1
  selector:
    matchLabels: {app: schemas}
  template:
    metadata:
      labels: {app: schemas}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
          resources:
            requests: {cpu: 5m}
---
apiVersion: v1
kind: Service
metadata: {name: schemas}
spec:
  clusterIP: None
  selector: {app: schemas}
  ports:
    - {port: 8080, targetPort: 8080}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: schemas}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: schemas}
  minReplicas: 1
  maxReplicas: 3
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: timeseries}
spec:
  serviceName: timeseries
  replicas: 1
  selector:
    matchLabels: {app: timeseries}
  template:
    metadata:
      labels: {app: timeseries}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
---
apiVersion: v1
kind: Service
metadata: {name: timeseries}
spec:
  clusterIP: None
  selector: {app: timeseries}
  ports:
    - {port: 8080, targetPort: 8080}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: timeseries}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: timeseries}
