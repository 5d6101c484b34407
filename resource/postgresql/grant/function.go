package grant

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/outboard-cfn/outboard/resource/postgresql"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// resolveFunction returns the catalog's spelling of a function that is written as GRANT would take it, or
// else the text as it is. to_regprocedure takes no argument's name or mode, and needs USAGE on each schema,
// which the admin seldom has. A spelling that fails ends a transaction, so this must run outside one.
func resolveFunction(ctx context.Context, conn *postgresql.Conn, schema, written string) (string, error) {
	const inSchema = "SELECT " + signature + " AS name FROM pg_proc WHERE pronamespace = to_regnamespace(quote_ident($1)) AND "
	type function struct{ Name string }
	if found, err := postgresql.QueryRow[function](ctx, conn, inSchema+signature+" = $2", schema, written); found != nil || err != nil {
		return written, err
	}

	name := postgresql.SplitOutside(written, '(')[0]
	arguments := strings.TrimSuffix(strings.TrimPrefix(written[len(name):], "("), ")")
	var types []string
	for _, argument := range postgresql.SplitOutside(arguments, ',') {
		words, isInput := wordsOf(argument)
		if !isInput {
			continue
		}
		id, err := resolveType(ctx, conn, schema, words)
		if id == "" && err == nil && len(words) > 1 {
			id, err = resolveType(ctx, conn, schema, words[1:]) // The first word was the argument's name.
		}
		if id == "" {
			return written, err
		}
		types = append(types, id)
	}
	parts := postgresql.SplitNames(name, '.')
	if len(parts) > 1 && parts[len(parts)-2] != schema {
		parts = []string{name}
	}
	found, err := postgresql.QueryRow[function](ctx, conn, inSchema+"proname::text IN ($2, $3) AND proargtypes::text = $4 ORDER BY proname::text <> $2",
		schema, strings.TrimSpace(name), parts[len(parts)-1], strings.Join(types, " "))
	if found == nil {
		return written, err
	}
	return found.Name, nil
}

// wordsOf returns an argument's words without its mode.
func wordsOf(argument string) (words []string, isInput bool) {
	isInput = true
	for _, word := range postgresql.SplitOutside(argument, ' ') {
		switch strings.ToUpper(word) {
		case "OUT":
			isInput = false
		case "", "IN", "INOUT", "VARIADIC":
		default:
			words = append(words, word)
		}
	}
	return words, isInput && len(words) > 0
}

var arraySuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)( ?\[ ?\d* ?\]| ARRAY)+$`) })

// resolveType returns a type's oid, or "". It tries the server's own types, then the schema's, then those in public.
func resolveType(ctx context.Context, conn *postgresql.Conn, schema string, words []string) (string, error) {
	type found struct{ ID string }
	text := strings.Join(words, " ")
	builtIn, err := postgresql.QueryRow[found](ctx, conn, "SELECT to_regtype($1)::oid::text AS id", text)
	switch {
	case builtIn != nil && builtIn.ID != "":
		return builtIn.ID, nil
	case err != nil && !slices.Contains([]fault.Code{fault.InvalidRequest, fault.AccessDenied}, fault.CodeOf(err)):
		return "", err
	}

	column, element := "t.oid", arraySuffix().ReplaceAllString(text, "")
	if element != text {
		column = "typarray"
	}
	parts, first, second := postgresql.SplitNames(postgresql.SplitOutside(element, '(')[0], '.'), schema, "public"
	if len(parts) > 1 {
		first, second = parts[len(parts)-2], ""
	}
	own, err := postgresql.QueryRow[found](ctx, conn, "SELECT "+column+`::text AS id FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
		WHERE typname = $1 AND nspname::text IN ($2, $3) ORDER BY nspname::text <> $2`, parts[len(parts)-1], first, second)
	if own == nil {
		return "", err
	}
	return own.ID, nil
}
