package schema

import (
	"fmt"

	"github.com/outboard-cfn/outboard/internal/redact"
)

// Secrets returns the secrets in an object, valid or not, by path.
func (n *Node) Secrets(object map[string]any) map[string]string {
	secrets := map[string]string{}
	n.Rewrite(object, func(node *Node, path string, leaf any) any {
		if isSecret(node, leaf) {
			secrets[path] = fmt.Sprint(leaf)
		}
		return leaf
	})
	return secrets
}

// Masked returns a copy of an object with a mask in place of each secret.
func (n *Node) Masked(object map[string]any) map[string]any {
	return n.Rewrite(object, func(node *Node, _ string, leaf any) any {
		if isSecret(node, leaf) {
			return redact.Mask
		}
		return leaf
	})
}

func isSecret(node *Node, leaf any) bool {
	return node != nil && node.Secret() && leaf != nil && leaf != Unknown
}

// Outdate returns a copy of previous in which the chosen secrets differ from desired's, so that an
// Update sets them. It passes over those that desired lacks.
func (n *Node) Outdate(previous, desired map[string]any, chosen func(path string) bool) map[string]any {
	wanted := n.Secrets(desired)
	return n.Rewrite(previous, func(_ *Node, path string, leaf any) any {
		if _, present := wanted[path]; present && chosen(path) {
			return "(an earlier value)"
		}
		return leaf
	})
}

// HasSecret reports whether a property of this name is secret, at any depth. It accepts a nil receiver.
func (n *Node) HasSecret(name string) bool {
	if n == nil {
		return false
	}
	for key, child := range n.Properties {
		if key == name && (child.Secret() || child.Items != nil && child.Items.Secret()) || child.HasSecret(name) {
			return true
		}
	}
	return n.Items.HasSecret(name)
}
