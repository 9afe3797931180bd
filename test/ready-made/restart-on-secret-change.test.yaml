# yaml-language-server: $schema=../../schemas/test.schema.json
files: [../../templates/restart-on-secret-change.yaml]
tests:
  - name: the checksum covers each Secret that the pods use, and skips a missing one that is optional
    given:
      - &web
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: shop, labels: {restart-on-secret-change: "true"}}
        spec:
          template:
            spec:
              initContainers:
                - name: setup
                  envFrom: [{secretRef: {name: a}}, {configMapRef: {name: settings}}]
              containers:
                - name: web
                  env:
                    - {name: PLAIN, value: text}
                    - {name: TOKEN, valueFrom: {secretKeyRef: {name: b, key: k}}}
                    - {name: EXTRA, valueFrom: {secretKeyRef: {name: extra, key: k, optional: true}}}
              volumes:
                - {name: keys, secret: {secretName: c}}
                - {name: mixed, projected: {sources: [{secret: {name: d}}, {configMap: {name: settings}}]}}
      - {apiVersion: v1, kind: Secret, metadata: {name: a, namespace: shop, uid: "1"}, data: {k: YQ==}}
      - {apiVersion: v1, kind: Secret, metadata: {name: b, namespace: shop, uid: "2"}, data: {k: Yg==}}
      - {apiVersion: v1, kind: Secret, metadata: {name: c, namespace: shop, uid: "3"}, data: {k: Yw==}}
      - {apiVersion: v1, kind: Secret, metadata: {name: d, namespace: shop, uid: "4"}, data: {k: ZA==}}
    expect:
      - kind: Deployment
        metadata: {name: web, namespace: shop}
        spec:
          template:
            metadata:
              annotations:
                # The SHA-256 of {"a":["1",{"k":"YQ=="}],"b":...}, with all four Secrets.
                restart-on-secret-change/checksum: 51abb6215523e02905a38d8018223c46e70cb760c92cdd80375d3fd24fcc088b

  - name: a missing Secret that the pods need is rejected, which keeps them running
    given: [*web]
    rejected: does not exist
