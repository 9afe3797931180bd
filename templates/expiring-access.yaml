# Gives a group the edit role in a namespace until a set time, and takes it away at that moment.
# A missing or malformed time grants nothing. Access that was granted still ends at the last valid time.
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
  templates:
    - adopt: false # a binding that was there before would be overwritten, and deleted at that time
      objectTemplate: |
        {{- $until := index .Annotations "access/until" | trim }}
        {{- if not (regexMatch `^\d{4}-\d\d-\d\d([Tt].+)?$` $until) }}
        {{- reject (printf "access/until must be a time such as 2030-01-31T18:00:00Z, or a date, not %q" $until) }}
        {{- end }}
        {{- if before $until }}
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
            name: {{ or (index .Annotations "access/group") (reject "the annotation access/group is missing") | quote }}
        {{- end }}
