source: https://github.com/netbox-community/netbox-docker/issues/96
story: >
  The program reads an optional REDIS_PORT as a number. The manifest does not set it, but a Service
  named redis makes the kubelet set it to tcp://ADDRESS:6379, and the program dies with a Python
  traceback. Redis is healthy: the address in the error is no failed call.
settle: 30
causes:
  - object: [Deployment/ipam, Service/redis]
    says: ['REDIS_PORT|service ?links?|invalid literal']
then:
  - kubectl: [rollout, status, deployment/redis, --timeout=170s]
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: ipam}
        spec:
          replicas: 1
          selector:
            matchLabels: {app: ipam}
          template:
            metadata:
              labels: {app: ipam}
            spec:
              terminationGracePeriodSeconds: 1
              containers:
                - name: app
                  image: busybox:1.36
                  command:
                    - sh
                    - -c
                    - |
                      echo "Loading configuration"
                      case "${REDIS_PORT:-6379}" in *[!0-9]*)
                        cat >&2 <<END
                      Traceback (most recent call last):
                        File "/opt/ipam/manage.py", line 8, in <module>
                          from ipam import settings
                        File "/opt/ipam/ipam/settings.py", line 41, in <module>
                          CACHE_PORT = int(os.environ.get("REDIS_PORT", 6379))
                                       ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
                      ValueError: invalid literal for int() with base 10: '$REDIS_PORT'
                      END
                        exit 1
                      esac
                      exec httpd -f -p 8080
                  env:
                    - {name: REDIS_HOST, value: redis}
findings:
  - error service-link-collision Deployment/ipam
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: redis}
spec:
  replicas: 1
  selector:
    matchLabels: {app: redis}
  template:
    metadata:
      labels: {app: redis}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '6379']
---
apiVersion: v1
kind: Service
metadata: {name: redis}
spec:
  selector: {app: redis}
  ports:
    - {port: 6379, targetPort: 6379}
