// Package secretsim simulates as much of AWS Secrets Manager as the sandbox and the suites need.
package secretsim

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/outboard-cfn/outboard/internal/engine"
	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/sim"
)

// Prefix begins the ARN of every secret here.
const Prefix = "arn:aws:secretsmanager:us-east-1:123456789012:secret:"

// ARN returns the one that a secret of this name gets. Unlike AWS's, its suffix can be known beforehand.
func ARN(name string) string {
	return fmt.Sprintf("%s%s-%.3x", Prefix, name, sha256.Sum256([]byte(name)))
}

// Connect points a service's section at the simulator, if the service writes keys to secrets.
func Connect(service *engine.Service, section map[string]any, address string) {
	if service.WritesKeys() {
		section["SecretsManagerUrl"], section["AllowedSecretPrefixes"] = address, []any{Prefix}
	}
}

// Server is Secrets Manager.
type Server struct {
	*sim.Server
	// AnyARN makes each ARN that of an empty secret. Set it before the first request.
	AnyARN bool
	// values holds each secret's text by its ARN, or nil while it has none.
	values map[string]*string
	// versions holds each text that was put, by ARN and request token.
	versions map[[2]string]string
}

type request struct {
	Name, SecretId, VersionStage, VersionId, ClientRequestToken string
	SecretString                                                *string

	PasswordLength                                                                       int
	ExcludeCharacters                                                                    string
	ExcludeLowercase, ExcludeUppercase, ExcludeNumbers, ExcludePunctuation, IncludeSpace bool
	RequireEachIncludedType                                                              *bool
}

// New returns one without secrets.
func New() *Server {
	s := &Server{Server: sim.New(sim.Vendor{}), values: map[string]*string{}, versions: map[[2]string]string{}}
	s.Handle("POST /", s.serve)
	return s
}

func refuse(name, message string) sim.Reply {
	return sim.Reply{Status: http.StatusBadRequest, Body: sim.Object{"__type": name, "message": message}}
}

func (s *Server) serve(r *sim.Request) sim.Reply {
	var input request
	if json.Unmarshal(r.Content, &input) != nil {
		return refuse("SerializationException", "The request is not valid.")
	}
	arn := input.SecretId
	if !strings.HasPrefix(arn, "arn:") {
		arn = ARN(arn + input.Name)
	}
	value, exists := s.values[arn]
	switch action := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "secretsmanager."); {
	case action == "GetRandomPassword":
		return randomPassword(input)
	case action == "CreateSecret" && exists:
		return refuse("ResourceExistsException", "The operation failed because the secret "+input.Name+" already exists.")
	case action != "CreateSecret" && !exists && !s.AnyARN:
		return refuse("ResourceNotFoundException", "Secrets Manager can't find the specified secret.")
	case action == "CreateSecret", action == "PutSecretValue":
		return s.put(arn, input)
	case action != "GetSecretValue":
		return refuse("InvalidAction", "The sandbox does not simulate "+jsonvalue.Text(action)+".")
	case value == nil, input.VersionId != "", input.VersionStage != "" && input.VersionStage != "AWSCURRENT":
		return refuse("ResourceNotFoundException", "Secrets Manager can't find the specified secret value for staging label: AWSCURRENT")
	default:
		return sim.OK(sim.Object{"ARN": arn, "SecretString": *value, "VersionStages": []string{"AWSCURRENT"}})
	}
}

// put makes no second version for a token that it has seen.
func (s *Server) put(arn string, input request) sim.Reply {
	version, text := [2]string{arn, input.ClientRequestToken}, jsonvalue.Text(input.SecretString)
	if earlier, seen := s.versions[version]; !seen || input.ClientRequestToken == "" {
		s.values[arn], s.versions[version] = input.SecretString, text
	} else if earlier != text {
		return refuse("ResourceExistsException", "You can't modify an existing version, you can only create a new version.")
	}
	return sim.OK(sim.Object{"ARN": arn})
}

func randomPassword(input request) sim.Reply {
	var classes []string
	for class, excluded := range map[string]bool{
		"abcdefghijklmnopqrstuvwxyz": input.ExcludeLowercase, "ABCDEFGHIJKLMNOPQRSTUVWXYZ": input.ExcludeUppercase, "0123456789": input.ExcludeNumbers,
		"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~": input.ExcludePunctuation, " ": !input.IncludeSpace,
	} {
		left := slices.DeleteFunc([]rune(class), func(r rune) bool { return strings.ContainsRune(input.ExcludeCharacters, r) })
		if !excluded && len(left) > 0 {
			classes = append(classes, string(left))
		}
	}
	password, each := make([]byte, cmp.Or(min(max(input.PasswordLength, 0), 4096), 32)), input.RequireEachIncludedType == nil || *input.RequireEachIncludedType
	if len(classes) == 0 || each && len(password) < len(classes) {
		return refuse("InvalidParameterException", "No password can have that length and those characters.")
	}
	_, _ = rand.Read(password) // never fails
	for i, random := range password {
		from := strings.Join(classes, "")
		if each && i < len(classes) {
			from = classes[i]
		}
		password[i] = from[int(random)%len(from)]
	}
	return sim.OK(sim.Object{"RandomPassword": string(password)})
}
