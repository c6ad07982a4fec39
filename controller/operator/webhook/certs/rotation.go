package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Keys of the Secret, beside tls.crt and tls.key.
const (
	caBundleKey = "ca.crt"
	nextCertKey = "next.crt"
	nextKeyKey  = "next.key"
)

const commonName = "capstan-webhook"

// clockSkew is how far the API server's clock may lag behind the operator's.
const clockSkew = time.Hour

type keyPair struct{ cert, key []byte }

// rotateCertificates returns the data that the Secret must have at now, and whether that differs from data.
//
// A certificate is valid for three periods: it is trusted but not served in the first, served in the second, and still
// trusted in the third while replicas switch to its successor. The API server thus trusts every replica at all times.
func rotateCertificates(data map[string][]byte, host string, now time.Time, period time.Duration) (map[string][]byte, bool, error) {
	previous := keyPair{data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey]}
	current := keyPair{data[nextCertKey], data[nextKeyKey]}
	if previous.isValidAt(host, now) && current.isValidAt(host, now.Add(2*period)) {
		return data, false, nil
	}
	if !previous.isValidAt(host, now) {
		previous = keyPair{}
	}
	if !current.isValidAt(host, now) {
		var err error
		current, err = newSelfSignedKeyPair(host, now, 3*period)
		if err != nil {
			return nil, false, err
		}
	}
	next, err := newSelfSignedKeyPair(host, now, 3*period)
	if err != nil {
		return nil, false, err
	}
	return map[string][]byte{
		corev1.TLSCertKey:       current.cert,
		corev1.TLSPrivateKeyKey: current.key,
		nextCertKey:             next.cert,
		nextKeyKey:              next.key,
		caBundleKey:             slices.Concat(previous.cert, current.cert, next.cert),
	}, true, nil
}

func (p keyPair) isValidAt(host string, t time.Time) bool {
	parsed, err := tls.X509KeyPair(p.cert, p.key)
	return err == nil && parsed.Leaf.VerifyHostname(host) == nil && t.Before(parsed.Leaf.NotAfter)
}

// newSelfSignedKeyPair returns a certificate that is its own CA, so that no separate signing key has to be stored.
func newSelfSignedKeyPair(host string, now time.Time, lifetime time.Duration) (keyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return keyPair{}, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: commonName},
		NotBefore:   now.Add(-clockSkew),
		NotAfter:    now.Add(lifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return keyPair{}, err
	}
	encodedKey, err := keyutil.MarshalPrivateKeyToPEM(key)
	return keyPair{pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der}), encodedKey}, err
}
