# Rolls a Deployment's pods when the data of a Secret changes that they mount or take variables from.
# It keeps a checksum on the pod template, so opting in and opting out each roll the pods once too.
# While a Secret that is not optional is missing, the Deployment is rejected and the checksum stays:
# new pods could not start.
#
# Opt in:  kubectl label deployment my-app restart-on-secret-change=true
# Trusts:  Deployments and their label. Only Secrets in the Deployment's own namespace are read.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: ObjectConfig
metadata:
  name: restart-on-secret-change
spec:
  source:
    apiVersion: apps/v1
    kind: Deployment
  labelSelector:
    matchLabels:
      restart-on-secret-change: "true"
  templates:
    - mode: Patch
      objectTemplate: |
        {{- $pod := .spec.template.spec }}
        {{- /* The template starts again after each new lookup, so both the entries and the Secrets need a bound. */}}
        {{- $tooMany := "the pods have more than 500 containers, variables and volumes together" }}
        {{- $containers := concat $pod.containers ($pod.initContainers | default list) }}
        {{- $volumes := $pod.volumes | default list }}
        {{- if gt (add (len $containers) (len $volumes)) 500 }}{{ reject $tooMany }}{{ end }}
        {{- $lists := list $volumes }}
        {{- range $containers }}{{ $lists = append (append $lists .env) .envFrom }}{{ end }}
        {{- range $volumes }}{{ with .projected }}{{ $lists = append $lists .sources }}{{ end }}{{ end }}

        {{- $count := len $containers }}
        {{- $isNeeded := dict }}
        {{- range compact $lists }}
          {{- $count = add $count (len .) }}
          {{- if gt $count 500 }}{{ reject $tooMany }}{{ end }}
          {{- range . }}
            {{- with or .secret .secretRef (and .valueFrom .valueFrom.secretKeyRef) }}
              {{- $name := or .name .secretName "" | trunc 254 }}
              {{- $_ := set $isNeeded $name (or (not .optional) (get $isNeeded $name)) }}
            {{- end }}
          {{- end }}
        {{- end }}
        {{- if gt (len $isNeeded) 50 }}{{ reject "the pods use more than 50 Secrets" }}{{ end }}

        {{- $contents := dict }}
        {{- $room := 1500000 }}
        {{- range $name, $needed := $isNeeded }}
          {{- /* A volume may name any text, which would make the lookup fail. */}}
          {{- $secret := and (le (len $name) 253) (regexMatch "^[a-z0-9][-.a-z0-9]*$" $name) (lookup "v1" "Secret" $.Namespace $name) }}
          {{- if not $secret }}
            {{- if $needed }}{{ reject "a Secret that the pods need does not exist" }}{{ end }}
          {{- else if le (contentSize $secret) $room }}
            {{- $room = sub $room (contentSize $secret) }}
            {{- /* With the UID in it, the checksum does not let a reader of the Deployment test guesses. */}}
            {{- $_ := set $contents $name (list $secret.metadata.uid $secret.data) }}
          {{- else }}
            {{- $_ := set $contents $name (list $secret.metadata.uid $secret.metadata.resourceVersion) }}
          {{- end }}
        {{- end }}
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: {{ quote .Name }}
          namespace: {{ quote .Namespace }}
        spec:
          template:
            metadata:
              annotations:
                restart-on-secret-change/checksum: {{ toJson $contents | sha256sum | quote }}
