{{- if .Values.certManager.enabled }}
  {{- $issuer := .Values.certManager.issuerRef }}
  {{- range include "capstan.objects" (list $ "cert-manager") | fromJsonArray }}
    {{- if not $issuer }}
      {{- include "capstan.document" . }}
    {{- else if eq .kind "Certificate" }}
      {{- $_ := set .spec "issuerRef" $issuer }}
      {{- include "capstan.document" . }}
    {{- end }}
  {{- end }}
{{- end }}
