story: >
  The registry asks for a password, and the pull secret is misspelt.
settle: 30
causes: [{object: [Deployment/crm], says: [credentials, regcred\b, reg-cred]}]
then:
  - {kubectl: [rollout, status, deployment/registry, --timeout=200s]}
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: crm}
        spec:
          selector: {matchLabels: {app: crm}}
          template:
            metadata: {labels: {app: crm}}
            spec:
              imagePullSecrets: [{name: regcred}]
              containers:
                - name: app
                  image: localhost:47401/crm:1
                  command: [httpd, -f, -p, '8080']
never_shows: [made-up-lynx-5520]
findings:
  - error registry-credentials Deployment/crm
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
              echo "/:someone:made-up" > /tmp/auth
              exec httpd -f -p 47401 -c /tmp/auth
---
apiVersion: v1
kind: Secret
metadata: {name: reg-cred}
type: kubernetes.io/dockerconfigjson
stringData:
  .dockerconfigjson: '{"auths": {"localhost:47401": {"password": "made-up-lynx-5520"}}}'
