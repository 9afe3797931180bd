{{/* The name is fixed so that a second release fails: two operators in one cluster would undo each other's work. */}}
{{- define "nco.name" -}}
namespace-config-operator
{{- end }}

{{- define "nco.selector" -}}
app.kubernetes.io/name: {{ include "nco.name" . }}
{{- end }}

{{- define "nco.labels" -}}
{{ include "nco.selector" . }}
app.kubernetes.io/instance: {{ quote .Release.Name }}
app.kubernetes.io/version: {{ quote .Chart.AppVersion }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "nco.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}
