package snyk

import (
	"cmp"

	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Config is the Snyk section of the configuration.
type Config struct {
	Token             string
	OAuthClientId     string
	OAuthClientSecret string
	Region            string
	BaseUrl           string
	OrgId             string
}

func (c Config) checkCredentials() error {
	oauth := c.OAuthClientId != "" || c.OAuthClientSecret != ""
	switch {
	case c.Token != "" && oauth:
		return fault.New(fault.InvalidTypeConfiguration, "the configuration has both Snyk.Token and an OAuth client: remove one")
	case c.Token == "" && (c.OAuthClientId == "" || c.OAuthClientSecret == ""):
		return fault.New(fault.InvalidTypeConfiguration,
			"the configuration has no whole set of credentials: set Snyk.Token, or both Snyk.OAuthClientId and Snyk.OAuthClientSecret")
	}
	return nil
}

func (c Config) baseURL() (string, error) {
	if c.BaseUrl != "" {
		return c.BaseUrl, nil
	}
	switch cmp.Or(c.Region, "SNYK-US-01") {
	case "SNYK-US-01":
		return "https://api.snyk.io", nil
	case "SNYK-US-02":
		return "https://api.us.snyk.io", nil
	case "SNYK-EU-01":
		return "https://api.eu.snyk.io", nil
	case "SNYK-AU-01":
		return "https://api.au.snyk.io", nil
	case "SNYK-GOV-01":
		return "https://api.snykgov.io", nil
	}
	return "", fault.New(fault.InvalidTypeConfiguration, "Snyk.Region %q is not a Snyk region: use one such as SNYK-EU-01, or set BaseUrl", c.Region)
}
