package embedded

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"time"

	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/rpc/encryption"
	"go.temporal.io/server/temporal"
)

// accessOptions puts the token on the frontend and mutual TLS on every other port.
func accessOptions(token bearer) ([]temporal.ServerOption, error) {
	internode, err := newInternodeTLS()
	if err != nil {
		return nil, err
	}
	return []temporal.ServerOption{
		temporal.WithClaimMapper(func(*config.Config) authorization.ClaimMapper { return token }),
		temporal.WithAuthorizer(ownerOnly{}),
		temporal.WithTLSConfigFactory(internode),
	}, nil
}

// bearer is the token, both as the server checks it and as a gRPC client sends it.
type bearer string

func (b bearer) header() string { return "Bearer " + string(b) }

func (b bearer) GetClaims(info *authorization.AuthInfo) (*authorization.Claims, error) {
	if !sameSecret(info.AuthToken, b.header()) {
		return &authorization.Claims{}, nil
	}
	return &authorization.Claims{Subject: "owner", System: authorization.RoleAdmin}, nil
}

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": b.header()}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// ownerOnly refuses even the health calls that the default authorizer allows, so a client learns
// as it dials that this server is someone else's.
type ownerOnly struct{}

func (ownerOnly) Authorize(_ context.Context, claims *authorization.Claims, _ *authorization.CallTarget) (authorization.Result, error) {
	if claims == nil || claims.System != authorization.RoleAdmin {
		return authorization.Result{Decision: authorization.DecisionDeny}, nil
	}
	return authorization.Result{Decision: authorization.DecisionAllow}, nil
}

// internodeTLS makes the services trust one certificate, whose key never leaves this process.
type internodeTLS struct{ server, client *tls.Config }

func newInternodeTLS() (internodeTLS, error) {
	const name = "wxflow-internode"
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return internodeTLS{}, err
	}
	// Valid at any date, since a machine's clock may be set only after it boots.
	template := &x509.Certificate{
		DNSNames:    []string{name},
		NotBefore:   time.Unix(0, 0),
		NotAfter:    time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return internodeTLS{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return internodeTLS{}, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(leaf)
	own := []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}}
	return internodeTLS{
		server: &tls.Config{MinVersion: tls.VersionTLS13, Certificates: own, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert},
		client: &tls.Config{MinVersion: tls.VersionTLS13, Certificates: own, RootCAs: trusted, ServerName: name},
	}, nil
}

func (t internodeTLS) GetInternodeServerConfig() (*tls.Config, error) { return t.server, nil }

func (t internodeTLS) GetInternodeClientConfig() (*tls.Config, error) { return t.client, nil }

func (internodeTLS) GetFrontendServerConfig() (*tls.Config, error) { return nil, nil }

func (internodeTLS) GetFrontendClientConfig() (*tls.Config, error) { return nil, nil }

func (internodeTLS) GetRemoteClusterClientConfig(string) (*tls.Config, error) { return nil, nil }

func (internodeTLS) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}
