story: >
  Helm was killed during an upgrade.
settle: 30
causes: [{object: [HelmRelease/shop], says: [pending-upgrade, rollback shop 1]}]
findings:
  - error helm-release-pending HelmRelease/shop
---
apiVersion: v1
kind: Secret
metadata:
  name: sh.helm.release.v1.shop.v1
  labels: {owner: helm, name: shop, status: deployed, version: '1'}
type: helm.sh/release.v1
stringData: {release: unread}
---
apiVersion: v1
kind: Secret
metadata:
  name: sh.helm.release.v1.shop.v2
  labels: {owner: helm, name: shop, status: pending-upgrade, version: '2'}
type: helm.sh/release.v1
stringData: {release: unread}
