source: GoogleCloudPlatform/anthos-service-mesh-samples/issues/40
story: A newer image of a Spring service needs ENABLE_TRACING, which neither the Deployment nor its ConfigMap sets.
  The name is in the innermost "Caused by", among some sixty lines of stack.
settle: 90
causes:
- object: [Deployment/ledger, ConfigMap/ledger-env]
  says: [ENABLE_TRACING, variable|\benv\b|not set|ConfigMap|define]
findings:
- error container-crashes Deployment/ledger
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ledger-env}
data: {PORT: '8080', LOG_LEVEL: info}
---
apiVersion: v1
kind: Service
metadata: {name: ledger}
spec:
  selector: {app: ledger}
  ports:
  - {name: main, port: 8080, targetPort: 8080}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ledger}
spec:
  replicas: 1
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger}
    spec:
      containers:
      - name: ledger
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          frames() { for n in $(seq 1 $1); do printf '\tat org.springframework.beans.factory.support.AbstractBeanFactory.doGetBean(AbstractBeanFactory.java:%s) ~[spring-beans-6.1.4.jar:6.1.4]\n' $((300+n)); done; }
          echo "$(date -u +%FT%T).020Z  INFO 1 --- [main] b.l.LedgerApplication : Starting LedgerApplication using Java 21"
          printenv ENABLE_TRACING >/dev/null 2>&1 && exec httpd -f -p 8080
          echo "$(date -u +%FT%T).871Z ERROR 1 --- [main] o.s.boot.SpringApplication : Application run failed"; echo
          echo "org.springframework.beans.factory.UnsatisfiedDependencyException: Error creating bean with name 'ledgerController': Unsatisfied dependency expressed through constructor parameter 0"
          frames 24
          echo "Caused by: org.springframework.beans.factory.BeanCreationException: Error creating bean with name 'tracer': Injection of autowired dependencies failed"
          frames 16; printf '\t... 19 common frames omitted\n'
          echo "Caused by: java.lang.IllegalArgumentException: Could not resolve placeholder 'ENABLE_TRACING' in value \"$(printf '\044{%s}' ENABLE_TRACING)\""
          frames 14; printf '\t... 33 common frames omitted\n'
          exit 1
        ports:
        - {name: main, containerPort: 8080}
        envFrom:
        - configMapRef: {name: ledger-env}
