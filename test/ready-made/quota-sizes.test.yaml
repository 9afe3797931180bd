# yaml-language-server: $schema=../../schemas/test.schema.json
files: [../../templates/quota-sizes.yaml]
tests:
  - name: each size gets its quota
    given:
      - {apiVersion: v1, kind: Namespace, metadata: {name: blog, labels: {quota-size: small}}}
      - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {quota-size: medium}}}
      - {apiVersion: v1, kind: Namespace, metadata: {name: search, labels: {quota-size: large}}}
    expect:
      - {kind: ResourceQuota, metadata: {namespace: blog}, spec: {hard: {pods: "20", requests.memory: 4Gi}}}
      - {kind: ResourceQuota, metadata: {namespace: shop}, spec: {hard: {pods: "80", requests.memory: 16Gi}}}
      - {kind: ResourceQuota, metadata: {namespace: search}, spec: {hard: {pods: "320", requests.memory: 64Gi}}}

  - name: pods get the default requests that a quota needs
    given:
      - {apiVersion: v1, kind: Namespace, metadata: {name: blog, labels: {quota-size: small}}}
    expect:
      - kind: LimitRange
        metadata: {namespace: blog}
        spec:
          limits:
            - {type: Container, defaultRequest: {cpu: 100m, memory: 128Mi}}

  - name: a misspelt size is rejected
    given:
      - {apiVersion: v1, kind: Namespace, metadata: {name: blog, labels: {quota-size: smal}}}
    rejected: must be small, medium or large, not "smal"

  - name: a namespace without the label gets nothing
    given:
      - {apiVersion: v1, kind: Namespace, metadata: {name: blog}}
    absent:
      - {}
