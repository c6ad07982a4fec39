package policy

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

func buildClaim(spec string) string { return "{kind: PersistentVolumeClaim, spec: {" + spec + "}}" }

var storageClasses = []string{
	`{kind: StorageClass, metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`,
	`{kind: StorageClass, metadata: {name: fast, labels: {tier: ssd}}}`,
	`{kind: RuntimeClass, metadata: {name: runc}}`,
}

func TestStorageClasses(t *testing.T) {
	v := newTestView(t, `storageClasses: {default: solar, allowed: [nfs], allowedRegex: "^(solar-.*)?$", `+
		`matchLabels: {tier: ssd}, matchExpressions: [{key: tier, operator: Exists}]}`, storageClasses...)
	admissionCases{
		"none": {object: buildClaim(""), expectedPatch: buildClaim("storageClassName: solar")},
		"the cluster's default": {
			object:        buildClaim("storageClassName: standard"),
			expectedPatch: buildClaim("storageClassName: solar"),
		},
		"cluster default on reapply": {
			object:        buildClaim("storageClassName: solar"),
			updatePatch:   buildClaim("storageClassName: standard"),
			expectedPatch: buildClaim("storageClassName: solar"),
		},
		"existing claim": {
			object:      buildClaim("storageClassName: standard"),
			updatePatch: addFinalizer,
		},
		"listed and unknown": {object: buildClaim("storageClassName: nfs")},
		"selected":           {object: buildClaim("storageClassName: fast")},
		"unknown": {
			object:   buildClaim("storageClassName: other"),
			expected: expectFindings(`ForbiddenStorageClass…"other"…nfs`),
		},
		"the empty name": {
			object:   buildClaim(`storageClassName: ""`),
			expected: expectFindings("ForbiddenStorageClass"),
		},
		"beta annotation": {
			object:   "{kind: PersistentVolumeClaim, metadata: {annotations: {volume.beta.kubernetes.io/storage-class: other}}}",
			expected: expectFindings("metadata.annotations"),
		},
	}.run(t, v)
	solar, _ := getSolarTenant(v)
	if diff := cmp.Diff(v1beta2.Classes{Storage: []string{"fast"}, Runtime: []string{"runc"}}, ListAllowedClasses(v, solar)); diff != "" {
		t.Errorf("ListAllowedClasses (-expected +actual):\n%s", diff)
	}

	admissionCases{
		"none, with no default":   {object: buildClaim(""), expected: expectFindings("MissingStorageClass")},
		"the empty name, allowed": {object: buildClaim(`storageClassName: ""`)},
	}.run(t, newTestView(t, `storageClasses: {allowed: [""]}`))
}

func TestVolumeTenantIsolation(t *testing.T) {
	const tenantSelector = "selector: {matchExpressions: [{key: capsule.clastix.io/tenant, operator: In, values: [solar]}]}"
	volume := func(name, tenantName, spec string) string {
		if tenantName != "" {
			tenantName = "capsule.clastix.io/tenant: " + tenantName
		}
		return "{kind: PersistentVolume, metadata: {name: " + name + ", labels: {" + tenantName + "}}, spec: {" + spec + "}}"
	}
	v := newTestView(t, "", volume("solar-data", "solar", ""), volume("wind-data", "wind", "claimRef: {namespace: solar-dev, name: web}"),
		volume("free", "", ""), volume("provisioned", "", "claimRef: {namespace: solar-dev, name: web}"))
	admissionCases{
		"a plain claim": {object: buildClaim("")},
		"selector is restricted": {
			object: buildClaim("selector: {matchLabels: {a: b, capsule.clastix.io/tenant: wind}}"),
			expectedPatch: buildClaim("selector: {matchLabels: {capsule.clastix.io/tenant: null}, " +
				"matchExpressions: [{key: capsule.clastix.io/tenant, operator: In, values: [solar]}]}"),
		},
		"volume of the same tenant": {
			object:        buildClaim("volumeName: solar-data"),
			expectedPatch: buildClaim(tenantSelector),
		},
		"applied again": {
			object:        buildClaim("volumeName: solar-data, " + tenantSelector),
			updatePatch:   buildClaim("selector: null"),
			expectedPatch: buildClaim(tenantSelector),
		},
		"volume of another tenant": {
			object:   buildClaim("volumeName: wind-data"),
			expected: expectFindings(`"wind-data"…names another tenant`),
		},
		"unlabelled volume": {object: buildClaim("volumeName: free"), expected: expectFindings(`"free"…is missing`)},
		"no such volume":    {object: buildClaim("volumeName: gone"), expected: expectFindings(`"gone"…does not exist`)},
		"a new volume binds before it is labelled": {
			object:      buildClaim(""),
			updatePatch: buildClaim("volumeName: provisioned"),
			username:    controller,
		},
		"control plane binds the claim across tenants": {
			object:      buildClaim(""),
			updatePatch: buildClaim("volumeName: wind-data"),
			username:    controller,
			expected:    expectFindings("another tenant"),
		},
		"control plane binds the volume across tenants": {
			object:      volume("wind-data", "wind", ""),
			updatePatch: "spec: {claimRef: {namespace: solar-dev, uid: a}}",
			username:    controller,
			expected:    expectFindings(`another tenant…tenant "solar"`),
		},
		"control plane binds the volume within its tenant": {
			object:      volume("wind-data", "wind", ""),
			updatePatch: "spec: {claimRef: {namespace: wind-dev, uid: a}}",
			username:    controller,
		},
		"a bound claim stays editable": {
			object:      buildClaim("volumeName: gone"),
			updatePatch: addFinalizer,
		},
	}.run(t, v)

	for name, expected := range map[string]string{"provisioned": "solar", "wind-data": "wind", "free": ""} {
		volume := Volumes.Get(v, "", name).DeepCopy()
		LabelVolume(v, volume)
		if actual := volume.Labels[v1beta2.LabelTenant]; actual != expected {
			t.Errorf("volume %s is labelled %q, expected %q", name, actual, expected)
		}
	}
}

func TestDeviceClasses(t *testing.T) {
	classes := []string{`{kind: DeviceClass, metadata: {name: gpu}}`,
		`{kind: DeviceClass, metadata: {name: nic, labels: {a: b}}}`, `{kind: DeviceClass, metadata: {name: tpu}}`}
	buildDeviceClaim := func(requests string) string {
		return "{kind: ResourceClaim, spec: {devices: {requests: [" + requests + "]}}}"
	}
	admissionCases{
		"listed and selected": {
			object: buildDeviceClaim("{exactly: {deviceClassName: gpu}}, {exactly: {deviceClassName: nic}}"),
		},
		"a second request": {
			object:   buildDeviceClaim("{exactly: {deviceClassName: gpu}}, {exactly: {deviceClassName: tpu}}"),
			expected: expectFindings("ForbiddenDeviceClass spec.devices.requests[1].exactly"),
		},
		"an alternative": {
			object:   buildDeviceClaim("{firstAvailable: [{deviceClassName: gpu}, {deviceClassName: tpu}]}"),
			expected: expectFindings("firstAvailable[1]"),
		},
		"an older version": {
			object:   buildDeviceClaim("{deviceClassName: tpu}"),
			expected: expectFindings("requests[0].deviceClassName"),
		},
		"a missing class": {
			object:   buildDeviceClaim("{exactly: {deviceClassName: solar-x}}"),
			expected: expectFindings("does not exist"),
		},
		"a template": {
			object:   "{kind: ResourceClaimTemplate, spec: {spec: {devices: {requests: [{exactly: {deviceClassName: tpu}}]}}}}",
			expected: expectFindings("spec.spec.devices"),
		},
	}.run(t, newTestView(t, `deviceClasses: {allowed: [gpu], allowedRegex: ^solar-, `+
		`matchLabels: {a: b}, matchExpressions: [{key: a, operator: Exists}]}`, classes...))
}

func TestAdministratorBindsAnUnlabelledVolume(t *testing.T) {
	v := newTestView(t, "",
		"{kind: PersistentVolume, metadata: {name: restored}, spec: {claimRef: {namespace: platform, name: temporary}}}",
		"{kind: PersistentVolume, metadata: {name: wind-data, labels: {capsule.clastix.io/tenant: wind}}}")
	admissionCases{
		"an administrator": {
			object:      buildClaim(""),
			updatePatch: buildClaim("volumeName: restored"),
			username:    administrator,
		},
		"an owner": {
			object:      buildClaim(""),
			updatePatch: buildClaim("volumeName: restored"),
			expected:    expectFindings("is missing"),
		},
		"a non-Capsule user": {
			object:      buildClaim(""),
			updatePatch: buildClaim("volumeName: restored"),
			username:    nonCapsuleUser,
			expected:    expectFindings("is missing"),
		},
		"another tenant's volume": {
			object:      buildClaim(""),
			updatePatch: buildClaim("volumeName: wind-data"),
			username:    administrator,
			expected:    expectFindings("another tenant"),
		},
		"a later update by owners": {
			object:      buildClaim("volumeName: restored"),
			updatePatch: addFinalizer,
		},
	}.run(t, v)
}
