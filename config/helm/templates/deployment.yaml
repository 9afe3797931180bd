apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "nco.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "nco.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels: {{- include "nco.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "nco.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- $pod := .Files.Get "files/pod.yaml" | fromYaml }}
      serviceAccountName: {{ quote .Values.serviceAccount.name }}
      securityContext: {{- toYaml $pod.securityContext | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with index $.Values $key }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - image: {{ include "nco.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- toYaml $pod.container.args | nindent 12 }}
            - --zap-log-level={{ .Values.logLevel }}
            {{- with .Values.prune }}
            {{- if not (kindIs "invalid" .delaySeconds) }}
            - --prune-delay-seconds={{ int64 .delaySeconds }}
            {{- end }}
            {{- if not (kindIs "invalid" .maxPending) }}
            - --prune-max-pending={{ int64 .maxPending }}
            {{- end }}
            {{- if .keepOnDelete }}
            - --keep-on-delete
            {{- end }}
            {{- if .deleteData }}
            - --delete-data
            {{- end }}
            {{- end }}
            {{- range $name, $time := .Values.leaderElection }}
            {{- if $time }}
            - --leader-elect-{{ kebabcase $name }}={{ $time }}
            {{- end }}
            {{- end }}
            {{- with .Values.extraArgs }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          env:
            {{- toYaml $pod.container.env | nindent 12 }}
            {{- with .Values.watchNamespaces }}
            - name: WATCH_NAMESPACE
              value: {{ join "," . | quote }}
            {{- end }}
            {{- if .Values.allowSystemNamespaces }}
            - name: ALLOW_SYSTEM_NAMESPACES
              value: "true"
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          {{- omit $pod.container "args" "env" | toYaml | nindent 10 }}
