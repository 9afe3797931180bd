# Denies all traffic to and from a namespace's pods, except among themselves and to the cluster's DNS.
# Tenants cannot edit or delete these policies, and no Pod starts before they exist. Further policies can still allow more.
#
# Opt in:  kubectl label namespace my-app network=default-deny
# Trusts:  the "network" label on Namespaces. Whoever can remove it opens the namespace.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: NamespaceConfig
metadata:
  name: default-deny
spec:
  labelSelector:
    matchLabels:
      network: default-deny
  gatePods: true
  templates:
    - mode: Exact
      protect: true
      objectTemplate: |
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata:
          name: default-deny
          namespace: "{{ .Name }}"
        spec:
          podSelector: {}
          policyTypes: [Ingress, Egress]
    - mode: Exact
      protect: true
      objectTemplate: |
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata:
          name: allow-namespace-and-dns
          namespace: "{{ .Name }}"
        spec:
          podSelector: {}
          policyTypes: [Ingress, Egress]
          ingress:
            - from:
                - podSelector: {}
          egress:
            - to:
                - podSelector: {}
            - to:
                - namespaceSelector:
                    matchExpressions:
                      - key: kubernetes.io/metadata.name
                        operator: In
                        values: [kube-system, openshift-dns]
              # OpenShift's DNS pods listen on 5353.
              ports:
                - {protocol: UDP, port: 53}
                - {protocol: TCP, port: 53}
                - {protocol: UDP, port: 5353}
                - {protocol: TCP, port: 5353}
