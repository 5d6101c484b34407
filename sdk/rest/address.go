package rest

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/outboard-cfn/outboard/internal/loopback"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// parseBaseURL's errors do not repeat the text, which may hold a password.
func parseBaseURL(text string) (*url.URL, error) {
	base, err := url.Parse(text)
	switch {
	case err != nil, base.Hostname() == "", base.Scheme != "https" && base.Scheme != "http":
		return nil, errors.New("is not a URL: write it like https://api.example.com")
	case base.User != nil, base.RawQuery != "", base.Fragment != "":
		return nil, errors.New("takes a scheme, a host and a path only: remove the rest")
	case base.Scheme == "http" && !loopback.Is(base.Hostname()):
		return nil, errors.New("would send credentials in the clear: use https, since http is accepted for loopback only")
	}
	return &url.URL{Scheme: base.Scheme, Host: base.Host, Path: strings.TrimRight(base.Path, "/"), RawPath: strings.TrimRight(base.RawPath, "/")}, nil
}

// resolve keeps each segment one segment, whatever it holds.
func resolve(base *url.URL, path []string, query url.Values) (string, error) {
	var address strings.Builder
	address.WriteString(base.String())
	for _, segment := range path {
		// No escape protects these: servers resolve them, and so reach the parent collection.
		if segment == "" || segment == "." || segment == ".." {
			return "", fault.New(fault.InvalidRequest, "%q cannot be a name or an id in the path /%s", segment, url.PathEscape(path[0]))
		}
		address.WriteString("/" + url.PathEscape(segment))
	}
	if len(query) > 0 {
		// Not every server reads + as a space.
		address.WriteString("?" + strings.ReplaceAll(query.Encode(), "+", "%20"))
	}
	return address.String(), nil
}

// unsendable names a header that the transport would refuse on every try, or returns "". A token
// pasted with its line break is the usual cause.
func unsendable(header http.Header) string {
	for name, values := range header {
		if strings.ContainsFunc(strings.Join(values, ""), unicode.IsControl) {
			return name
		}
	}
	return ""
}
