package db

import "github.com/outboard-cfn/outboard/sdk"

// CheckPasswordVersion refuses a version whose change would set nothing.
func CheckPasswordVersion(password, version *string) (problems sdk.Problems) {
	if version != nil && password == nil {
		problems.Missing("Password", "is needed with PasswordVersion: give it, or remove PasswordVersion")
	}
	return problems
}
