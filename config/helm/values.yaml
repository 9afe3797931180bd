# "npm run generate" takes image.repository, resources and logLevel from here for kustomize and OLM too.

image:
  # The image to run. A published chart names the published one; in a clone, build one and give its name here.
  repository: localhost/namespace-config-operator
  # The chart's appVersion when empty.
  tag: ""
  # Wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica leads and the others stand by.
replicaCount: 1

# The request covers about 10,000 objects, and the limit 100,000; see docs/development/performance.md.
resources:
  requests:
    cpu: 100m
    memory: 128Mi
  limits:
    memory: 512Mi

# debug, info or error.
logLevel: info
# Act in these namespaces only. Empty for all.
watchNamespaces: []
# Let configs select default, kube-* and openshift-*.
allowSystemNamespaces: false

# See docs/guides/pruning.md. None of these is needed to keep data safe.
prune:
  # Defaults for configs that do not set these fields themselves. A delay also keeps access alive for that long.
  delaySeconds: null
  maxPending: null
  keepOnDelete: false
  # Delete Namespaces, claims and other objects that hold data without an approval, instead of retaining them.
  deleteData: false

# The times of the Lease, such as 137s. When null they are 15s, 10s and 2s; see docs/guides/operations.md.
leaderElection:
  leaseDuration: null
  renewDeadline: null
  retryPeriod: null

rbac:
  # When false, the chart grants nothing and you bind roles to the ServiceAccount yourself.
  create: true
  # The text that "nco rbac" prints, in place of the wildcard role: --set-file rbac.role=role.yaml
  role: null

serviceAccount:
  create: true
  name: namespace-config-operator
  annotations: {}

# Both need the Prometheus Operator's CRDs. The labels are for your Prometheus to select them by.
serviceMonitor:
  enabled: false
  labels: {}
  # Let OpenShift's platform Prometheus find the pod; see docs/guides/openshift.md.
  platformPrometheus: false
prometheusRule:
  enabled: false
  labels: {}

# A ConfigMap with the dashboard. Grafana's sidecar finds it by these labels.
grafanaDashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

# More flags and variables for "nco run", such as --concurrency=8.
extraArgs: []
extraEnv: []

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
