package spectest

// allowance corrects one place where a document is known to be loose or wrong.
type allowance struct {
	why string
	// at leads to an object in the document.
	at    []string
	amend func(object)
}

func set(key string, value any) func(object) { return func(o object) { o[key] = value } }

var snykREST = &source{file: "snyk/rest.json", prefix: "/rest"}

var snykV1 = &source{file: "snyk/v1.json", prefix: "/v1", allowances: []allowance{
	{
		why:   "the import bodies overlap, so a valid one matches several",
		at:    []string{"paths", "/org/{orgId}/integrations/{integrationId}/import", "post", "requestBody", "content", "application/json", "schema"},
		amend: func(o object) { o["anyOf"] = o["oneOf"]; delete(o, "oneOf") },
	},
	{
		why:   "this object is typed as a string",
		at:    []string{"components", "schemas", "Projectsettings", "properties", "autoRemediationPrs"},
		amend: set("type", []string{"string", "object"}),
	},
	{
		why:   "this object is typed as a string",
		at:    []string{"components", "schemas", "Projectsettings", "properties", "pullRequestAssignment"},
		amend: set("type", []string{"string", "object"}),
	},
	{
		why:   "the settings are left open, which would let a misspelt one pass",
		at:    []string{"components", "schemas", "Projectsettings"},
		amend: set("additionalProperties", false),
	},
}}

var gremlin = &source{file: "gremlin/openapi-excerpt.json", prefix: "/v1", allowances: []allowance{
	{
		why:   "no status is declared for a delete that succeeds",
		at:    []string{"paths", "/scenarios/{guid}", "delete", "responses"},
		amend: func(o object) { o["200"], o["204"] = object{}, object{} },
	},
	{
		why: "the discriminator has no mapping, which would leave the body of every node unchecked",
		at:  []string{"components", "schemas", "ScenarioGraph", "properties", "nodes"},
		amend: set("additionalProperties", object{"allOf": []object{
			{"$ref": "#/components/schemas/GraphNodeObject"},
			nodeOfType("InfraAttack", "AttackNode"),
			nodeOfType("Delay", "DelayNode"),
			nodeOfType("SynchronousStatusCheck", "StatusCheckNode"),
		}}),
	},
}}

func nodeOfType(kind, schema string) object {
	return object{
		"if":   object{"properties": object{"type": object{"const": kind}}},
		"then": object{"$ref": "#/components/schemas/" + schema},
	}
}
