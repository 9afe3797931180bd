{{- if .Values.rbac.create }}
{{- $rules := .Files.Get "files/rules.yaml" | fromYaml }}
{{- if kindIs "string" .Values.rbac.role }}
{{- $role := fromYaml .Values.rbac.role }}
{{- /* An empty file, as a failed "nco rbac" leaves, must not fall back to the wildcard. */}}
{{- if not $role.rules }}
{{- fail "rbac.role holds no rules: give it the ClusterRole that \"nco rbac\" prints" }}
{{- end }}
{{- $_ := set $rules "ClusterRole" $role.rules }}
{{- end }}
{{- range $kind := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ include "nco.name" $ }}
  {{- if eq $kind "Role" }}
  namespace: {{ quote $.Release.Namespace }}
  {{- end }}
  labels: {{- include "nco.labels" $ | nindent 4 }}
rules: {{- index $rules $kind | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ include "nco.name" $ }}
  {{- if eq $kind "Role" }}
  namespace: {{ quote $.Release.Namespace }}
  {{- end }}
  labels: {{- include "nco.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ include "nco.name" $ }}
subjects:
  - kind: ServiceAccount
    name: {{ quote $.Values.serviceAccount.name }}
    namespace: {{ quote $.Release.Namespace }}
{{- end }}
{{- end }}
