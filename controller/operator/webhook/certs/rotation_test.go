package certs

import (
	"crypto/x509"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"pgregory.net/rapid"
)

const (
	testHost   = "capstan-webhook.capstan-system.svc"
	testPeriod = 24 * time.Hour
)

// verifyCertificate checks a replica's certificate as the API server would.
func verifyCertificate(served, trusted map[string][]byte, host string, now time.Time) error {
	chain, err := cert.ParseCertsPEM(served[corev1.TLSCertKey])
	if err != nil {
		return err
	}
	roots, err := cert.NewPoolFromBytes(trusted[caBundleKey])
	if err != nil {
		return err
	}
	_, err = chain[0].Verify(x509.VerifyOptions{DNSName: host, Roots: roots, CurrentTime: now})
	return err
}

func TestRotationToleratesOneGenerationOfSkew(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now := testStart
		rotations := 0
		data, _, err := rotateCertificates(nil, testHost, now, testPeriod)
		for err == nil && rotations < 4 {
			now = now.Add(time.Duration(rapid.IntRange(1, 11).Draw(t, "hours")) * time.Hour)
			before := data
			var changed bool
			data, changed, err = rotateCertificates(before, testHost, now, testPeriod)
			if changed {
				rotations++
			}
			if err := verifyCertificate(before, data, testHost, now); err != nil {
				t.Fatalf("a replica that lags is not trusted: %v", err)
			}
			if err := verifyCertificate(data, before, testHost, now); err != nil {
				t.Fatalf("an API server that lags does not trust a replica: %v", err)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestInvalidSecretIsReplacedImmediately(t *testing.T) {
	valid, _, err := rotateCertificates(nil, testHost, testStart, testPeriod)
	if err != nil {
		t.Fatal(err)
	}
	for name, tc := range map[string]struct {
		data map[string][]byte
		host string
		now  time.Time
	}{
		"after a long shutdown": {valid, testHost, testStart.Add(10 * testPeriod)},
		"for another host":      {valid, "127.0.0.1", testStart},
		"with malformed data":   {map[string][]byte{corev1.TLSCertKey: []byte("malformed")}, testHost, testStart},
	} {
		t.Run(name, func(t *testing.T) {
			data, _, err := rotateCertificates(tc.data, tc.host, tc.now, testPeriod)
			if err == nil {
				err = verifyCertificate(data, data, tc.host, tc.now)
			}
			if _, rotatedAgain, _ := rotateCertificates(data, tc.host, tc.now, testPeriod); err != nil || rotatedAgain {
				t.Errorf("err = %v, rotated again = %v", err, rotatedAgain)
			}
		})
	}
}
