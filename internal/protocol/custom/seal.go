package custom

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"time"

	"github.com/outboard-cfn/outboard/internal/jsonvalue"
)

// sealed carries an operation from one run to the next where there is no table. The seal keeps a
// forged invocation from claiming, say, that an object was seen absent.
type sealed struct {
	Version   int             `json:"v"`
	Operation json.RawMessage `json:"operation"`
	Seal      []byte          `json:"seal"`
}

func (r *run) seal(ctx context.Context) (*sealed, error) {
	if r.Ledger != nil {
		return nil, nil
	}
	op := r.op
	op.Holder, op.Lease = "", time.Time{}
	text := []byte(jsonvalue.Text(op))
	mac, err := r.mac(ctx, text)
	return &sealed{Version: recordVersion, Operation: text, Seal: mac}, err
}

// unseal ignores a payload's progress where the table has the truth.
func (r *run) unseal(ctx context.Context) error {
	if r.Progress == nil || r.Ledger != nil {
		return nil
	}
	mac, err := r.mac(ctx, r.Progress.Operation)
	if err != nil {
		return err
	}
	var op operation
	if r.Progress.Version != recordVersion || !hmac.Equal(mac, r.Progress.Seal) || jsonvalue.Convert(r.Progress.Operation, &op) != nil {
		return errors.New("the progress in this invocation is not the function's own, or the configuration changed during the request")
	}
	r.op = op
	return nil
}

// mac is keyed with the configuration, the one secret that all runs share and no caller has.
func (r *run) mac(ctx context.Context, operation []byte) ([]byte, error) {
	if r.kind == nil {
		return nil, r.kindErr
	}
	config, err := r.Server.Config(ctx, r.env, r.kind.Service)
	if err != nil {
		return nil, err
	}
	mac := hmac.New(sha256.New, config)
	mac.Write([]byte(r.fingerprint()))
	mac.Write(operation)
	return mac.Sum(nil), nil
}
