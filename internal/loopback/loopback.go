// Package loopback recognises the hosts that may be reached without TLS.
package loopback

import "net/netip"

// Is reports whether a host is this machine.
func Is(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
