package certs

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
)

// A credential is the parsed content of one version of the Secret.
type credential struct {
	certificate tls.Certificate
	caBundle    []byte
	host        string
}

func parseCredential(data map[string][]byte, host string, now time.Time) (*credential, error) {
	certificate, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, err
	}
	if len(data[caBundleKey]) == 0 {
		return nil, fmt.Errorf("it has no %s: use an issuer that sets this key, such as a CA or a self-signed issuer", caBundleKey)
	}
	c := &credential{certificate, data[caBundleKey], host}
	return c, c.verify(c.caBundle, now)
}

// verify checks the certificate as an API server that trusts caBundle would.
func (c *credential) verify(caBundle []byte, now time.Time) error {
	roots, err := cert.NewPoolFromBytes(caBundle)
	if err != nil {
		return err
	}
	intermediates := x509.NewCertPool()
	for _, der := range c.certificate.Certificate[1:] {
		intermediate, err := x509.ParseCertificate(der)
		if err != nil {
			return err
		}
		intermediates.AddCert(intermediate)
	}
	_, err = c.certificate.Leaf.Verify(x509.VerifyOptions{DNSName: c.host, Roots: roots, Intermediates: intermediates, CurrentTime: now})
	return err
}

func (c *credential) isTrustedBy(bundles [][]byte, now time.Time) bool {
	return !slices.ContainsFunc(bundles, func(bundle []byte) bool { return c.verify(bundle, now) != nil })
}

// A keyring is the certificate that one replica serves, and the CAs that the API server must trust.
//
// The CA in the Secret can change at any time: cert-manager adopts or renews the Secret, or a user deletes it. Replicas
// read it at different times, so each serves its old certificate until the new one is trusted, and the old CA stays in
// the bundle for an overlap period in which all replicas switch.
type keyring struct {
	served, latest *credential
	// latestTrusted records whether the webhook configurations trusted latest at the last call of advance.
	latestTrusted bool
	// retiredCAs maps each CA bundle that was removed from the Secret to the time until which it stays trusted.
	retiredCAs map[string]time.Time
}

// advance returns the next keyring, given the credential in the Secret and the CA bundles of the webhook configurations.
func (k keyring) advance(stored *credential, bundles [][]byte, now time.Time, overlap time.Duration) keyring {
	next := keyring{served: k.served, latest: stored, latestTrusted: stored.isTrustedBy(bundles, now), retiredCAs: map[string]time.Time{}}
	maps.Copy(next.retiredCAs, k.retiredCAs)
	maps.DeleteFunc(next.retiredCAs, func(_ string, until time.Time) bool { return now.After(until) })
	for _, c := range []*credential{k.served, k.latest} {
		if c.verify(stored.caBundle, now) != nil {
			next.retiredCAs[string(c.caBundle)] = now.Add(overlap)
		}
	}
	// Requiring trust in two consecutive calls gives the API server time to load the stored configurations.
	loaded := k.latestTrusted && next.latestTrusted && k.latest.certificate.Leaf.Equal(stored.certificate.Leaf)
	if loaded || !k.served.isTrustedBy(bundles, now) {
		next.served = stored
	}
	return next
}

// caBundle returns the CAs that the webhook configurations must trust.
func (k keyring) caBundle() []byte {
	bundle := k.latest.caBundle
	for _, caBundle := range slices.Sorted(maps.Keys(k.retiredCAs)) {
		bundle = slices.Concat(bundle, []byte("\n"+caBundle))
	}
	return bundle
}

// isConverged reports whether no rotation is in progress and all bundles are current.
func (k keyring) isConverged(bundles [][]byte) bool {
	return k.served == k.latest && len(k.retiredCAs) == 0 &&
		!slices.ContainsFunc(bundles, func(bundle []byte) bool { return !slices.Equal(bundle, k.latest.caBundle) })
}
