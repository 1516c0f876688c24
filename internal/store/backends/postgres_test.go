package backends_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"belay/internal/store"
	"belay/internal/testing/fakestore"
	"belay/internal/testing/lab"
)

func TestPostgreSQLServices(t *testing.T) {
	server := lab.StartPostgres(t)
	at := func(t *testing.T, connection, schema string) *runner {
		return newRunner(t, "pg", map[string]any{"conn_str": connection, "schema_name": schema})
	}

	t.Run("options of OpenTofu's driver", func(t *testing.T) {
		r := at(t, server.Endpoint+"&binary_parameters=yes&disable_prepared_binary_result=yes&fallback_application_name=x&sslinline=true&sslsni=0&krbsrvname=x", "options")
		r.apply("a")
		r.expect("a")
	})
	t.Run("pooler", func(t *testing.T) {
		pooler := fakestore.NewPooler(t, server.Endpoint)
		for name, check := range map[string]func(*runner, target){
			"trip": roundTrip, "lock": lockExcludes, "kill": killedRunner, "stale": staleWriter, "workspaces": workspaces, "documents": documents,
		} {
			t.Run(name, func(t *testing.T) { check(at(t, pooler.URL, name), target{backend: "pg", bound: true}) })
		}
	})
	t.Run("pooler's other clients", func(t *testing.T) {
		pooler := fakestore.NewPooler(t, server.Endpoint)
		r := at(t, pooler.URL, "shared")
		r.apply("a")
		other, err := pgx.Connect(t.Context(), pooler.URL+"&default_query_exec_mode=exec")
		r.must(err)
		defer other.Close(t.Context())
		ask := func(query string) (answer string) {
			r.must(other.QueryRow(t.Context(), query).Scan(&answer))
			return answer
		}
		if got := ask("SELECT current_setting('idle_session_timeout') || current_setting('idle_in_transaction_session_timeout') || current_setting('application_name')"); got != "00" {
			t.Errorf("the next client inherits %q", got)
		}

		// The lock stays on the one server process, which Belay is lent next.
		ask("SELECT pg_advisory_lock(id)::text FROM shared.states")
		r.refused(r.openError(), "Error acquiring the state lock")
		r.Workspace = "blue"
		r.ok(store.CreateWorkspace(t.Context(), r.Backend, r.Options))
		if ask("SELECT count(*)::text FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()") != "1" {
			t.Error("the other client's lock is not the one lock that is left")
		}
	})
	t.Run("pooler in statement mode", func(t *testing.T) {
		pooler := fakestore.NewPooler(t, server.Endpoint)
		pooler.UseStatementMode()
		r := at(t, pooler.URL, "statements")
		r.refused(r.openError(), "statement mode")
		r.Lock = false
		r.apply("a")
		r.expect("a")
	})
	t.Run("no xmin", func(t *testing.T) {
		pooler := fakestore.NewPooler(t, server.Endpoint)
		at(t, server.Endpoint, "old").apply("a")
		pooler.Misspell("xmin", "xnon")
		r := at(t, pooler.URL, "old")
		r.refused(r.openError(), "lacks the system column xmin")
		r.refused(r.openError(), `"PostgreSQL 1`)

		r = at(t, pooler.URL, "fresh")
		s := r.open()
		s.Append(fakestore.Intent("a"))
		if s.Sync(t.Context()) == nil {
			t.Error("an operation may start whose result cannot be stored")
		}
		r.refused(s.Close(t.Context()), "lacks the system column xmin")
	})
}
