# Gives each labelled Deployment a PodDisruptionBudget, so that a node drain takes its pods one at a time.
# A team's own budget of the same name stays as it is, and is reported as Original.
#
# Opt in:  kubectl label deployment my-app disruption-budget=true
# Trusts:  Deployments and their label. Whoever can write one gets a budget in that namespace, and nowhere else.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: ObjectConfig
metadata:
  name: disruption-budgets
spec:
  source:
    apiVersion: apps/v1
    kind: Deployment
  labelSelector:
    matchLabels:
      disruption-budget: "true"
  templates:
    # A template leaves alone what it looks up and did not make, where adopt: false would report a conflict.
    # An "if" on the lookup would prune the template's own budget, and make it again without end.
    - objectTemplate: |
        {{- $_ := lookup "policy/v1" "PodDisruptionBudget" .Namespace .Name }}
        apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata:
          name: {{ quote .Name }}
          namespace: {{ quote .Namespace }}
        spec:
          maxUnavailable: 1
          unhealthyPodEvictionPolicy: AlwaysAllow
          selector: {{ toJson .spec.selector }}
