{{- range $name, $service := .Values.services }}
{{- $scaled := and $service.lag $.Values.prometheus }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
spec:
  {{- if not $scaled }}
  replicas: {{ $service.replicas | default 1 }}
  {{- end }}
  # A replica reads its share of the catalogue before it is ready.
  progressDeadlineSeconds: 7200
  selector:
    matchLabels: { app: {{ $.Release.Name }}, service: {{ $name }} }
  template:
    metadata:
      labels: { app: {{ $.Release.Name }}, service: {{ $name }} }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise set variables that start like our settings.
      enableServiceLinks: false
      securityContext: { runAsNonRoot: true, fsGroup: 1000, seccompProfile: { type: RuntimeDefault } }
      volumes: [{ name: data, emptyDir: {} }]
      containers:
        - name: {{ $name }}
          image: {{ $service.image | default $.Values.image | quote }}
          args: [run, {{ $name }}]
          envFrom: [{ secretRef: { name: {{ $.Values.secret }} } }]
          env:
            {{- range $setting, $value := $.Values.settings }}
            - { name: FASHIONDNA_{{ $setting }}, value: {{ $value | quote }} }
            {{- end }}
          ports: [{ name: metrics, containerPort: 9464 }]
          volumeMounts: [{ name: data, mountPath: /data }]
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          resources:
            requests: { cpu: {{ $service.cpu | quote }}, memory: {{ $service.memory }} }
            limits:
              memory: {{ $service.memory }}
              {{- with $service.gpus }}
              nvidia.com/gpu: {{ . }}
              {{- end }}
          readinessProbe: { httpGet: { path: /health, port: metrics } }
          # Not /health: a restart does not mend a dependency that is down.
          livenessProbe: { tcpSocket: { port: metrics }, initialDelaySeconds: 60 }
{{- if $scaled }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
spec:
  scaleTargetRef: { name: {{ $.Release.Name }}-{{ $name }} }
  minReplicaCount: 1
  maxReplicaCount: {{ $.Values.settings.PARTITIONS }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ $.Values.prometheus | quote }}
        query: 'sum(fashiondna_lag_records{stage=~"{{ $name }}([.].+)?"})'
        threshold: {{ $service.lag | int | quote }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: { app: {{ .Release.Name }}, service: web }
  ports: [{ name: http, port: 80, targetPort: 8128 }]
