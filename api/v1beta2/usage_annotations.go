package v1beta2

import (
	"crypto/md5"
	"encoding/hex"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Prefixes of the annotations that report the totals of a tenant-wide quota on each of its ResourceQuotas.
const (
	AnnotationPrefixQuotaUsed = "quota.capsule.clastix.io/used-"
	AnnotationPrefixQuotaHard = "quota.capsule.clastix.io/hard-"
)

// QuotaAnnotation returns the key for a resource under one of those prefixes. A name that would make the key longer than
// 63 characters is replaced by its digest.
func QuotaAnnotation(prefix string, resource corev1.ResourceName) string {
	name := strings.ReplaceAll(string(resource), "/", "_")
	if len(prefix)+len(name) > 63 {
		digest := md5.Sum([]byte(name))
		name = hex.EncodeToString(digest[:])
	}
	return prefix + name
}
