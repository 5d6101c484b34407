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
