# Gives a namespace a small, medium or large quota, and the default requests that pods need under it.
# A misspelt size is rejected and keeps the present quota, where a selector on the three sizes would remove it.
# Tenants cannot edit or delete these objects, and no Pod starts before they exist.
#
# Opt in:  kubectl label namespace my-app quota-size=medium
# Trusts:  the "quota-size" label on Namespaces. Whoever can change it can raise or remove the quota.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: NamespaceConfig
metadata:
  name: quota-sizes
spec:
  labelSelector:
    matchExpressions:
      - key: quota-size
        operator: Exists
  gatePods: true
  templates:
    - mode: Exact # an added scope would let pods escape the quota
      recreate: true # and some scopes cannot be removed in place
      protect: true
      objectTemplate: |
        {{- $size := index .Labels "quota-size" }}
        apiVersion: v1
        kind: ResourceQuota
        metadata:
          name: quota-size
          namespace: "{{ .Name }}"
        spec:
          {{- if eq $size "small" }}
          hard: {requests.cpu: "2", requests.memory: 4Gi, requests.storage: 20Gi, pods: "20"}
          {{- else if eq $size "medium" }}
          hard: {requests.cpu: "8", requests.memory: 16Gi, requests.storage: 100Gi, pods: "80"}
          {{- else if eq $size "large" }}
          hard: {requests.cpu: "32", requests.memory: 64Gi, requests.storage: 500Gi, pods: "320"}
          {{- else }}
          {{- reject (printf "quota-size must be small, medium or large, not %q" $size) }}
          {{- end }}
    - protect: true
      objectTemplate: |
        apiVersion: v1
        kind: LimitRange
        metadata:
          name: quota-size
          namespace: "{{ .Name }}"
        spec:
          limits:
            - type: Container
              defaultRequest:
                cpu: 100m
                memory: 128Mi
