apiVersion: platform.example.com/v1
kind: Team
metadata:
  name: payments
spec:
  group: payments-developers
  size: large
  environments: [dev, prod]
