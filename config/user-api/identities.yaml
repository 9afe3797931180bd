apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: identities.user.openshift.io
spec:
  group: user.openshift.io
  scope: Cluster
  names:
    kind: Identity
    listKind: IdentityList
    plural: identities
    singular: identity
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - { name: Provider, type: string, jsonPath: .providerName }
        - { name: User, type: string, jsonPath: .user.name }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: Ties a User to an account at an identity provider.
          type: object
          properties:
            providerName:
              description: What a UserConfig's providerName is compared with.
              type: string
            providerUserName:
              description: The account's name at the provider.
              type: string
            user:
              description: The User that this Identity belongs to.
              type: object
              properties:
                name: { type: string }
                uid:
                  description: Must be the User's metadata.uid.
                  type: string
            extra:
              description: What a UserConfig's identityExtraFieldSelector is tested against.
              type: object
              additionalProperties: { type: string }
