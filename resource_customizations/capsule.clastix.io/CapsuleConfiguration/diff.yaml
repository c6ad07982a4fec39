ignoreDifferences:
  # With server-side apply, Argo CD does not predict the defaults inside a list.
  jqPathExpressions:
    - .spec.admission.mutating.webhooks[]?.opts.administrators | select(. == false)
    - .spec.admission.mutating.webhooks[]?.opts.capsuleUsers | select(. == false)
    - .spec.admission.validating.webhooks[]?.opts.administrators | select(. == false)
    - .spec.admission.validating.webhooks[]?.opts.capsuleUsers | select(. == false)
