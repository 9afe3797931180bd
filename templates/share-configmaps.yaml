# Copies a ConfigMap to the namespaces that its owner names, if they consent. Nothing of theirs is overwritten.
#
# Opt in:  kubectl label configmap ours -n team-a share=true
#          kubectl annotate configmap ours -n team-a share/with=team-b,team-c
# Consent: kubectl create configmap share-consent -n team-b --from-literal=team-a=ours
#          Each key is a namespace to accept from, and its value lists the names, or is "*".
# Trusts:  Whoever can edit a ConfigMap can give it away, and whoever can write share-consent can accept one.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: ObjectConfig
metadata:
  name: share-configmaps
spec:
  source:
    apiVersion: v1
    kind: ConfigMap
  labelSelector:
    matchLabels:
      share: "true"
  crossNamespace: true
  # Each definition takes a map with the .source, and sets its results in that map.
  definitions: |
    {{- /* Sets the namespaces that the source is offered .to, and passes over names that are not valid. */}}
    {{- define "recipients" }}
      {{- $to := list }}
      {{- range index .source.Annotations "share/with" | replace " " "" | replace "\n" "" | splitList "," | compact | uniq }}
        {{- if eq (len $to) 100 }}{{ break }}{{ end }}
        {{- if and (le (len .) 63) (regexMatch "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$" .) (ne . $.source.Namespace) }}{{ $to = append $to . }}{{ end }}
      {{- end }}
      {{- $_ := set . "to" $to }}
    {{- end }}

    {{- /* Sets the source's data as JSON, and how many copies of it one template has .room for. */}}
    {{- define "content" }}
      {{- $size := 2048 }}
      {{- range $field, $map := dict "data" .source.data "binaryData" .source.binaryData }}
        {{- $map = $map | default dict }}
        {{- $json := toRawJson $map }}
        {{- $_ := set $ $field $json }}
        {{- $size = add $size (len $json) (mul 64 (len $map)) }}
      {{- end }}
      {{- $_ := set . "room" (div 4000000 $size) }}
    {{- end }}
  templates:
    - adopt: false
      objectTemplate: |
        {{- $offer := dict "source" . }}
        {{- $_ := include "recipients" $offer }}
        {{- /* A template starts again after each new lookup. So they all come first, while that is cheap. */}}
        {{- range $offer.to }}
          {{- $consent := lookup "v1" "ConfigMap" . "share-consent" }}
          {{- if and (le (contentSize $consent) 16384) (hasKey ($consent.data | default dict) $.Namespace) }}
            {{- $_ := lookup "v1" "ConfigMap" . $.Name }}
          {{- end }}
        {{- end }}
        {{- $_ := include "content" $offer }}
        {{- $room := $offer.room }}
        {{- $from := printf "%s/%s" .Namespace .Name }}
        {{- range $to := $offer.to }}
          {{- if not $room }}{{ break }}{{ end }}
          {{- /* Too long a consent counts as none, or reading it would stop this template for the other namespaces. */}}
          {{- $consent := lookup "v1" "ConfigMap" $to "share-consent" }}
          {{- if gt (contentSize $consent) 16384 }}{{ continue }}{{ end }}
          {{- $names := dig "data" $.Namespace "" $consent }}
          {{- if gt (len $names) 4096 }}{{ continue }}{{ end }}
          {{- $names = printf ",%s," (nospace $names) }}
          {{- if not (or (contains (printf ",%s," $.Name) $names) (contains ",*," $names)) }}{{ continue }}{{ end }}
          {{- $theirs := lookup "v1" "ConfigMap" $to $.Name }}
          {{- if and $theirs (ne (dig "metadata" "annotations" "share/from" "" $theirs) $from) }}{{ continue }}{{ end }}
          {{- $room = sub $room 1 }}
        ---
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: {{ $.Name | quote }}
          namespace: {{ $to | quote }}
          annotations:
            share/from: {{ $from | quote }}
        data: {{ $offer.data }}
        binaryData: {{ $offer.binaryData }}
        {{- end }}
    # This one only reports. It has no objects, so its rejection holds no copy back.
    - objectTemplate: |
        {{- $offer := dict "source" . }}
        {{- $_ := include "recipients" $offer }}
        {{- $_ := include "content" $offer }}
        {{- if gt (len $offer.to) $offer.room }}
        {{- reject (printf "share/with names %d namespaces, but there is room for only %d copies of this size" (len $offer.to) $offer.room) }}
        {{- end }}
