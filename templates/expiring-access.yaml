# Gives a group the edit role in a namespace until a set time, and takes it away at that moment.
# Access also ends at once when either annotation is removed, or the time is malformed.
#
# Opt in:  kubectl annotate namespace my-app access/group=on-call access/until=2030-01-31T18:00:00Z
#          kubectl label namespace my-app expiring-access=true
# Trusts:  that label and those annotations. Whoever can edit a Namespace can grant and extend access to it.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: NamespaceConfig
metadata:
  name: expiring-access
spec:
  labelSelector:
    matchLabels:
      expiring-access: "true"
  # The operator's defaults for pruning must not let the access last longer.
  prune:
    delaySeconds: 0
    keepOnDelete: false
  definitions: |
    {{- /* Prints access/until only if it is valid. Any other text would make "before" fail, and the binding stay. */}}
    {{- define "until" }}
      {{- $until := index .Annotations "access/until" | trim }}
      {{- $clock := `([01]\d|2[0-3]):[0-5]\d` }}
      {{- $form := printf `^\d{4}-\d\d-\d\d([Tt]%s:[0-5]\d(\.\d+)?([Zz]|[-+]%s))?$` $clock $clock }}
      {{- if and (le (len $until) 100) (regexMatch $form $until) }}
        {{- $day := trunc 10 $until }}
        {{- if eq (toDate "2006-01-02" $day | date "2006-01-02") $day }}{{ $until }}{{ end }}
      {{- end }}
    {{- end }}
  templates:
    - adopt: false # a binding that was there before would be overwritten, and deleted at that time
      objectTemplate: |
        {{- $until := include "until" . }}
        {{- $group := index .Annotations "access/group" }}
        {{- if and $group $until (before $until) }}
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: expiring-access
          namespace: {{ quote .Name }}
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: ClusterRole
          name: edit
        subjects:
          - apiGroup: rbac.authorization.k8s.io
            kind: Group
            name: {{ quote $group }}
        {{- end }}
    # This one only reports. It has no objects, so its rejection keeps no binding alive.
    - objectTemplate: |
        {{- $until := include "until" . }}
        {{- if not $until }}
        {{- $text := index .Annotations "access/until" | trunc 100 }}
        {{- reject (printf "access/until must be a time such as 2030-01-31T18:00:00Z, or a date, not %q" $text) }}
        {{- else if and (before $until) (not (index .Annotations "access/group")) }}
        {{- reject "the annotation access/group is missing" }}
        {{- end }}
