package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

// snyk calls the simulator's API as a person with a token would, behind Outboard's back.
type snyk struct{ BaseURL, Token, OrgID string }

func connect(configPath string) (snyk, error) {
	var config struct{ Snyk snyk }
	text, err := os.ReadFile(configPath)
	if err == nil {
		err = json.Unmarshal(text, &config)
	}
	return config.Snyk, err
}

func (s snyk) stopTesting(ctx context.Context) error {
	projects, err := s.ids(ctx, "projects?")
	if err != nil {
		return err
	} else if len(projects) == 0 {
		return errors.New("the deployment made no project")
	}
	for _, id := range projects {
		body := fmt.Sprintf(`{"data":{"type":"project","id":%q,"attributes":{"test_frequency":"never"},"relationships":{}}}`, id)
		if _, err := s.call(ctx, http.MethodPatch, "projects/"+id+"?", body); err != nil {
			return err
		}
		fmt.Printf("PATCH projects/%s  test_frequency: never\n", id)
	}
	return nil
}

func (s snyk) expectEmpty(ctx context.Context) error {
	targets, err := s.ids(ctx, "targets?exclude_empty=false&")
	if err != nil {
		return err
	} else if len(targets) > 0 {
		return fmt.Errorf("the targets %s are still there", targets)
	}
	fmt.Println("GET targets  []")
	return nil
}

func (s snyk) ids(ctx context.Context, path string) (ids []string, err error) {
	var page struct{ Data []struct{ ID string } }
	reply, err := s.call(ctx, http.MethodGet, path, "")
	if err == nil {
		err = json.Unmarshal(reply, &page)
	}
	for _, item := range page.Data {
		ids = append(ids, item.ID)
	}
	return ids, err
}

// call takes a path that is ready for one more query parameter.
func (s snyk) call(ctx context.Context, method, path, body string) ([]byte, error) {
	url := s.BaseURL + "/rest/orgs/" + s.OrgID + "/" + path + "version=2024-10-15"
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "token "+s.Token)
	request.Header.Set("Content-Type", "application/vnd.api+json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %s", method, url, response.Status, reply)
	}
	return reply, err
}
