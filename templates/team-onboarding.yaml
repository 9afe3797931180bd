# Gives each team a namespace, <group>-build, with admin rights in it, a quota and default container limits.
# When the team goes, its access ends at once. A namespace that holds data stays until `nco approve` lets it go.
#
# Opt in:  kubectl label group my-team type=devteam
# Trusts:  Group names and their "type" label. Whoever can create or label a Group gets admin rights in
#          <group>-build, if this config makes that namespace or has retained it.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: GroupConfig
metadata:
  name: team-onboarding
spec:
  labelSelector:
    matchLabels:
      type: devteam
  templates:
    - adopt: false # a namespace that is someone else's stays theirs, and gets none of these objects
      protect: true # without its markers it would count as someone else's
      objectTemplate: |
        apiVersion: v1
        kind: Namespace
        metadata:
          name: {{ .Name }}-build
          labels:
            team: "{{ .Name }}"
    - dependsOn: [quota, limits] # nobody gets in before the limits are there
      objectTemplate: |
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: team-admin
          namespace: {{ .Name }}-build
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: ClusterRole
          name: admin
        subjects:
          - apiGroup: rbac.authorization.k8s.io
            kind: Group
            name: "{{ .Name }}"
    - name: quota
      mode: Exact # an added scope would let pods escape the quota
      recreate: true # and some scopes cannot be removed in place
      protect: true
      objectTemplate: |
        apiVersion: v1
        kind: ResourceQuota
        metadata:
          name: team-quota
          namespace: {{ .Name }}-build
        spec:
          hard:
            requests.cpu: "4"
            requests.memory: 8Gi
            pods: "20"
    - name: limits
      protect: true
      objectTemplate: |
        apiVersion: v1
        kind: LimitRange
        metadata:
          name: team-defaults
          namespace: {{ .Name }}-build
        spec:
          limits:
            - type: Container
              default:
                memory: 512Mi
              defaultRequest:
                cpu: 100m
                memory: 128Mi
