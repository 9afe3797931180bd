# Copies the Secret shared-pull-secret from the namespace registry-credentials, and follows it when it is rotated.
# While the original is missing the copies stay as they are. Pods name the copy under imagePullSecrets.
#
# Opt in:  kubectl label namespace my-app pull-secret=true
# Trusts:  the "pull-secret" label on Namespaces. Whoever can set it, or create a Namespace, can read the credentials.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: NamespaceConfig
metadata:
  name: pull-secret
spec:
  labelSelector:
    matchLabels:
      pull-secret: "true"
    # The original must never become a copy of itself.
    matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: NotIn
        values: [registry-credentials]
  templates:
    - adopt: false # a tenant's own Secret would be overwritten
      objectTemplate: |
        {{- $original := lookup "v1" "Secret" "registry-credentials" "shared-pull-secret" }}
        {{- if not $original }}
        {{- fail "the Secret registry-credentials/shared-pull-secret does not exist" }}
        {{- end }}
        apiVersion: v1
        kind: Secret
        metadata:
          name: shared-pull-secret
          namespace: "{{ .Name }}"
        type: kubernetes.io/dockerconfigjson
        data: {{ toJson $original.data }}
