story: >
  A variable refers to one that is defined after it.
settle: 30
causes: [{object: [Deployment/feed], says: [FEED_HOST, later]}]
findings:
  - error variable-not-expanded Deployment/feed
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: feed}
spec:
  selector: {matchLabels: {app: feed}}
  template:
    metadata: {labels: {app: feed}}
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command:
            - sh
            - -c
            - |
              echo "fatal: invalid URL $FEED_URL"; exit 1
          env:
            - {name: FEED_URL, value: 'http://$(FEED_HOST)/'}
            - {name: FEED_HOST, value: news}
