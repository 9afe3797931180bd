# In Nunjucks: gives each team the namespaces <group>-dev, -staging and -prod, with fewer rights towards production.
# When the team goes, its access ends at once. A namespace that holds data stays until `nco approve` lets it go.
#
# Opt in:  kubectl label group my-team environments=true
# Trusts:  Group names and their "environments" label. Whoever can create or label a Group gets rights in those
#          three namespaces, if this config makes them or has retained them.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: GroupConfig
metadata:
  name: team-environments
spec:
  labelSelector:
    matchLabels:
      environments: "true"
  templateEngine: Nunjucks
  templates:
    - adopt: false # a namespace that is someone else's stays theirs, and gets none of these objects
      objectTemplate: |
        {% for environment in ["dev", "staging", "prod"] %}
        ---
        apiVersion: v1
        kind: Namespace
        metadata:
          name: {{ name }}-{{ environment }}
          labels:
            team: {{ name | quote }}
            environment: {{ environment }}
        {% endfor %}
    - objectTemplate: |
        {% for environment, role in { dev: "admin", staging: "edit", prod: "view" } %}
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: team-access
          namespace: {{ name }}-{{ environment }}
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: ClusterRole
          name: {{ role }}
        subjects:
          - apiGroup: rbac.authorization.k8s.io
            kind: Group
            name: {{ name | quote }}
        {% endfor %}
