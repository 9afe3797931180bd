apiVersion: v1
kind: Namespace
metadata:
  name: platform
---
# How many pods a namespace of each size may run.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sizes
  namespace: platform
data:
  small: "20"
  large: "100"
