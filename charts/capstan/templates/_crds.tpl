{{/*
Fails if replacing a live CRD could lose a stored value, unless `capstan migrate-crds` has checked
that generation of it against this file. Takes (list liveCRD shippedCRD shippedFileDigest).
*/}}
{{- define "capstan.requireMigration" -}}
  {{- $live := index . 0 }}
  {{- $shipped := first (index . 1).spec.versions }}
  {{- $expected := printf "%s/%v" (index . 2) $live.metadata.generation }}
  {{- if ne $expected (dig "metadata" "annotations" "capstan.dev/replaceable-by" "" $live) }}
    {{- range $live.spec.versions }}
      {{- $incompatible := print "version " .name }}
      {{- if eq .name $shipped.name }}
        {{- $incompatible = include "capstan.findIncompatibleFields" (list "" .schema.openAPIV3Schema $shipped.schema.openAPIV3Schema) }}
      {{- end }}
      {{- with $incompatible }}
        {{- $first := splitList "\n" . | first }}
        {{- fail (printf "replacing the CRD %s could lose stored values (%s): first run `capstan migrate-crds` of this chart's version" $live.metadata.name $first) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}

{{/*
Prints a line for each field of a live schema that the shipped schema lacks, or to which it gives
another type or default. Takes (list path liveSchema shippedSchema).
*/}}
{{- define "capstan.findIncompatibleFields" -}}
  {{- $path := index . 0 }}
  {{- $live := index . 1 }}
  {{- $shipped := index . 2 | default dict }}
  {{- $attributes := list "type" "default" "x-kubernetes-preserve-unknown-fields" }}
  {{- $differs := empty $shipped }}
  {{- range $attributes }}
    {{- $differs = or $differs (ne (get $live . | toJson) (get $shipped . | toJson)) }}
  {{- end }}
  {{- if $differs }}
    {{- printf "field %s\n" (default "." $path) }}
  {{- else }}
    {{- range $name, $property := $live.properties }}
      {{- if or $path (ne $name "status") }}
        {{- include "capstan.findIncompatibleFields" (list (print $path "." $name) $property (dig "properties" $name dict $shipped)) }}
      {{- end }}
    {{- end }}
    {{- range $key := list "items" "additionalProperties" }}
      {{- if kindIs "map" (get $live $key) }}
        {{- include "capstan.findIncompatibleFields" (list (print $path "[*]") (get $live $key) (get $shipped $key)) }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
