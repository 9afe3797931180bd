# Gives each namespace that has a size its quota, and closes it to other namespaces.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: NamespaceConfig
metadata:
  name: baseline
spec:
  labelSelector:
    matchExpressions:
      - {key: platform.example.com/size, operator: Exists}
  templates:
    - objectTemplate: |
        {{- $sizes := (mustLookup "v1" "ConfigMap" "platform" "sizes").data }}
        {{- $size := index .Labels "platform.example.com/size" }}
        apiVersion: v1
        kind: ResourceQuota
        metadata:
          name: compute
          namespace: {{ .Name }}
        spec:
          hard:
            pods: {{ index $sizes $size | required "the ConfigMap platform/sizes lacks this size" | quote }}
    - objectTemplate: |
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata:
          name: same-namespace
          namespace: {{ .Name }}
        spec:
          podSelector: {}
          ingress:
            - from:
                - podSelector: {}
