apiVersion: platform.example.com/v1
kind: Team
metadata:
  name: search
spec:
  group: search-developers
  environments: [dev, staging, prod]
