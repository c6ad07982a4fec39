package certs

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
)

const testOverlap = 2 * time.Minute

var testStart = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// newSecret returns the data of a Secret with a new CA.
func newSecret(t rapid.TB) map[string][]byte {
	data, _, err := rotateCertificates(nil, testHost, testStart, testPeriod)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// replicaSet simulates three replicas. The first is the leader.
type replicaSet struct {
	now      time.Time
	secret   *credential
	bundles  [][]byte
	keyrings [3]keyring
}

func newReplicaSet(t rapid.TB) *replicaSet {
	s := &replicaSet{now: testStart}
	s.replaceSecret(t)
	for i := range s.keyrings {
		s.restart(i)
	}
	s.storeCABundle()
	return s
}

func (s *replicaSet) replaceSecret(t rapid.TB) {
	secret, err := parseCredential(newSecret(t), testHost, s.now)
	if err != nil {
		t.Fatal(err)
	}
	s.secret = secret
}

func (s *replicaSet) restart(i int) {
	s.keyrings[i] = keyring{served: s.secret, latest: s.secret}
}

func (s *replicaSet) readSecret(i int) {
	s.keyrings[i] = s.keyrings[i].advance(s.secret, s.bundles, s.now, testOverlap)
}

func (s *replicaSet) storeCABundle() {
	s.bundles = [][]byte{s.keyrings[0].caBundle()}
}

func (s *replicaSet) advanceTime(d time.Duration) {
	s.now = s.now.Add(d)
	for i := range s.keyrings {
		s.readSecret(i)
	}
	s.storeCABundle()
}

func (s *replicaSet) assertTrusted(t rapid.TB) {
	for i, k := range s.keyrings {
		if err := k.served.verify(s.bundles[0], s.now); err != nil {
			t.Fatalf("replica %d is not trusted: %v", i, err)
		}
	}
}

func (s *replicaSet) newActions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"the Secret is replaced":          func(t *rapid.T) { s.replaceSecret(t) },
		"a replica reads it":              func(t *rapid.T) { s.readSecret(rapid.IntRange(0, 2).Draw(t, "replica")) },
		"the leader stores the CA bundle": func(*rapid.T) { s.storeCABundle() },
	}
}

func TestReplicasStayTrustedDuringCARotation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newReplicaSet(t)
		actions := s.newActions()
		actions[""] = func(t *rapid.T) { s.assertTrusted(t) }
		t.Repeat(actions)
		for range 10 {
			s.advanceTime(testOverlap / 4)
			s.assertTrusted(t)
		}
	})
}

func TestReplicasConvergeOnSecret(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newReplicaSet(t)
		actions := s.newActions()
		actions["a replica restarts"] = func(t *rapid.T) { s.restart(rapid.IntRange(0, 2).Draw(t, "replica")) }
		t.Repeat(actions)
		s.advanceTime(time.Second)
		s.advanceTime(time.Second)
		s.assertTrusted(t)
		s.advanceTime(time.Second)
		s.advanceTime(2 * testOverlap)
		for i, k := range s.keyrings {
			if k.served != s.secret || !k.isConverged(s.bundles) {
				t.Fatalf("replica %d has not converged and has %d retired CAs", i, len(k.retiredCAs))
			}
		}
	})
}

func TestInvalidSecretIsRejected(t *testing.T) {
	for name, tc := range map[string]struct {
		edit     func(data map[string][]byte)
		host     string
		expected string
	}{
		"without a CA":     {func(d map[string][]byte) { delete(d, caBundleKey) }, testHost, "it has no ca.crt"},
		"with another CA":  {func(d map[string][]byte) { d[caBundleKey] = newSecret(t)[caBundleKey] }, testHost, "unknown authority"},
		"with another key": {func(d map[string][]byte) { d[corev1.TLSPrivateKeyKey] = d[nextKeyKey] }, testHost, "does not match"},
		"for another name": {func(map[string][]byte) {}, "capstan-webhook.other.svc", "not capstan-webhook.other.svc"},
	} {
		t.Run(name, func(t *testing.T) {
			data := newSecret(t)
			tc.edit(data)
			if _, err := parseCredential(data, tc.host, testStart); err == nil || !strings.Contains(err.Error(), tc.expected) {
				t.Errorf("got %v, expected %q", err, tc.expected)
			}
		})
	}
}
