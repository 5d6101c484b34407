package dbtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"time"
)

// UnknownCA returns, in PEM form, an authority that has signed no server's certificate.
func UnknownCA() (string, error) {
	authority, _, err := newAuthority()
	if err != nil {
		return "", err
	}
	return string(encodePEM("CERTIFICATE", authority.Raw)), nil
}

func (s *Server) writeCertificate() error {
	authority, authorityKey, err := newAuthority()
	if err != nil {
		return err
	}
	certificate, key, err := issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "Outboard test server"},
		IPAddresses: []net.IP{net.ParseIP(s.Host)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, authority, authorityKey)
	if err != nil {
		return err
	}
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	s.CA = string(encodePEM("CERTIFICATE", authority.Raw))
	return errors.Join(
		os.WriteFile(s.file("server.pem"), encodePEM("CERTIFICATE", certificate.Raw), 0o600),
		os.WriteFile(s.file("server.key"), encodePEM("PRIVATE KEY", encodedKey), 0o600),
	)
}

func newAuthority() (*x509.Certificate, *ecdsa.PrivateKey, error) {
	return issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Outboard test CA " + rand.Text()},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil, nil)
}

// issue signs a certificate for a new key, with that key itself if there is no parent.
func issue(template, parent *x509.Certificate, parentKey *ecdsa.PrivateKey) (*x509.Certificate, *ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	if parent == nil {
		parent, parentKey = template, key
	}
	// A testing/synctest bubble's clock starts in the year 2000.
	template.NotBefore = time.Date(1999, time.January, 1, 0, 0, 0, 0, time.UTC)
	template.NotAfter = time.Now().AddDate(1, 0, 0)
	signed, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	if err != nil {
		return nil, nil, err
	}
	certificate, err := x509.ParseCertificate(signed)
	return certificate, key, err
}

func encodePEM(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
