# yaml-language-server: $schema=../../schemas/test.schema.json
files: [../../templates/expiring-access.yaml]
tests:
  - name: the group may edit until the time is up
    now: "2030-01-31T17:59:59Z"
    given:
      - &shop
        apiVersion: v1
        kind: Namespace
        metadata:
          name: shop
          labels: {expiring-access: "true"}
          annotations: {access/group: on-call, access/until: "2030-01-31T18:00:00Z"}
    expect:
      - kind: RoleBinding
        metadata: {namespace: shop}
        roleRef: {name: edit}
        subjects: [{kind: Group, name: on-call}]

  - name: from that moment it may not
    now: "2030-01-31T18:00:00Z"
    given: [*shop]
    absent:
      - {kind: RoleBinding}

  - name: a malformed time is rejected, and grants nothing
    given:
      - apiVersion: v1
        kind: Namespace
        metadata:
          name: shop
          labels: {expiring-access: "true"}
          annotations: {access/group: on-call, access/until: next week}
    rejected: must be a time
    absent:
      - {kind: RoleBinding}

  - name: a missing group is rejected, and grants nothing
    now: "2030-01-31T17:59:59Z"
    given:
      - apiVersion: v1
        kind: Namespace
        metadata:
          name: shop
          labels: {expiring-access: "true"}
          annotations: {access/until: "2030-01-31T18:00:00Z"}
    rejected: access/group is missing
    absent:
      - {kind: RoleBinding}
