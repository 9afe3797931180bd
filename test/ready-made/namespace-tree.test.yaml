# yaml-language-server: $schema=../../schemas/test.schema.json
files: [../../templates/namespace-tree.yaml]
tests:
  - name: marked objects come down from every ancestor, and the nearest wins
    given:
      - &company {apiVersion: v1, kind: Namespace, metadata: {name: company}}
      - &team {apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {namespace-tree/parent: company}}}
      - &app {apiVersion: v1, kind: Namespace, metadata: {name: app, labels: {namespace-tree/parent: team}}}
      - apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: auditors, namespace: company, labels: &marked {namespace-tree/inherit: "true"}}
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
        subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: auditors}]
      - &settings
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: company, labels: *marked}
        data: {owner: company}
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings, namespace: team, labels: *marked}
        data: {owner: team}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: private, namespace: team}}
    expect:
      - kind: RoleBinding
        metadata: {name: auditors, namespace: app, labels: {namespace-tree/from: company, namespace-tree/inherit: null}}
        subjects: [{name: auditors}]
      - {kind: ConfigMap, metadata: {name: settings, namespace: app}, data: {owner: team}}
    absent:
      - metadata: {name: private}

  - name: an object of the namespace's own is not overwritten
    given:
      - *company
      - *team
      - *settings
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: team}}
    absent:
      - {kind: ConfigMap}

  - name: a missing ancestor is rejected
    given: [*team, *app]
    rejected: the ancestor company is missing

  - name: a cycle is rejected
    given:
      - *app
      - {apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {namespace-tree/parent: app}}}
    rejected: the parents form a cycle
