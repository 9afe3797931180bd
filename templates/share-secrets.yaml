# Copies a Secret to the namespaces that its owner names, if they consent. Nothing of theirs is overwritten.
#
# Opt in:  kubectl label secret ours -n team-a share=true
#          kubectl annotate secret ours -n team-a share/with=team-b,team-c
# Consent: kubectl create configmap share-consent -n team-b --from-literal=team-a=ours
#          Each key is a namespace to accept from, and its value lists the names, or is "*".
# Trusts:  Whoever can edit a Secret can give it away, and whoever can write share-consent can accept one.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: ObjectConfig
metadata:
  name: share-secrets
spec:
  source:
    apiVersion: v1
    kind: Secret
  labelSelector:
    matchLabels:
      share: "true"
  crossNamespace: true
  # Each definition takes a map with the .source, and sets its results in that map.
  definitions: |
    {{- /* Sets the namespaces that the source is offered .to, and whether the list .isTooLong. */}}
    {{- define "recipients" }}
      {{- $to := list }}
      {{- /* This runs again after each new lookup, so it reads at most 100 entries, 6,500 bytes and 1,000 blanks. */}}
      {{- $text := index .source.Annotations "share/with" | trunc 6501 }}
      {{- $entries := splitn "," 101 $text }}
      {{- $isCut := gt (len $text) 6500 }}
      {{- $blanks := 0 }}
      {{- /* A name that is cut short would be another namespace's. */}}
      {{- range until (int (min 100 (sub (len $entries) (ternary 1 0 $isCut)))) }}
        {{- $entry := get $entries (printf "_%d" .) }}
        {{- if or (gt (len $entry) 100) (gt $blanks 1000) }}{{ continue }}{{ end }}
        {{- $name := trim $entry }}
        {{- $blanks = add $blanks (sub (len $entry) (len $name)) }}
        {{- if or (not $name) (gt (len $name) 63) (eq $name $.source.Namespace) }}{{ continue }}{{ end }}
        {{- /* These would make the lookup fail. Any other name that is not valid just finds no consent. */}}
        {{- if or (contains "/" $name) (contains "%" $name) (hasPrefix "." $name) }}{{ continue }}{{ end }}
        {{- $to = append $to $name }}
        {{- if not $.looksAhead }}{{ continue }}{{ end }}
        {{- $consent := lookup "v1" "ConfigMap" $name "share-consent" }}
        {{- if and (le (contentSize $consent) 16384) (hasKey ($consent.data | default dict) $.source.Namespace) }}
          {{- $_ := lookup "v1" "Secret" $name $.source.Name }}
        {{- end }}
      {{- end }}
      {{- $_ := set . "isTooLong" (or $isCut (get $entries "_100") (gt $blanks 1000)) }}
      {{- $_ := set . "to" (uniq $to) }}
    {{- end }}

    {{- /* Sets the source's data as JSON, and how many copies of it one template has .room for. */}}
    {{- define "content" }}
      {{- $_ := set . "room" 0 }}
      {{- /* Printing a larger one could exceed the template's limits, and a failure would keep the copies. */}}
      {{- if le (contentSize .source) 2200000 }}
        {{- $size := 2048 }}
        {{- range $field, $map := dict "data" .source.data }}
          {{- $map = $map | default dict }}
          {{- $json := toRawJson $map }}
          {{- $_ := set $ $field $json }}
          {{- $size = add $size (len $json) (mul 64 (len $map)) }}
        {{- end }}
        {{- $_ := set . "room" (div 4000000 $size) }}
      {{- end }}
    {{- end }}
  templates:
    - adopt: false
      recreate: true # for an original that comes back with another type
      objectTemplate: |
        {{- /* A template starts again after each new lookup. So they all come first, while that is cheap. */}}
        {{- $offer := dict "source" . "looksAhead" true }}
        {{- $_ := include "recipients" $offer }}
        {{- $_ := include "content" $offer }}
        {{- /* The server takes such a token only with a ServiceAccount of the same namespace. */}}
        {{- $room := ternary 0 $offer.room (eq (.type | default "") "kubernetes.io/service-account-token") }}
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
          {{- $theirs := lookup "v1" "Secret" $to $.Name }}
          {{- if and $theirs (ne (dig "metadata" "annotations" "share/from" "" $theirs) $from) }}{{ continue }}{{ end }}
          {{- $room = sub $room 1 }}
        ---
        apiVersion: v1
        kind: Secret
        metadata:
          name: {{ $.Name | quote }}
          namespace: {{ $to | quote }}
          annotations:
            share/from: {{ $from | quote }}
        type: {{ $.type | default "Opaque" | quote }}
        data: {{ $offer.data }}
        {{- end }}
    # This one only reports. It has no objects, so its rejection holds no copy back.
    - objectTemplate: |
        {{- $offer := dict "source" . }}
        {{- $_ := include "recipients" $offer }}
        {{- $_ := include "content" $offer }}
        {{- if eq (.type | default "") "kubernetes.io/service-account-token" }}
        {{- reject "a Secret of the type kubernetes.io/service-account-token cannot be shared" }}
        {{- else if gt (len $offer.to) $offer.room }}
        {{- reject (printf "share/with names %d namespaces, but there is room for only %d copies of this size" (len $offer.to) $offer.room) }}
        {{- else if $offer.isTooLong }}
        {{- reject "share/with is too long: names past 100 entries, 6,500 bytes or 1,000 blanks get no copy" }}
        {{- end }}
