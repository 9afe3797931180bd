# Gives each Tenant the namespace tenant-<name>, with its administrators and a quota. It needs no OpenShift Groups.
# When the Tenant goes, its access ends at once. A namespace that holds data stays until `nco approve` lets it go.
#
# Opt in:  kubectl apply -f config/tenant-api/, then create a Tenant
# Trusts:  Tenants. Whoever can write one gets admin rights in that namespace, if this config makes it or has
#          retained it.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: ObjectConfig
metadata:
  name: tenant-onboarding
spec:
  source:
    apiVersion: platform.example.com/v1
    kind: Tenant
  labelSelector: {}
  templates:
    - adopt: false # a namespace that is someone else's stays theirs, and gets none of these objects
      protect: true # without its markers it would count as someone else's
      objectTemplate: |
        apiVersion: v1
        kind: Namespace
        metadata:
          name: tenant-{{ .Name }}
          labels:
            tenant: {{ .Name | quote }}
    - dependsOn: [quota] # nobody gets in before the limits are there
      objectTemplate: |
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: tenant-admins
          namespace: tenant-{{ .Name }}
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: ClusterRole
          name: admin
        subjects:
          {{- range .spec.admins }}
          - apiGroup: rbac.authorization.k8s.io
            kind: {{ .kind | quote }}
            name: {{ .name | quote }}
          {{- end }}
    - name: quota
      mode: Exact # an added scope would let pods escape the quota
      recreate: true # and some scopes cannot be removed in place
      protect: true
      objectTemplate: |
        apiVersion: v1
        kind: ResourceQuota
        metadata:
          name: tenant
          namespace: tenant-{{ .Name }}
        spec:
          hard:
            pods: {{ .spec.pods | default 20 | quote }}
