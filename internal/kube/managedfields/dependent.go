package managedfields

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

var handlerFields = []string{"exec", "httpGet", "tcpSocket", "grpc", "sleep"}

// unions lists mutually exclusive fields by the name of their parent.
var unions = map[string][]string{
	"livenessProbe":  handlerFields,
	"readinessProbe": handlerFields,
	"startupProbe":   handlerFields,
	"postStart":      handlerFields,
	"preStop":        handlerFields,
	"env":            {"value", "valueFrom"},
	"valueFrom":      {"fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"},
	"spec":           {"minAvailable", "maxUnavailable"},
}

// typeSpecificFields lists, by the name of their parent, the fields that are valid for only one value of its field "type".
var typeSpecificFields = map[string]map[string]string{
	"strategy":        {"rollingUpdate": "RollingUpdate"},
	"updateStrategy":  {"rollingUpdate": "RollingUpdate"},
	"seccompProfile":  {"localhostProfile": "Localhost"},
	"appArmorProfile": {"localhostProfile": "Localhost"},
	"spec":            {"externalName": "ExternalName", "loadBalancerSourceRanges": "LoadBalancer", "loadBalancerClass": "LoadBalancer"},
}

// listsKeyedByName are the lists of a Pod spec in which dependent fields occur.
var listsKeyedByName = []string{"containers", "initContainers", "volumes", "env"}

// dependentFinder collects fields of built-in kinds that a manifest never set, but that depend on one that it changes.
type dependentFinder struct {
	dropped, paths *fieldpath.Set
	isPod          bool
}

// findDependentPaths returns the fields of live that are invalid or stale once desired is applied and dropped is removed.
func findDependentPaths(desired, live *unstructured.Unstructured, dropped *fieldpath.Set) *fieldpath.Set {
	finder := dependentFinder{dropped: dropped, paths: fieldpath.NewSet(), isPod: desired.GetKind() == "Pod"}
	switch desired.GroupVersionKind().GroupKind().String() {
	case "ClusterRole.rbac.authorization.k8s.io":
		// The aggregation controller does not remove the rules that it wrote.
		if dropped.Has(fieldpath.MakePathOrDie("aggregationRule", "clusterRoleSelectors")) && desired.Object["rules"] == nil {
			finder.paths.Insert(fieldpath.MakePathOrDie("rules"))
		}
	case "Service":
		finder.visitMap(nil, "", desired.Object, live.Object)
		finder.findReplacedPorts(desired.Object, live.Object)
	case "Pod", "PodTemplate", "ReplicationController", "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps",
		"Job.batch", "CronJob.batch", "PodDisruptionBudget.policy":
		finder.visitMap(nil, "", desired.Object, live.Object)
	}
	return finder.paths
}

// visitMap compares the maps at path. parent is the name of their field, or of the list that they are items of.
func (f dependentFinder) visitMap(path fieldpath.Path, parent string, desired, live map[string]any) {
	for name, liveValue := range live {
		child := appendElement(path, fieldpath.FieldNameElement(name))
		if desired[name] == nil {
			if isExcluded(parent, name, desired) || f.isStale(path, name, desired, live) {
				f.paths.Insert(child)
			}
			continue
		}
		desiredFields, isMap := desired[name].(map[string]any)
		liveFields, _ := liveValue.(map[string]any)
		if isMap && name != "metadata" && name != "selector" && name != "nodeSelector" {
			f.visitMap(child, name, desiredFields, liveFields)
		} else if slices.Contains(listsKeyedByName, name) {
			f.visitList(child, name, desired[name], liveValue)
		}
	}
}

func (f dependentFinder) visitList(path fieldpath.Path, name string, desired, live any) {
	liveItems := indexByName(live)
	for itemName, item := range indexByName(desired) {
		key := fieldpath.PathElement{Key: fieldpath.KeyByFields("name", itemName)}
		f.visitMap(appendElement(path, key), name, item, liveItems[itemName])
	}
}

// isExcluded reports whether the field name is invalid beside the fields of desired.
func isExcluded(parent, name string, desired map[string]any) bool {
	requiredType, isTypeSpecific := typeSpecificFields[parent][name]
	switch {
	case isTypeSpecific:
		return desired["type"] != nil && desired["type"] != requiredType
	case parent == "volumes":
		// Every field but the name is a source, and the default source is emptyDir.
		return len(desired) > 1 || name != "emptyDir"
	}
	union := unions[parent]
	return slices.Contains(union, name) && slices.ContainsFunc(union, func(other string) bool { return desired[other] != nil })
}

// isStale reports whether the field name was derived from, or needs, a sibling that is changing.
func (f dependentFinder) isStale(path fieldpath.Path, name string, desired, live map[string]any) bool {
	isDropped := func(sibling string) bool {
		return f.dropped.Has(appendElement(path, fieldpath.FieldNameElement(sibling)))
	}
	// The API server fills each of serviceAccount and serviceAccountName from the other.
	switch name {
	case "serviceAccount":
		return isDropped("serviceAccountName")
	case "serviceAccountName":
		return isDropped("serviceAccount") || desired["serviceAccount"] != nil && desired["serviceAccount"] != live[name]
	case "imagePullPolicy":
		current := getDefaultPullPolicy(live["image"])
		return !f.isPod && desired["image"] != nil && live[name] == current && getDefaultPullPolicy(desired["image"]) != current
	}
	return false
}

func getDefaultPullPolicy(image any) string {
	reference, _ := image.(string)
	reference, _, hasDigest := strings.Cut(reference, "@")
	_, tag, _ := strings.Cut(reference[strings.LastIndex(reference, "/")+1:], ":")
	if tag == "latest" || tag == "" && !hasDigest {
		return "Always"
	}
	return "IfNotPresent"
}

// findReplacedPorts finds a Service's ports whose name desired gives to another number. Names must be unique, but are not the merge key.
func (f dependentFinder) findReplacedPorts(desired, live map[string]any) {
	desiredPorts, _, _ := unstructured.NestedFieldNoCopy(desired, "spec", "ports")
	livePorts, _, _ := unstructured.NestedFieldNoCopy(live, "spec", "ports")
	declaration := newDeclaration(desired)
	desiredByName := indexByName(desiredPorts)
	for name, port := range indexByName(livePorts) {
		key := fieldpath.KeyByFields("port", port["port"], "protocol", cmp.Or(port["protocol"], any("TCP")))
		path := fieldpath.MakePathOrDie("spec", "ports", key)
		if desiredByName[name] != nil && !declaration.Has(path) {
			f.paths.Insert(path)
		}
	}
}

func indexByName(list any) map[string]map[string]any {
	items, _ := list.([]any)
	index := make(map[string]map[string]any, len(items))
	for _, item := range items {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		index[name] = fields
	}
	return index
}

func appendElement(path fieldpath.Path, element fieldpath.PathElement) fieldpath.Path {
	return append(slices.Clip(path), element)
}
