package db

import (
	"crypto/tls"
	"crypto/x509"
	"errors"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Unreachable explains a connection that failed before the server judged the login, or that the
// server turned away because it is starting. Only a fault of the certificate is final.
func (s *Server) Unreachable(err error) error {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fault.New(fault.InvalidTypeConfiguration,
			"the certificate of %s is signed by an unknown authority: put that authority's PEM certificate in %s.CaCertificate. "+
				"For RDS and Aurora it is the RDS bundle of the server's region, https://truststore.pki.rds.amazonaws.com/REGION/REGION-bundle.pem",
			s, s.kind.section)
	}
	if wrong, ok := errors.AsType[x509.HostnameError](err); ok {
		return fault.New(fault.InvalidTypeConfiguration,
			"the certificate of %s is for another host (%w): give the host as the certificate has it", s, wrong)
	}
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fault.New(fault.InvalidTypeConfiguration, "the certificate of %s cannot be trusted: %w", s, invalid.Err)
	}
	return fault.New(fault.NetworkFailure,
		"cannot reach %s: %w. A private server needs a function in its VPC, and a security group that admits it. "+
			"Registry handlers run outside your VPC, so for them name that function in %s.RelayFunctionArn",
		s, err, s.kind.section)
}

// WithoutTLS explains a server that offers no TLS.
func (s *Server) WithoutTLS() error {
	return fault.New(fault.InvalidTypeConfiguration,
		"%s offers no TLS: turn it on there, or set Tls to disable in the %s configuration to accept a plain connection", s, s.kind.section)
}

// ReadOnly refuses a replica for a change. It is transient, since a failover looks the same.
func (s *Server) ReadOnly() error {
	return fault.New(fault.ServiceInternalError,
		"%s is read-only, so it cannot say what exists or change it. Unless a failover is under way, it is a replica: name the writer", s)
}

// LoginRefused explains the server's refusal of the admin's credentials.
func (s *Server) LoginRefused(err error) error {
	advice := "check the user name and password"
	if s.IAM {
		advice = "check that the user is set up for IAM and that the execution role has rds-db:connect on it"
		if regionOf(s.Host) == "" {
			advice += ", and set the server's Region to that of its writer"
		}
	}
	return fault.New(fault.InvalidCredentials, "%s refused the login of %q (%w): %s", s, s.Username, err, advice)
}
