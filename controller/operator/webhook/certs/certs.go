// Package certs issues, loads and rotates the webhook's serving certificate, which all replicas share through a Secret.
package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	secretName = "capstan-webhook-tls"
	// certManagerAnnotation marks a Secret that cert-manager manages. Such a Secret is read and never written.
	certManagerAnnotation = "cert-manager.io/certificate-name"
	// maxCAOverlap bounds how long a CA stays in the CA bundle after it was removed from the Secret.
	maxCAOverlap = 2 * time.Minute
)

// A TrustStore is where the API server reads the CAs that it trusts: the webhook configurations.
type TrustStore interface {
	// ListCABundles returns the CA bundle of each stored webhook configuration.
	ListCABundles() [][]byte
	// EnqueueSync requests that the current Manager.CABundle be stored.
	EnqueueSync()
}

// A Manager holds the serving certificate of one replica.
type Manager struct {
	namespace string
	host      string
	period    time.Duration

	keyring atomic.Pointer[keyring]
}

// NewManager returns a Manager that serves each certificate for period. The Secret is in namespace, and certificates are
// valid for host. Load must succeed before the TLS server starts and before Run, CABundle or CheckTrusted is called.
func NewManager(namespace, host string, period time.Duration) *Manager {
	return &Manager{namespace: namespace, host: host, period: period}
}

// ConfigureTLS makes config serve the current certificate.
func (m *Manager) ConfigureTLS(config *tls.Config) {
	config.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		return &m.keyring.Load().served.certificate, nil
	}
}

// CABundle returns the CAs that the webhook configurations must trust.
func (m *Manager) CABundle() []byte {
	return m.keyring.Load().caBundle()
}

// CheckTrusted returns an error if store does not trust the served certificate, as when this replica has loaded a new
// Secret before the leader has. As a readiness check, it keeps requests away from such a replica.
func (m *Manager) CheckTrusted(store TrustStore) error {
	if !m.keyring.Load().served.isTrustedBy(store.ListCABundles(), time.Now()) {
		return errors.New("the webhook configurations do not trust this replica's certificate")
	}
	return nil
}

// Load reads the initial certificate from the Secret, which it creates or renews if necessary.
func (m *Manager) Load(ctx context.Context, c client.Client) error {
	stored, err := m.loadCredential(ctx, c)
	if err != nil {
		return err
	}
	m.keyring.Store(&keyring{served: stored, latest: stored})
	return nil
}

// Run refreshes the certificate until ctx is cancelled: every second during a rotation, and otherwise every idle interval.
func (m *Manager) Run(ctx context.Context, c client.Client, store TrustStore) {
	idleInterval := min(m.period/10, time.Minute)
	var lastRefresh time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if time.Since(lastRefresh) < idleInterval && m.keyring.Load().isConverged(store.ListCABundles()) {
			return
		}
		lastRefresh = time.Now()
		if err := m.refresh(ctx, c, store); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Could not refresh the webhook certificate")
		}
	}, min(idleInterval, time.Second))
}

func (m *Manager) refresh(ctx context.Context, c client.Client, store TrustStore) error {
	stored, err := m.loadCredential(ctx, c)
	if err != nil {
		return err
	}
	previous := m.keyring.Load()
	next := previous.advance(stored, store.ListCABundles(), time.Now(), min(m.period, maxCAOverlap))
	m.keyring.Store(&next)
	if !bytes.Equal(previous.caBundle(), next.caBundle()) {
		store.EnqueueSync()
	}
	return nil
}

// loadCredential renews the Secret if that is due, and parses it.
func (m *Manager) loadCredential(ctx context.Context, c client.Client) (*credential, error) {
	var secret *corev1.Secret
	isWriteConflict := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err := retry.OnError(retry.DefaultRetry, isWriteConflict, func() error {
		var err error
		secret, err = m.renewSecret(ctx, c)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("renew Secret %s: %w", secretName, err)
	}
	stored, err := parseCredential(secret.Data, m.host, time.Now())
	if err != nil {
		return nil, fmt.Errorf("read Secret %s: %w", secretName, err)
	}
	return stored, nil
}

func (m *Manager) renewSecret(ctx context.Context, c client.Client) (*corev1.Secret, error) {
	secret := &corev1.Secret{
		Namespace: m.namespace,
		Name:      secretName,
		Type:      corev1.SecretTypeTLS,
	}
	if err := c.Get(ctx, client.ObjectKeyFromObject(secret), secret); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if metav1.HasAnnotation(secret.ObjectMeta, certManagerAnnotation) {
		return secret, nil
	}
	data, changed, err := rotateCertificates(secret.Data, m.host, time.Now(), m.period)
	if err != nil || !changed {
		return secret, err
	}
	secret.Data = data
	if secret.ResourceVersion == "" {
		return secret, c.Create(ctx, secret)
	}
	return secret, c.Update(ctx, secret)
}
