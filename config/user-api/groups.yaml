apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: groups.user.openshift.io
spec:
  group: user.openshift.io
  scope: Cluster
  names:
    kind: Group
    listKind: GroupList
    plural: groups
    singular: group
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - { name: Users, type: string, jsonPath: .users }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: A named set of users, for a GroupConfig to select. It grants nothing by itself.
          type: object
          properties:
            users:
              description: The members' user names.
              type: array
              nullable: true
              items: { type: string }
