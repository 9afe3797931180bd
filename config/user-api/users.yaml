apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: users.user.openshift.io
spec:
  group: user.openshift.io
  scope: Cluster
  names:
    kind: User
    listKind: UserList
    plural: users
    singular: user
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - { name: Full name, type: string, jsonPath: .fullName }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: A person, for a UserConfig to select once an Identity points to it. It cannot log anyone in.
          type: object
          properties:
            fullName:
              description: The name to show.
              type: string
            identities:
              description: Names of Identities, for templates to read. Selection goes by each Identity's user.uid.
              type: array
              nullable: true
              items: { type: string }
            groups:
              description: Names of Groups, for templates to read.
              type: array
              nullable: true
              items: { type: string }
