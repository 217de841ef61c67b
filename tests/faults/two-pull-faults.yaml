story: >
  One registry has no such tag, and nothing listens at the address of the other.
settle: 30
causes:
  - {object: [Deployment/news], says: ['news:2', not exist]}
  - {object: [Deployment/ads], says: ['47403', refused]}
then:
  - {kubectl: [rollout, status, deployment/registry, --timeout=200s]}
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: news}
        spec:
          selector: {matchLabels: {app: news}}
          template:
            metadata: {labels: {app: news}}
            spec:
              containers:
                - name: app
                  image: localhost:47402/news:2
                  command: [httpd, -f, -p, '8080']
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: ads}
        spec:
          selector: {matchLabels: {app: ads}}
          template:
            metadata: {labels: {app: ads}}
            spec:
              containers:
                - name: app
                  image: "@NODE_IP@:47403/ads:1"
                  command: [httpd, -f, -p, '8080']
findings:
  - error image-not-found Deployment/news
  - error registry-unreachable Deployment/ads
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: registry}
spec:
  selector: {matchLabels: {app: registry}}
  template:
    metadata: {labels: {app: registry}}
    spec:
      hostNetwork: true
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              exec httpd -f -p 47402 -h /tmp
