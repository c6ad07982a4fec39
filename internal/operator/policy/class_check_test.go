package policy

import (
	"fmt"
	"testing"
)

func TestClassRulesOfEveryKind(t *testing.T) {
	for _, c := range []struct {
		kind, enforce, object string
		isRequired            bool
	}{
		{"PriorityClass", "workloads: {classes: {priority: %s}}", buildPod("priorityClassName: %s"), false},
		{"RuntimeClass", "workloads: {classes: {runtime: %s}}", buildPod("runtimeClassName: %s"), false},
		{"PriorityClass", "workloads: {targets: [job], classes: {priority: %s}}", buildController("Job", "priorityClassName: %s"), true},
		{"RuntimeClass", "workloads: {targets: [cronjob], classes: {runtime: %s}}", buildController("CronJob", "runtimeClassName: %s"), true},
		{"StorageClass", "storage: {classes: {storage: %s}}", buildClaim("storageClassName: %s"), true},
		{"StorageClass", "storage: {classes: {storage: %s}}", buildPod(buildEphemeralVolume("storageClassName: %s")), true},
		{"StorageClass", "storage: {classes: {storage: %s}}", buildController("CronJob", buildEphemeralVolume("storageClassName: %s")), true},
		{"VolumeAttributesClass", "storage: {classes: {attributes: %s}}", buildClaim("volumeAttributesClassName: %s"), false},
		{
			"VolumeAttributesClass", "storage: {classes: {attributes: %s}}",
			"{kind: StatefulSet, spec: {volumeClaimTemplates: [{spec: {volumeAttributesClassName: %s}}]}}", false,
		},
		{"VolumeSnapshotClass", "storage: {classes: {snapshot: %s}}", "{kind: VolumeSnapshot, spec: {volumeSnapshotClassName: %s}}", true},
		{"IngressClass", "ingress: {classes: {ingress: %s}}", "{kind: Ingress, spec: {ingressClassName: %s}}", true},
		{
			"IngressClass", "ingress: {classes: {ingress: %s}}",
			"{kind: Ingress, metadata: {annotations: {kubernetes.io/ingress.class: %s}}}", true,
		},
		{"GatewayClass", "ingress: {classes: {gateway: %s}}", "{kind: Gateway, spec: {gatewayClassName: %s}}", true},
		{
			"DeviceClass", "devices: {classes: {device: %s}}",
			"{kind: ResourceClaimTemplate, spec: {spec: {devices: {requests: [{firstAvailable: [{deviceClassName: %s}]}]}}}}", false,
		},
	} {
		newCase := func(class string, expected ...string) admissionCase {
			return admissionCase{object: fmt.Sprintf(c.object, class), expected: expected}
		}
		withoutClass := newCase("null")
		if c.isRequired {
			withoutClass = newCase("null", "Missing"+c.kind)
		}
		existing := newCase("other")
		existing.updatePatch = "metadata: {labels: {a: b}}"
		v := newTestView(t, buildEnforceSpec("action: allow, "+fmt.Sprintf(c.enforce, "[{exact: [listed]}, {selector: {matchLabels: {a: b}}}]")),
			"{kind: "+c.kind+", metadata: {name: selected, labels: {a: b}}}", "{kind: "+c.kind+", metadata: {name: other}}")
		t.Run(c.object, func(t *testing.T) {
			admissionCases{
				"a name needs no object": newCase("listed"),
				"selected":               newCase("selected"),
				"another class":          newCase("other", "Forbidden"+c.kind+`…"other"…allowed: listed, classes matching`),
				"a missing class":        newCase("gone", "Forbidden"+c.kind+"…does not exist"),
				"no class":               withoutClass,
				"an existing violation":  existing,
			}.run(t, v)
		})
	}
}

func buildEphemeralVolume(claimSpec string) string {
	return "volumes: [{ephemeral: {volumeClaimTemplate: {spec: {" + claimSpec + "}}}}]"
}

func TestMissingClassUnderSelector(t *testing.T) {
	const selectsAll = "workloads: {classes: {runtime: [{selector: {}}]}}"
	pod := buildPod("runtimeClassName: gone")
	admissionCases{
		"a later allow does not lift it": {object: pod, expected: expectFindings("does not exist, and spec.rules[0] selects")},
	}.run(t, newTestView(t, `
rules:
- enforce: {`+selectsAll+`}
- enforce: {action: allow, workloads: {classes: {runtime: [{exp: gone}]}}}`))
	admissionCases{"audit does not match": {object: pod}}.run(t, newTestView(t, buildEnforceSpec("action: audit, "+selectsAll)))
}

func TestControllerLaunch(t *testing.T) {
	const podSpec = "priorityClassName: high"
	deployment := buildDeployment("2", podSpec)
	denial := expectFindings(`ForbiddenPriorityClass spec.template.spec.priorityClassName…"high"`)
	byAutoscaler := newScaleCase("2", "3", denial...)
	byAutoscaler.username = controller
	recreated := newScaleCase("2", "3", "its Deployment is not in the operator's cache")
	recreated.object = "{kind: Deployment, metadata: {uid: b}, spec: {replicas: 2}}"
	suspended := "{kind: Job, spec: {suspend: true, template: {spec: {" + podSpec + "}}}}"
	admissionCases{
		"metadata":             {object: deployment, updatePatch: "metadata: {finalizers: [a]}"},
		"fewer replicas":       {object: deployment, updatePatch: "spec: {replicas: 1}"},
		"more replicas":        {object: deployment, updatePatch: "spec: {replicas: 3}", expected: denial},
		"a stop and a change":  {object: deployment, updatePatch: "spec: {replicas: 0, paused: true}", expected: denial},
		"suspend":              {object: buildController("Job", podSpec), updatePatch: "spec: {suspend: true}"},
		"resume":               {object: suspended, updatePatch: "spec: {suspend: false}", expected: denial},
		"scale down":           newScaleCase("2", "1"),
		"scale up":             newScaleCase("2", "3", denial...),
		"by an autoscaler":     byAutoscaler,
		"a parent that is new": recreated,
	}.run(t, newTestView(t, buildEnforceSpec("workloads: {targets: [deployment, job], classes: {priority: [{exact: [high]}]}}"), deployment))

	admissionCases{
		"a condition reads the scaled parent": newScaleCase("2", "3"),
		"the condition becomes true":          newScaleCase("2", "4", denial...),
	}.run(t, newTestView(t, buildEnforceSpec(`workloads: {targets: [deployment], classes: {priority: [{exact: [high]}]}},
		conditions: [{expression: "object.spec.template.metadata.labels.app == 'web' && object.spec.replicas > 3"}]`), deployment))

	admissionCases{
		"a stop under a condition on the request":       {object: deployment, updatePatch: "spec: {replicas: 0}"},
		"a suspension under a condition on the request": {object: buildController("Job", podSpec), updatePatch: "spec: {suspend: true}"},
		"a stop and a change under that condition":      {object: deployment, updatePatch: "spec: {replicas: 0, paused: true}", expected: denial},
	}.run(t, newTestView(t, buildEnforceSpec(`workloads: {targets: [deployment, job], classes: {priority: [{exact: [high]}]}},
		conditions: [{expression: "request.operation == 'UPDATE'"}]`)))
}

func TestStorageClassAnnotation(t *testing.T) {
	annotated := func(class, spec string) string {
		return "{kind: PersistentVolumeClaim, metadata: {annotations: {volume.beta.kubernetes.io/storage-class: " + class + "}}, " +
			"spec: {" + spec + "}}"
	}
	copiedToField := admissionCase{object: annotated("old", ""), updatePatch: buildClaim("storageClassName: old")}
	admissionCases{
		"both differ":         {object: annotated("a", "storageClassName: b"), expected: expectFindings(`ForbiddenStorageClass…"b"…names "a"`)},
		"both are equal":      {object: annotated("a", "storageClassName: a")},
		"copied to the field": copiedToField,
	}.run(t, newTestView(t, "storageClasses: {allowed: [a, b]}"))
	admissionCases{
		"rules evaluate both":       {object: annotated("a", "storageClassName: old"), expected: expectFindings("spec.storageClassName")},
		"rules skip the empty name": {object: buildClaim(`storageClassName: ""`)},
		"copied under a rule":       copiedToField,
		"a cancelled modification": {
			object:      "{kind: PersistentVolumeClaim, spec: {volumeAttributesClassName: a}, status: {currentVolumeAttributesClassName: old}}",
			updatePatch: buildClaim("volumeAttributesClassName: old"),
		},
	}.run(t, newTestView(t, buildEnforceSpec("storage: {classes: {storage: [{exact: [old]}], attributes: [{exact: [old]}]}}")))
}

func TestSnapshotWithoutClass(t *testing.T) {
	const member = "{kind: VolumeSnapshot, " +
		"metadata: {ownerReferences: [{apiVersion: groupsnapshot.storage.k8s.io/v1, kind: VolumeGroupSnapshot}]}}"
	const enforce = "enforce: {storage: {classes: {snapshot: [{exact: [slow]}]}}}"
	leavesGroup := admissionCase{object: member, updatePatch: "metadata: {ownerReferences: null}"}
	admissionCases{
		"pre-provisioned":   {object: "{kind: VolumeSnapshot, spec: {source: {volumeSnapshotContentName: a}}}"},
		"a member":          {object: member},
		"it leaves a group": leavesGroup,
		"the controller writes a default": {
			object:      member,
			updatePatch: "spec: {volumeSnapshotClassName: slow}",
			username:    controller,
			expected:    expectFindings("ForbiddenVolumeSnapshotClass"),
		},
	}.run(t, newTestView(t, "rules: [{"+enforce+"}]"))

	leavesGroup.expected = expectFindings("MissingVolumeSnapshotClass")
	admissionCases{
		"a member, under an audience":          {object: member, expected: leavesGroup.expected},
		"it leaves a group, under an audience": leavesGroup,
	}.run(t, newTestView(t, "rules: [{audience: [{kind: User, name: "+owner+"}], "+enforce+"}]"))
}

func TestVolumeGrants(t *testing.T) {
	volume := func(name, labels, metadata string) string {
		return "{kind: PersistentVolume, metadata: {name: " + name + ", labels: {" + labels + "}, " + metadata + "}}"
	}
	const forSolar = "annotations: {for: solar-dev}"
	newCase := func(name string, expected ...string) admissionCase {
		const selector = "selector: {matchExpressions: [{key: capsule.clastix.io/tenant, operator: In, values: [solar]}]}"
		return admissionCase{object: buildClaim("volumeName: " + name), expectedPatch: buildClaim(selector), expected: expected}
	}
	admissionCases{
		"granted":             newCase("restored"),
		"not selected":        newCase("free", "warning NamespaceRuleAudit", "is missing"),
		"a false condition":   newCase("for-wind", "is missing"),
		"a failed condition":  newCase("unannotated", "failed to evaluate", "is missing"),
		"denied by a rule":    newCase("locked", "is missing"),
		"another tenant's":    newCase("wind-data", "another tenant"),
		"an empty label":      newCase("empty", "is missing"),
		"terminating":         newCase("terminating", "is missing"),
		"deny keeps own ones": newCase("solar-data"),
		"no volume":           {object: buildClaim("")},
	}.run(t, newTestView(t, `
rules:
- enforce:
    action: allow
    conditions: [{expression: "volume.metadata.annotations['for'] == request.namespace"}]
    storage: {volumes: [{selector: {matchLabels: {restore: a}}}]}
- enforce: {storage: {volumes: [{selector: {matchLabels: {locked: a}}}]}}
- enforce: {action: audit, storage: {volumes: [{selector: {matchLabels: {free: a}}}]}}`,
		volume("restored", "restore: a", forSolar),
		volume("free", "free: a", forSolar),
		volume("for-wind", "restore: a", "annotations: {for: wind-dev}"),
		volume("unannotated", "restore: a", ""),
		volume("locked", "restore: a, locked: a", forSolar),
		volume("wind-data", "restore: a, capsule.clastix.io/tenant: wind", forSolar),
		volume("empty", "restore: a, capsule.clastix.io/tenant: ''", forSolar),
		volume("terminating", "restore: a", forSolar+", deletionTimestamp: '2020-01-01T00:00:00Z'"),
		volume("solar-data", "locked: a, capsule.clastix.io/tenant: solar", "")))
}

func TestRuleNamesSystemPriorityClass(t *testing.T) {
	const named = "classes: {priority: [{exact: [system-node-critical]}]}"
	const denial = "denies the system PriorityClass"
	for enforce, expected := range map[string][]string{
		"action: allow, workloads: {" + named + "}":                                      nil,
		"action: allow, workloads: {" + named + "}, conditions: [{expression: 'false'}]": {denial},
		"action: allow, workloads: {targets: [job], " + named + "}":                      {denial},
		"action: allow, workloads: {classes: {priority: [{exp: ^system-}]}}":             {denial},
		"action: audit, workloads: {" + named + "}":                                      {"NamespaceRuleAudit", denial},
	} {
		cases := admissionCases{enforce: {object: buildPod("priorityClassName: system-node-critical"), expected: expected}}
		cases.run(t, newTestView(t, buildEnforceSpec(enforce)))
	}
}
