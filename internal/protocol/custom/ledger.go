package custom

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"
)

// Ledger remembers what the function has done for each resource, since this protocol has no
// callback context. Items hold no secrets.
type Ledger interface {
	// Load returns the latest item under key, or the zero Item.
	Load(ctx context.Context, key string) (Item, error)
	// Store writes item if the stored revision is the one before its own, or fails with ErrConflict.
	Store(ctx context.Context, key string, item Item) error
}

// Item is one entry of a Ledger. Revisions count from 1.
type Item struct {
	Revision int64
	Record   string
	Expires  time.Time
}

// ErrConflict reports that another run wrote an item first.
var ErrConflict = errors.New("another run changed the ledger's item")

// Memory is a Ledger that lasts as long as the process. The zero value is empty.
type Memory struct {
	mu    sync.Mutex
	items map[string]Item
}

// Load implements Ledger.
func (m *Memory) Load(_ context.Context, key string) (Item, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.items[key], nil
}

// Store implements Ledger.
func (m *Memory) Store(_ context.Context, key string, item Item) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.items[key].Revision != item.Revision-1 {
		return ErrConflict
	}
	if m.items == nil {
		m.items = map[string]Item{}
	}
	if now := time.Now(); item.Revision == 1 {
		maps.DeleteFunc(m.items, func(_ string, old Item) bool { return old.Expires.Before(now) })
	}
	m.items[key] = item
	return nil
}
