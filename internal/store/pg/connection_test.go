package pg

import (
	"errors"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"belay/internal/store"
)

// The server ends an idle holder's connection with one code, and behind a pooler with another.
func TestAConnectionThatIdledOutIsTriedAgain(t *testing.T) {
	w := &workspace{backend: &backend{}}
	for _, code := range []string{"57P05", "25P03"} {
		if err := w.explain(&pgconn.PgError{Severity: "FATAL", Code: code}); !errors.As(err, new(store.TransientError)) {
			t.Errorf("%v is final", err)
		}
	}
}
