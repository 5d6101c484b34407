package registrar

import (
	"fmt"
	"strings"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// ReferTo returns a type's section with a dynamic reference in place of each secret that is written out,
// and what the referred secret must hold. A reference can pick only a top-level key, so it cannot point
// into the configuration document itself.
func ReferTo(secretARN string, t *engine.Type, section any) (referring any, credentials map[string]string) {
	document, credentials := map[string]any{t.Service(): section}, map[string]string{}
	literals := literalSecrets(t, document)
	return jsonvalue.Rewrite(document, func(path string, leaf any) any {
		value, isLiteral := literals[path]
		if !isLiteral {
			return leaf
		}
		key := strings.NewReplacer(".", "-", "[", "-", "]", "").Replace(path)
		credentials[key] = value
		return fmt.Sprintf("{{resolve:secretsmanager:%s:SecretString:%s}}", secretARN, key)
	})[t.Service()], credentials
}
