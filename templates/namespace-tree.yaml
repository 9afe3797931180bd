# Gives a namespace copies of the marked Roles, RoleBindings and ConfigMaps of all its ancestors.
# Where names clash the nearest ancestor wins, and an object of the namespace's own is never overwritten.
# A missing or terminating ancestor, or a cycle, ends the access from there on. Copied ConfigMaps stay until it is mended.
# Copies get none of the original's labels or annotations, so no GitOps tool takes them for its own.
#
# Opt in:  kubectl label namespace my-app namespace-tree/parent=my-team
#          kubectl label rolebinding admins -n my-team namespace-tree/inherit=true
# Trusts:  the "namespace-tree/parent" label on Namespaces; let only cluster administrators set it. It shows the
#          namespace its ancestors' marked objects, and gives their administrators the same rights in it.
apiVersion: redhatcop.redhat.io/v1alpha1
kind: NamespaceConfig
metadata:
  name: namespace-tree
spec:
  labelSelector:
    matchExpressions:
      - key: namespace-tree/parent
        operator: Exists
  # Each definition takes a map, and sets its results in that map.
  definitions: |
    {{- /* Sets .ancestors, nearest first, and .problem if the chain breaks off. */}}
    {{- define "ancestors" }}
      {{- $path := list .source.Name }}
      {{- $parent := index .source.Labels "namespace-tree/parent" }}
      {{- $childCreated := .source.CreationTimestamp.Format "2006-01-02T15:04:05Z" }}
      {{- $problem := "there are more than 32 ancestors" }}
      {{- range until 32 }}
        {{- if not $parent }}{{ break }}{{ end }}
        {{- if has $parent $path }}
          {{- $problem = printf "the parents form a cycle: %s -> %s" (join " -> " $path) $parent }}{{ break }}
        {{- end }}
        {{- $ancestor := lookup "v1" "Namespace" "" $parent | dig "metadata" dict }}
        {{- if or (not $ancestor) $ancestor.deletionTimestamp }}
          {{- $problem = printf "the ancestor %s is missing or being deleted" $parent }}{{ break }}
        {{- end }}
        {{- /* On OpenShift anyone may ask for a Project with a lost parent's name, but cannot label it. */}}
        {{- $created := $ancestor.creationTimestamp | default "" }}
        {{- $isNewProject := and (dig "annotations" "openshift.io/requester" "" $ancestor) (ge $created $childCreated) }}
        {{- if and $isNewProject (not (hasKey ($ancestor.labels | default dict) "namespace-tree/parent")) }}
          {{- $problem = printf "the Project %s is newer than its child; to accept it, label it namespace-tree/parent=" $parent }}
          {{- break }}
        {{- end }}
        {{- $path = append $path $parent }}
        {{- $parent = dig "labels" "namespace-tree/parent" "" $ancestor }}
        {{- $childCreated = $created }}
      {{- end }}
      {{- $_ := set . "ancestors" (rest $path) }}
      {{- if $parent }}{{ $_ := set . "problem" $problem }}{{ end }}
    {{- end }}

    {{- /* Sets .fitting to each ancestor's marked objects that one template has room for, and counts the .leftOut. */}}
    {{- define "fitting" }}
      {{- $_ := include "ancestors" . }}
      {{- /* An object counts as at least a hundredth of the room. */}}
      {{- $room := 1100000 }}
      {{- $fitting := dict }}
      {{- $leftOut := dict }}
      {{- $waiting := dict }}
      {{- /* First an equal share for each ancestor, so that none crowds another out. Then what is left over. */}}
      {{- range $round, $share := list (div $room (max 1 (len .ancestors))) $room }}
        {{- range $ancestor := $.ancestors }}
          {{- $marked := lookupAll $.apiVersion $.kind $ancestor "namespace-tree/inherit=true" }}
          {{- $own := min $share $room }}
          {{- $fits := get $fitting $ancestor | default list }}
          {{- $waits := list }}
          {{- range ternary (slice $marked 0 (min 100 (len $marked))) (get $waiting $ancestor) (eq $round 0) }}
            {{- $size := max 11000 (contentSize .) }}
            {{- if gt $size $own }}{{ $waits = append $waits . }}{{ continue }}{{ end }}
            {{- $fits = append $fits . }}
            {{- $own = sub $own $size }}
            {{- $room = sub $room $size }}
          {{- end }}
          {{- $_ := set $fitting $ancestor $fits }}
          {{- $_ := set $waiting $ancestor $waits }}
          {{- $_ := set $leftOut $ancestor (sub (len $marked) (len $fits)) }}
        {{- end }}
      {{- end }}
      {{- $_ := set . "fitting" $fitting }}
      {{- $_ := set . "leftOut" $leftOut }}
    {{- end }}

    {{- /* Sets .originals to the objects to copy, by name. */}}
    {{- define "originals" }}
      {{- $_ := include "fitting" . }}
      {{- $originals := dict }}
      {{- range $ancestor := .ancestors }}
        {{- range get $.fitting $ancestor }}
          {{- $name := .metadata.name }}
          {{- if or (hasKey $originals $name) (gt (len $name) 253) }}{{ continue }}{{ end }}
          {{- $present := lookup $.apiVersion $.kind $.source.Name $name }}
          {{- if or (not $present) (dig "metadata" "labels" "namespace-tree/from" "" $present) }}
            {{- $_ := set $originals $name . }}
          {{- end }}
        {{- end }}
      {{- end }}
      {{- $_ := set . "originals" $originals }}
    {{- end }}
  # A template for each kind, so that nothing about ConfigMaps can hold up the end of someone's access.
  templates:
    - mode: Exact
      protect: true # or a tenant could empty a copy, bind it to themselves, and get its rules with the repair
      objectTemplate: |
        {{- $tree := dict "source" . "apiVersion" "rbac.authorization.k8s.io/v1" "kind" "Role" }}
        {{- $_ := include "originals" $tree }}
        {{- range $name, $original := $tree.originals }}
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata:
          name: {{ toJson $name }}
          namespace: {{ quote $.Name }}
          labels:
            namespace-tree/from: {{ quote $original.metadata.namespace }}
        rules: {{ toRawJson $original.rules }}
        {{- end }}
    - mode: Exact
      objectTemplate: |
        {{- $rbac := "rbac.authorization.k8s.io/v1" }}
        {{- $tree := dict "source" . "apiVersion" $rbac "kind" "RoleBinding" }}
        {{- $_ := include "originals" $tree }}
        {{- /* A Role's name may mean a stronger Role here. So it must mean a copy of the Role that it means there. */}}
        {{- range $name, $original := $tree.originals }}
          {{- $role := $original.roleRef }}
          {{- if ne $role.kind "Role" }}{{ continue }}{{ end }}
          {{- $from := $original.metadata.namespace }}
          {{- $origin := and (le (len $role.name) 253) (lookup $rbac "Role" $.Name $role.name | dig "metadata" "labels" "namespace-tree/from" "") }}
          {{- if and $origin (ne $origin $from) }}
            {{- /* Only a Role from further up can be the one that the ancestor has too. */}}
            {{- $nearest := "" }}
            {{- range $tree.ancestors }}{{ if has . (list $origin $from) }}{{ $nearest = . }}{{ break }}{{ end }}{{ end }}
            {{- $there := lookup $rbac "Role" $from $role.name | dig "metadata" "labels" "namespace-tree/from" "" }}
            {{- $origin = and (eq $nearest $from) (eq $there $origin) }}
          {{- end }}
          {{- if not $origin }}{{ $_ := unset $tree.originals $name }}{{ end }}
        {{- end }}
        {{- range $name, $original := $tree.originals }}
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: {{ toJson $name }}
          namespace: {{ quote $.Name }}
          labels:
            namespace-tree/from: {{ quote $original.metadata.namespace }}
        roleRef: {{ toRawJson $original.roleRef }}
        subjects: {{ toRawJson $original.subjects }}
        {{- end }}
    - mode: Exact
      objectTemplate: |
        {{- $tree := dict "source" . "apiVersion" "v1" "kind" "ConfigMap" }}
        {{- $_ := include "originals" $tree }}
        {{- with $tree.problem }}{{ reject . }}{{ end }}
        {{- range $name, $original := omit $tree.originals "kube-root-ca.crt" "openshift-service-ca.crt" "share-consent" "namespace-tree-left-out" }}
        ---
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: {{ toJson $name }}
          namespace: {{ quote $.Name }}
          labels:
            namespace-tree/from: {{ quote $original.metadata.namespace }}
        data: {{ toRawJson $original.data }}
        binaryData: {{ toRawJson $original.binaryData }}
        {{- end }}
    - objectTemplate: |
        {{- $rbac := "rbac.authorization.k8s.io/v1" }}
        {{- $notes := dict }}
        {{- range $kind, $apiVersion := dict "Role" $rbac "RoleBinding" $rbac "ConfigMap" "v1" }}
          {{- $tree := dict "source" $ "apiVersion" $apiVersion "kind" $kind }}
          {{- $_ := include "fitting" $tree }}
          {{- range $ancestor, $count := $tree.leftOut }}
            {{- if $count }}{{ $_ := set $notes (printf "%s.%s" $ancestor $kind) (printf "%d did not fit" $count) }}{{ end }}
          {{- end }}
        {{- end }}
        {{- if $notes }}
        {{- /* With this lookup, a namespace's own ConfigMap of that name is left alone, and is no conflict. */}}
        {{- $_ := lookup "v1" "ConfigMap" .Name "namespace-tree-left-out" }}
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: namespace-tree-left-out
          namespace: {{ quote .Name }}
        data: {{ toJson $notes }}
        {{- end }}
