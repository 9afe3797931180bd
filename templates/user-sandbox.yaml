# Gives each user a private namespace with admin rights, a small quota and the baseline Pod Security level.
# Ann.Lee@example.com gets sandbox-ann-lee-example-com-<hash>. The hash is of the exact name, so names that differ
# only in case, punctuation or past the 40th character do not share a sandbox.
#
# Opt in:  kubectl label user ann sandbox=true
# Trusts:  the "sandbox" label on Users. Whoever can set it hands out a namespace; whoever can remove it deletes one.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: UserConfig
metadata:
  name: user-sandbox
spec:
  labelSelector:
    matchLabels:
      sandbox: "true"
  # A sandbox is deleted with all that is in it, so a mistake in the user directory gets time to be noticed.
  # Each user has four objects.
  prune:
    delaySeconds: 3600
    maxPending: 40
    keepOnDelete: true # nor must a mistaken deletion of this config
  templates:
    - adopt: false # a namespace that is someone else's stays theirs, and gets none of these objects
      protect: true # without its markers it would count as someone else's
      deletionPolicy: Delete # a sandbox is disposable
      enforcedPaths:
        - .metadata.labels
      objectTemplate: |
        {{- $readable := regexReplaceAll "[^a-z0-9]+" (lower .Name) "-" | trunc 40 | trimAll "-" }}
        {{- $sandbox := printf "sandbox-%s-%s" ($readable | default "user") (sha256sum .Name | trunc 12) }}
        apiVersion: v1
        kind: Namespace
        metadata:
          name: {{ $sandbox }}
          labels:
            pod-security.kubernetes.io/enforce: baseline
          annotations:
            sandbox-owner: {{ toJson .Name }}
    - dependsOn: [quota] # nobody gets in before the limits are there
      objectTemplate: |
        {{- $readable := regexReplaceAll "[^a-z0-9]+" (lower .Name) "-" | trunc 40 | trimAll "-" }}
        {{- $sandbox := printf "sandbox-%s-%s" ($readable | default "user") (sha256sum .Name | trunc 12) }}
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: sandbox-owner
          namespace: {{ $sandbox }}
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: ClusterRole
          name: admin
        subjects:
          - apiGroup: rbac.authorization.k8s.io
            kind: User
            name: {{ toJson .Name }}
    - name: quota
      mode: Exact # an added scope would let pods escape the quota
      recreate: true # and some scopes cannot be removed in place
      protect: true
      objectTemplate: |
        {{- $readable := regexReplaceAll "[^a-z0-9]+" (lower .Name) "-" | trunc 40 | trimAll "-" }}
        {{- $sandbox := printf "sandbox-%s-%s" ($readable | default "user") (sha256sum .Name | trunc 12) }}
        apiVersion: v1
        kind: ResourceQuota
        metadata:
          name: sandbox-quota
          namespace: {{ $sandbox }}
        spec:
          hard:
            requests.cpu: "1"
            requests.memory: 2Gi
            pods: "10"
        ---
        apiVersion: v1
        kind: LimitRange
        metadata:
          name: sandbox-defaults
          namespace: {{ $sandbox }}
        spec:
          limits:
            - type: Container
              default:
                memory: 256Mi
              defaultRequest:
                cpu: 50m
                memory: 128Mi
