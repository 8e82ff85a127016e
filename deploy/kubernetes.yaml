# The sidecar beside an agent, in each of two pods. An example that has not been applied to a
# cluster. It needs Kubernetes 1.30, for the preStop sleep, and this secret:
#   kubectl create secret generic my-agent-sidecar \
#     --from-literal=A2A_SIDECAR_RELAY_SECRET="$(openssl rand -base64 32)" \
#     --from-literal=A2A_SIDECAR_INDEX_URL=postgresql://USER:PASSWORD@HOST/DATABASE
apiVersion: apps/v1
kind: Deployment
metadata:
  name: my-agent
spec:
  replicas: 2  # The agents must share their own task store, as they must with no sidecar.
  selector:
    matchLabels: {app: my-agent}
  template:
    metadata:
      labels: {app: my-agent}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      # A Service named a2a-sidecar would otherwise set A2A_SIDECAR_PORT.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 50  # The sleep, --drain-seconds and the index's last write.
      containers:
        - name: agent
          image: my-agent  # Listens on 127.0.0.1:9999.
          lifecycle:
            preStop:
              sleep: {seconds: 35}  # Outlives the calls that the sidecar is draining.
        - name: a2a-sidecar
          image: a2a-sidecar  # From deploy/Dockerfile.
          args:
            - serve
            - --upstream=http://127.0.0.1:9999
            - --public-url=https://agent.example.com
            - --relay-url=http://127.0.0.1:8080  # Each agent posts webhooks to its own sidecar.
            - --phase=2
            - --admin-port=9090
            - --admin-host=0.0.0.0  # For the kubelet and Prometheus. The Service leaves it out.
          envFrom:
            - secretRef: {name: my-agent-sidecar}
          ports:
            - {name: a2a, containerPort: 8080}
            - {name: admin, containerPort: 9090}
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5}  # Until the Service has stopped sending calls here.
          resources:
            requests: {cpu: 100m, memory: 160Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
---
apiVersion: v1
kind: Service
metadata:
  name: my-agent
spec:
  selector: {app: my-agent}
  ports:
    - {name: a2a, port: 80, targetPort: a2a}
