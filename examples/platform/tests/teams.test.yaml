files: [../cluster/team-crd.yaml, ../cluster/sizes.yaml, ../cluster/configs]
tests:
  - name: a team's namespace gets the small quota and the policy
    given:
      - &blog
        apiVersion: platform.example.com/v1
        kind: Team
        metadata: {name: blog}
        spec: {group: writers, environments: [dev, prod]}
    expect:
      - {kind: ResourceQuota, metadata: {namespace: blog-dev}, spec: {hard: {pods: "20"}}}
      - {kind: NetworkPolicy, metadata: {namespace: blog-dev}}
  - name: a team may edit in dev, and only view in prod
    given: [*blog]
    expect:
      - {kind: RoleBinding, metadata: {namespace: blog-dev}, roleRef: {name: edit}}
      - {kind: RoleBinding, metadata: {namespace: blog-prod}, roleRef: {name: view}}
    absent:
      - {kind: RoleBinding, metadata: {namespace: blog-prod}, roleRef: {name: edit}}
