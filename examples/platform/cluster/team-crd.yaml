apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: teams.platform.example.com
spec:
  group: platform.example.com
  scope: Cluster
  names: {kind: Team, plural: teams}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [group, environments]
              properties:
                group: {type: string}
                size: {type: string, enum: [small, large], default: small}
                environments:
                  type: array
                  items: {type: string, enum: [dev, staging, prod]}
