package install

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/internal/sandbox"
	"github.com/capstan-gitops/capstan/test/harness"
)

// The test simulates cert-manager by writing the Secret as cert-manager does.
func TestCertificateHandoverToCertManager(t *testing.T) {
	t.Parallel()
	const periodFlag = "--certificate-period=6s"
	c := harness.StartCluster(t, harness.Options{OperatorFlags: []string{periodFlag}})
	// The sandbox's load balancer would hide which certificate each replica serves, so the second replica runs outside the
	// sandbox.
	flags := []string{
		periodFlag,
		"--kubeconfig=" + filepath.Join(string(c.Dir), "operator.kubeconfig"),
		"--webhook-url=https://" + c.Replicas[0].Webhook,
	}
	f := certificateFixture{c, []sandbox.Endpoints{c.Replicas[0], runOperator(t, flags...)}, c.NewTenant(t, 1)}
	secret := &corev1.Secret{ObjectMeta: harness.NewMeta(sandbox.OperatorNamespace, "capstan-webhook-tls")}

	t.Run("cert-manager takes over from the operator", func(t *testing.T) { f.waitUntilServed(t, f.issueCertificate(t, true)) })

	var renewedCA []byte
	t.Run("cert-manager renews with a new CA", func(t *testing.T) {
		renewedCA = f.issueCertificate(t, true)
		f.waitUntilServed(t, renewedCA)
	})

	t.Run("the old CAs are removed", func(t *testing.T) {
		harness.WaitUntil(t, func() error {
			if !bytes.Equal(f.getCABundle(t), renewedCA) {
				return errors.New("the CA bundle differs from the Secret's ca.crt")
			}
			return nil
		})
	})

	t.Run("an operator that starts second uses the existing Secret", func(t *testing.T) {
		_, err := dialTLS(runOperator(t, flags...).Webhook, "127.0.0.1", renewedCA)
		harness.Must(t, err)
	})

	t.Run("a Secret without ca.crt is reported as an error", func(t *testing.T) {
		f.issueCertificate(t, false)
		args := append([]string{"operator", "--probe-address=0", "--metrics-address=0"}, flags...)
		harness.RunCapstan(t, args...).AssertExit(t, 2, "capstan-webhook-tls", "no ca.crt")
		f.waitUntilServed(t, renewedCA)
	})

	t.Run("a deleted Secret is recreated", func(t *testing.T) {
		harness.Must(t, c.Delete(t.Context(), secret))
		harness.WaitUntil(t, func() error {
			f.assertNoDowntime(t)
			if err := c.Refresh(t, secret); err != nil {
				return err
			}
			return f.checkServed(secret.Data["ca.crt"])
		})
	})
}

type certificateFixture struct {
	*harness.Cluster
	replicas []sandbox.Endpoints
	tenant   *harness.Tenant
}

// issueCertificate stores a certificate signed by a new CA, and returns the CA certificate.
func (f certificateFixture) issueCertificate(t *testing.T, includeCA bool) []byte {
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	harness.Must(t, err)
	parsed, err := cert.ParseCertsPEM(chain)
	harness.Must(t, err)
	caBundle, err := cert.EncodeCertificates(parsed[1])
	harness.Must(t, err)
	data := map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key}
	if includeCA {
		data["ca.crt"] = caBundle
	}
	secret := corev1apply.Secret("capstan-webhook-tls", sandbox.OperatorNamespace).WithData(data).
		WithAnnotations(map[string]string{"cert-manager.io/certificate-name": "capstan-webhook"})
	harness.Must(t, f.Apply(t.Context(), secret, client.FieldOwner("cert-manager"), client.ForceOwnership))
	return caBundle
}

func (f certificateFixture) getCABundle(t *testing.T) []byte {
	configuration := &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: harness.NewMeta("", "capstan")}
	harness.Must(t, f.Refresh(t, configuration))
	return configuration.Webhooks[0].ClientConfig.CABundle
}

// checkServed checks that every replica serves a certificate signed by a CA in caBundle.
func (f certificateFixture) checkServed(caBundle []byte) error {
	for i, replica := range f.replicas {
		if _, err := dialTLS(replica.Webhook, "127.0.0.1", caBundle); err != nil {
			return fmt.Errorf("replica %d: %w", i, err)
		}
	}
	return nil
}

// assertNoDowntime fails the test unless a tenant owner can write and the CA bundle trusts every replica.
func (f certificateFixture) assertNoDowntime(t *testing.T) {
	t.Helper()
	harness.Must(t, f.tenant.Owner.Create(t.Context(), harness.NewPod(f.tenant.Namespaces[0], "trial"), client.DryRunAll))
	for i, replica := range f.replicas {
		// The bundle may change between reading it and the handshake.
		_, firstErr := dialTLS(replica.Webhook, "127.0.0.1", f.getCABundle(t))
		if _, secondErr := dialTLS(replica.Webhook, "127.0.0.1", f.getCABundle(t)); firstErr != nil && secondErr != nil {
			t.Fatalf("replica %d is not trusted: %v", i, secondErr)
		}
	}
}

func (f certificateFixture) waitUntilServed(t *testing.T, caBundle []byte) {
	t.Helper()
	harness.WaitUntil(t, func() error {
		f.assertNoDowntime(t)
		return f.checkServed(caBundle)
	})
}
