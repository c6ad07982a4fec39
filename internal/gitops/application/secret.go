package application

import (
	"encoding/base64"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// parseClusterSecret returns the cluster that secret registers. found is false for another Secret, and for one whose
// server is missing or encrypted.
func parseClusterSecret(secret manifest.Object) (cluster Cluster, found bool) {
	labels := secret.GetLabels()
	if labels[labelSecretType] != secretTypeCluster {
		return Cluster{}, false
	}
	cluster = Cluster{
		Name:        readSecretKey(secret, "name"),
		Server:      strings.TrimRight(readSecretKey(secret, "server"), "/"),
		Project:     readSecretKey(secret, "project"),
		Labels:      labels,
		Annotations: secret.GetAnnotations(),
	}
	return cluster, cluster.Server != "" && secret.Object["sops"] == nil
}

// ParseRepositorySecret returns the URL of the repository that secret registers, and the project that it is scoped to.
// found is false for another Secret.
func ParseRepositorySecret(secret manifest.Object) (url, project string, found bool) {
	if secret.GetLabels()[labelSecretType] != secretTypeRepository {
		return "", "", false
	}
	return readSecretKey(secret, "url"), readSecretKey(secret, "project"), true
}

func readSecretKey(secret manifest.Object, key string) string {
	if text, found, _ := unstructured.NestedString(secret.Object, "stringData", key); found {
		return text
	}
	encoded, _, _ := unstructured.NestedString(secret.Object, "data", key)
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return ""
	}
	return string(decoded)
}
