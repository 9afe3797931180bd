# yaml-language-server: $schema=../../schemas/test.schema.json
files: [../../templates/share-secrets.yaml]
tests:
  - name: only a namespace that is named and consents gets a copy
    given:
      - &original
        apiVersion: v1
        kind: Secret
        metadata:
          name: db
          namespace: owner
          labels: {share: "true"}
          annotations: {share/with: "willing, silent, choosy, ../not a name"}
        stringData: {host: db.example.com}
      - &consent {apiVersion: v1, kind: ConfigMap, metadata: {name: share-consent, namespace: willing}, data: {owner: db}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: share-consent, namespace: choosy}, data: {owner: other}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: share-consent, namespace: eager}, data: {owner: "*"}}
    expect:
      - kind: Secret
        metadata: {name: db, namespace: willing, annotations: {share/from: owner/db}}
        stringData: {host: db.example.com}
    absent:
      - {metadata: {namespace: silent}}
      - {metadata: {namespace: choosy}}
      - {metadata: {namespace: eager}}

  - name: a namespace keeps its own Secret of that name
    given:
      - *original
      - *consent
      - {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: willing}}
    absent:
      - {kind: Secret}

  - name: the token of a ServiceAccount is rejected, and not copied
    given:
      - apiVersion: v1
        kind: Secret
        metadata:
          name: db
          namespace: owner
          labels: {share: "true"}
          annotations: {share/with: willing, kubernetes.io/service-account.name: default}
        type: kubernetes.io/service-account-token
      - *consent
    rejected: cannot be shared
    absent:
      - {kind: Secret}
