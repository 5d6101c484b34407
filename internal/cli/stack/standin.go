package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/outboard-cfn/outboard/internal/awsapi"
	"github.com/outboard-cfn/outboard/internal/cli/template"
	"github.com/outboard-cfn/outboard/internal/dynref"
	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/internal/schema"
	"github.com/outboard-cfn/outboard/internal/secretsim"
)

// standIns are a template's secrets that the sandbox holds.
type standIns struct {
	// names holds the name of each, by logical id.
	names map[string]string

	mu     sync.Mutex
	unmade []*template.Resource
}

// sandbox returns the way to the sandbox's Secrets Manager, if the configuration has one.
func (r *Runner) sandbox() (_ aws.Config, exists bool, _ error) {
	document, _ := jsonvalue.Object(r.options.Config) // the first call reports a faulty one
	section, exists := document[engine.SecretsSection].(model)
	if !exists {
		return aws.Config{}, false, nil
	}
	config, err := awsapi.StandIn(fmt.Sprint(section["BaseUrl"]), r.options.Env.Transport)
	if err != nil {
		return config, false, fmt.Errorf("the configuration: %s.BaseUrl %w", engine.SecretsSection, err)
	}
	return config, true, nil
}

// sandboxSecret leaves to AWS each secret that the sandbox does not have.
func (r *Runner) sandboxSecret(ctx context.Context, secret dynref.Reference) (value string, found bool, _ error) {
	config, exists, err := r.sandbox()
	if !exists {
		return "", false, err
	}
	value, err = awsapi.SecretVersion(ctx, config, secret.Name, secret.Stage, secret.Version)
	if awsapi.Is(err, "ResourceNotFoundException") && !awsapi.LacksValue(err) {
		return "", false, nil
	}
	return value, err == nil, err
}

// nameStandIns lets the template refer to its secrets before they are made.
func (d *deployment) nameStandIns() error {
	if _, exists, err := d.sandbox(); !exists {
		return err
	}
	d.standIns.names = map[string]string{}
	path, _ := filepath.Abs(d.file.path) // only to tell stacks apart
	for _, r := range d.template.Resources() {
		if _, given := d.values[r.Name]; given || r.TypeName != "AWS::SecretsManager::Secret" {
			continue
		}
		properties, _ := d.template.Properties(r) // A faulty one is not made, and so fails where it is used.
		name, _ := properties.Get("Name")
		d.standIns.names[r.Name] = cmp.Or(name.Text, r.Name+"-"+hash(path)[:12])
		d.standIns.unmade = append(d.standIns.unmade, r)
	}
	return nil
}

// awaitsStandIn reports whether a value refers to one of the template's secrets, which may be filled only later.
func (d *deployment) awaitsStandIn(leaf any) bool {
	text, _ := leaf.(string)
	references, _ := dynref.Find(text)
	return slices.ContainsFunc(references, func(reference dynref.Reference) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(d.standIns.names)), func(name string) bool {
			return reference.Name == name || reference.Name == secretsim.ARN(name)
		})
	})
}

// makeStandIns makes each secret whose value has come to be known.
func (d *deployment) makeStandIns(ctx context.Context) (err error) {
	d.standIns.mu.Lock()
	defer d.standIns.mu.Unlock()
	d.standIns.unmade = slices.DeleteFunc(d.standIns.unmade, func(r *template.Resource) bool {
		value, _ := d.template.Properties(r)
		properties, _ := value.Plain(schema.Unknown).(model)
		if properties = jsonvalue.Only(properties, "SecretString", "GenerateSecretString"); err != nil || !schema.Known(properties) {
			return false
		}
		if err = d.makeStandIn(ctx, d.standIns.names[r.Name], properties); err != nil {
			err = fmt.Errorf("making the secret %s in the sandbox: %w", r.Name, err)
		}
		return err == nil
	})
	return err
}

// makeStandIn keeps a generated password. It writes each text only once, and so keeps a key that a handler put over it.
func (d *deployment) makeStandIn(ctx context.Context, name string, properties model) error {
	config, _, err := d.sandbox()
	if err != nil {
		return err
	}
	if properties, err = d.resolve(ctx, properties); err != nil {
		return err
	}
	client, input := secretsmanager.NewFromConfig(awsapi.Limited(config)), &secretsmanager.CreateSecretInput{Name: &name}
	text, written := properties["SecretString"].(string)
	if rules, generates := properties["GenerateSecretString"].(model); generates {
		if text, err = generate(ctx, client, jsonvalue.Strings(jsonvalue.Stringify(rules))); err != nil {
			return err
		}
	}
	if text != "" {
		input.SecretString, input.ClientRequestToken = &text, new(hash(text))
	}
	if _, err = client.CreateSecret(ctx, input); !awsapi.Is(err, "ResourceExistsException") {
		return awsapi.Fault(err)
	} else if !written {
		return nil
	}
	return awsapi.PutSecretVersion(ctx, config, name, text, input.ClientRequestToken)
}

func generate(ctx context.Context, client *secretsmanager.Client, rules map[string]string) (string, error) {
	flag := func(name string) *bool {
		if value, err := strconv.ParseBool(rules[name]); err == nil {
			return &value
		}
		return nil
	}
	length, _ := strconv.ParseInt(rules["PasswordLength"], 10, 64) // Zero means the default.
	made, err := client.GetRandomPassword(ctx, &secretsmanager.GetRandomPasswordInput{
		PasswordLength: &length, ExcludeCharacters: new(rules["ExcludeCharacters"]), IncludeSpace: flag("IncludeSpace"),
		ExcludeLowercase: flag("ExcludeLowercase"), ExcludeUppercase: flag("ExcludeUppercase"), ExcludeNumbers: flag("ExcludeNumbers"),
		ExcludePunctuation: flag("ExcludePunctuation"), RequireEachIncludedType: flag("RequireEachIncludedType"),
	})
	if err != nil {
		return "", awsapi.Fault(err)
	}
	key := rules["GenerateStringKey"]
	if key == "" {
		return *made.RandomPassword, nil
	}
	secret, err := jsonvalue.Object([]byte(rules["SecretStringTemplate"]))
	if err != nil || secret == nil {
		return "", errors.New("GenerateStringKey needs a SecretStringTemplate that is a JSON object")
	}
	secret[key] = *made.RandomPassword
	return jsonvalue.Text(secret), nil
}
