package grant

// roleID is the oid by which ACLs know the role named $1.
const roleID = `CASE $1 WHEN 'PUBLIC' THEN 0::oid ELSE to_regrole(quote_ident($1))::oid END`

const defaultsQuery = `
	SELECT defaclnamespace AS namespace, defaclrole AS owner, defaclacl AS acl,
		CASE defaclobjtype WHEN 'r' THEN 'TABLE' WHEN 'S' THEN 'SEQUENCE' WHEN 'f' THEN 'FUNCTION' WHEN 'T' THEN 'TYPE' END AS type
	FROM pg_default_acl`

// inExtension is true of a row of objectsQuery that an extension brought. Those are often a
// superuser's, and are no part of "*".
const inExtension = `(class, id) IN (SELECT classid, objid FROM pg_depend WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e')`

// signature is the spelling of a row of pg_proc that List gives.
const signature = `proname || '(' || oidvectortypes(proargtypes) || ')'`

// objectsQuery lists the objects of one type, each with its name in a template and in a statement.
// An ACL that is NULL stands for the type's defaults, such as PUBLIC's right to connect.
func objectsQuery(objectType string) string {
	const relations = `
		SELECT tableoid AS class, oid AS id, relnamespace AS namespace, relname AS name, relowner AS owner,
			relnamespace::regnamespace || '.' || quote_ident(relname) AS quoted, `
	switch objectType {
	case onDatabase:
		return `
			SELECT tableoid AS class, oid AS id, NULL::oid AS namespace, datname AS name, datdba AS owner,
				quote_ident(datname) AS quoted, coalesce(datacl, acldefault('d', datdba)) AS acl FROM pg_database`
	case onSchema:
		return `
			SELECT tableoid AS class, oid AS id, oid AS namespace, nspname AS name, nspowner AS owner,
				quote_ident(nspname) AS quoted, coalesce(nspacl, acldefault('n', nspowner)) AS acl FROM pg_namespace`
	case onTable:
		return relations + `coalesce(relacl, acldefault('r', relowner)) AS acl FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f')`
	case onSequence:
		return relations + `coalesce(relacl, acldefault('s', relowner)) AS acl FROM pg_class WHERE relkind = 'S'`
	case onType: // An array, a multirange and a table's row have no privileges of their own.
		return `
			SELECT tableoid AS class, oid AS id, typnamespace AS namespace, typname AS name, typowner AS owner,
				oid::regtype::text AS quoted, coalesce(typacl, acldefault('T', typowner)) AS acl FROM pg_type t
			WHERE typisdefined AND typtype <> 'm' AND NOT EXISTS (SELECT FROM pg_type e WHERE e.oid = t.typelem AND e.typarray = t.oid)
				AND (typrelid = 0 OR EXISTS (SELECT FROM pg_class c WHERE c.oid = t.typrelid AND relkind = 'c'))`
	default:
		return `
			SELECT tableoid AS class, oid AS id, pronamespace AS namespace, ` + signature + ` AS name,
				proowner AS owner, oid::regprocedure::text AS quoted, coalesce(proacl, acldefault('f', proowner)) AS acl FROM pg_proc`
	}
}
