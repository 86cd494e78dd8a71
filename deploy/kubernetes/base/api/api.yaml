apiVersion: apps/v1
kind: Deployment
metadata:
  name: payloom-api
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app: payloom-api, track: stable}
  template:
    metadata:
      labels: {app: payloom-api, track: stable}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: payloom-api}
      automountServiceAccountToken: false
      enableServiceLinks: false # Their variables could be taken for flags.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: payloom
          image: payloom
          args: [api, --shutdown-delay=10s]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          envFrom:
            - configMapRef: {name: payloom-settings}
            - secretRef: {name: payloom}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 512Mi}
          volumeMounts:
            - {name: config, mountPath: /etc/payloom, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: payloom-config}
        - name: tmp
          emptyDir: {sizeLimit: 32Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: payloom-api
spec:
  selector: {app: payloom-api, track: stable}
  ports:
    - {name: http, port: 80, targetPort: http}
