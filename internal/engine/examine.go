package engine

import (
	"context"
	"sync"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
	"github.com/outboard-cfn/outboard/sdk/fault"
)

// Finding is what one probe found. Those of an Examine are its event's models.
type Finding struct {
	Subject string
	// Code is empty if the probe passed.
	Code    fault.Code `json:",omitempty"`
	Message string
}

// examine runs the service's probes side by side, each once. Their faults are its result.
func (c *call) examine(ctx context.Context) error {
	probes := []Probe{{Read: c.listOnce}}
	if own := c.definition.Service.Probes; own != nil {
		probes = own(c.client)
	}
	env := c.env
	env.ForChange = true // so that what only a change would refuse, such as a replica, shows too
	c.result.ResourceModels = make([]properties, len(probes))
	var running sync.WaitGroup
	for i, probe := range probes {
		running.Go(func() {
			finding := Finding{Subject: probe.Subject}
			err := c.withClient(env, c.request.Config, func(client any) (err error) {
				defer func() {
					if panicked := recover(); panicked != nil {
						err = Panicked(env, panicked)
					}
				}()
				finding.Message, err = probe.Read(ctx, client)
				return err
			})
			if err != nil {
				finding.Code, finding.Message = fault.CodeOf(err), err.Error()
			}
			finding.Message = env.Secrets.Hide(finding.Message)
			c.result.ResourceModels[i] = must(jsonvalue.Object(jsonvalue.Raw(finding)))
		})
	}
	running.Wait()
	return nil
}

func (c *call) listOnce(ctx context.Context, client any) (string, error) {
	filter, err := c.complete(client, properties{})
	if err == nil {
		_, _, err = c.definition.List(ctx, client, filter, "")
	}
	return "can list the objects of " + c.Name(), err
}
