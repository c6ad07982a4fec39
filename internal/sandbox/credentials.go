package sandbox

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Admin is the user of the sandbox's kubeconfig.
const Admin = "sandbox-admin"

const credentialLifetime = 10 * 365 * 24 * time.Hour

// Names of the credential files that the API server reads.
const (
	servingCertFile = "apiserver.crt"
	servingKeyFile  = "apiserver.key"
	signingKeyFile  = "service-accounts.key"
	tokensFile      = "tokens.csv"
)

// credentials are generated once per directory, so that a kubeconfig remains valid after a restart.
type credentials struct {
	ServingCert, ServingKey, SigningKey           []byte
	AdminToken, ControllerManagerToken, NodeToken string
}

// loadCredentials reads credentials.json in dir, which it creates if necessary, and writes the API server's credential files.
func loadCredentials(dir Dir) (credentials, error) {
	path := dir.path("credentials.json")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = generateCredentials()
		if err == nil {
			err = writeFileAtomically(path, data)
		}
	}
	if err != nil {
		return credentials{}, err
	}
	var loaded credentials
	if err := json.Unmarshal(data, &loaded); err != nil {
		return credentials{}, fmt.Errorf("%s: %w", path, err)
	}

	tokens := loaded.AdminToken + "," + Admin + ",,system:masters\n" +
		loaded.ControllerManagerToken + ",system:kube-controller-manager,\n" +
		// The fake kubelet needs system:masters, because the Node authorizer allows only Pods that are bound to the node.
		loaded.NodeToken + ",system:node:sandbox,,\"system:nodes,system:masters\"\n"
	return loaded, errors.Join(
		writeFileAtomically(dir.path(servingCertFile), loaded.ServingCert),
		writeFileAtomically(dir.path(servingKeyFile), loaded.ServingKey),
		writeFileAtomically(dir.path(signingKeyFile), loaded.SigningKey),
		writeFileAtomically(dir.path(tokensFile), []byte(tokens)),
	)
}

// generateCredentials returns new credentials as JSON.
func generateCredentials() ([]byte, error) {
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKeyWithOptions(
		cert.SelfSignedCertKeyOptions{Host: "127.0.0.1", MaxAge: credentialLifetime})
	if err != nil {
		return nil, err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, err
	}
	return json.Marshal(credentials{
		ServingCert:            servingCert,
		ServingKey:             servingKey,
		SigningKey:             signingKey,
		AdminToken:             rand.Text(),
		ControllerManagerToken: rand.Text(),
		NodeToken:              rand.Text(),
	})
}

// newRESTConfig returns a configuration that authenticates to the API server with token.
func (s *sandbox) newRESTConfig(token string) *rest.Config {
	return &rest.Config{
		Host:           "https://" + s.ports.apiServer(),
		BearerToken:    token,
		CAData:         s.credentials.ServingCert,
		QPS:            -1,
		WarningHandler: rest.NoWarnings{},
	}
}

// WriteKubeconfig writes a kubeconfig with the host, CA and bearer token of config to path.
func WriteKubeconfig(path string, config *rest.Config, namespace string) error {
	const name = "capstan-sandbox"
	content, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	})
	if err != nil {
		return err
	}
	return writeFileAtomically(path, content)
}
