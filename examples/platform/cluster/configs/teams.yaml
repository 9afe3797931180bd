# Gives each Team a namespace for each of its environments. The team may edit there, and only view in production.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: ObjectConfig
metadata:
  name: teams
spec:
  source: {apiVersion: platform.example.com/v1, kind: Team}
  labelSelector: {}
  templates:
    - adopt: false # a namespace that is someone else's stays theirs
      objectTemplate: |
        {{- range .spec.environments }}
        ---
        apiVersion: v1
        kind: Namespace
        metadata:
          name: {{ $.Name }}-{{ . }}
          labels:
            platform.example.com/size: {{ quote $.spec.size }}
        {{- end }}
    - objectTemplate: |
        {{- range .spec.environments }}
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: team
          namespace: {{ $.Name }}-{{ . }}
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: ClusterRole
          name: {{ if eq . "prod" }}view{{ else }}edit{{ end }}
        subjects:
          - apiGroup: rbac.authorization.k8s.io
            kind: Group
            name: {{ quote $.spec.group }}
        {{- end }}
