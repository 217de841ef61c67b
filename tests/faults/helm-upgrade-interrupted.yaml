source: https://github.com/helm/helm/issues/11863
story: >
  The Helm client was killed during an upgrade, long ago by the dates in the release records (the
  Secrets that hold them are new). Revision 2 is still pending-upgrade and every later upgrade is
  refused with "another operation is in progress". The workload is healthy. The password in the
  release's values must not be shown.
settle: 15
causes:
  - object: [\w*Release/wiki, Secret/sh\.helm\.release\.v1\.wiki\.v2]
    says: [pending, 'roll ?back|delet|remov']
    severity: warning
then:
  - kubectl: [rollout, status, deployment/wiki, --timeout=170s]
never_shows: [plum-Orbit-4471-kettle]
findings:
  - error helm-release-pending HelmRelease/wiki
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wiki
  labels: {app.kubernetes.io/managed-by: Helm, app.kubernetes.io/instance: wiki}
  annotations: {meta.helm.sh/release-name: wiki, meta.helm.sh/release-namespace: '@NS@'}
spec:
  replicas: 1
  selector:
    matchLabels: {app: wiki}
  template:
    metadata:
      labels: {app: wiki}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: busybox:1.36
          command: [httpd, -f, -p, '8080']
---
apiVersion: v1
kind: Secret
metadata:
  name: sh.helm.release.v1.wiki.v1
  labels: {name: wiki, owner: helm, status: deployed, version: '1', modifiedAt: '1740992400'}
type: helm.sh/release.v1
stringData: {release: H4sIAAAAAAACA41SwYrbMBD9lcE97CVK7Oxum/pcKIVCF7b00PWyjK3xRkSWhCRnG0L+vSMZO6X0UCGD38ybefMknQuDAxU1FG/qoIoVZBwcdjnYi/sW5Y7kNqWO5IOyhhMVI2V6y7/nolc+xBdJTtsTyVS2Lbf3orzl/b38WJcl75+pgcb/JErSFCfKBEPnlYuTePHFhIhaQ2cHl3iJwpE4hpRd+l843O3RxzzlQBElRszgb9NXZ0W1rtZliqFTP67h4zb3i8SSGCkpPT2nStRjRudL1rOmV69ZA+WgzAOG8GZ9duL0OIhvvlVR3N19qMSBYtSU2w5oVE8hTVoIIRrzDh7t6DuqIY24WWQ3k7uBTFyfcNCNuY5ZAzoXNseqMQdlZA2fFm5jZvs8WTI/9b00Jjjq6sYAeCarDgNfboKBb6CL1uccwICx23/FljQTzqyzNACYh5ups9IEAfS/y1hj1k4rkufzwnTHnz0/vwfyyspH4hOV81BpMY6oDFteSgEETKZY4RoEUAO+crQdw6m1v+pqffv+zzS/Hz54PqinfYxOrkD0/LkV3OzKXXnz3Jji8hvDB/7KIQMAAA==}
---
apiVersion: v1
kind: Secret
metadata:
  name: sh.helm.release.v1.wiki.v2
  labels: {name: wiki, owner: helm, status: pending-upgrade, version: '2', modifiedAt: '1741078800'}
type: helm.sh/release.v1
stringData: {release: H4sIAAAAAAACA3VSwW7bMAz9FcI79BIltptuqc8DdhmwAB12WF0UtEUnQiRZkOR0QZB/H2XDyTashgz48ZF8j5TPmUVDWQXZmzqobAEjDg7bMdiJhwblhmSZqCP5oHrLRMlI2a7nz3PWKR/iqySn+xPJVFbm5YPI7/l8zx+rPOfzMzXQ+F7i+u9ESZrilDLB0Hrl4iSebT059MruYHA7j5JSTogYh5BoR1YyKWbywmy7Rx9Ht4YiSow4gn+Hv02YFctymacYOvXjFj6WY79IxmmMlASfX1Il6mFE58uo19tO7UYNlEbZLYbw1vtxIqcHI775RkWxXn8qxIFi1JNNg1Z1FJLTTAhR2w/w1A++pQqSxdVVdjVt0ZCNyxMaXdubzQrQubA6FrU9KCsr+HzNre08PjtLw099L7UNjtqqtgC8W61aDBUUCQa+iTb2fuQADMZ2/xUb0pxwZp1rA4DZ3Jw6K00QQP+/jDVm7fRE8rwvTHf9xfNvuCWvevlEvFE5m0oP44jK8sjXUgAB01CscAsCKIM7jjZDODX9r6pY3n/8k257w4vnRT3vY3RyAaLj1y3gbpNv8ruX2maX34DSybEpAwAA}
