// Package pg is the PostgreSQL backend.
package pg

import (
	"cmp"
	"context"
	"errors"
	"hash/fnv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/zclconf/go-cty/cty"

	"belay/internal/store"
	"belay/internal/store/settings"
)

// Schema holds the backend's arguments.
var Schema = settings.Block(
	settings.Group{Type: cty.String, Names: "conn_str", Secret: true},
	settings.Group{Type: cty.String, Names: "schema_name table_name index_name"},
	settings.Group{Type: cty.Bool, Names: "skip_schema_creation skip_table_creation skip_index_creation"},
)

type backend struct {
	config  *pgx.ConnConfig
	secrets settings.Secrets
	dataDir string
	// schemaName is as given; the other names are quoted for SQL.
	schemaName                       string
	states, extras, index            string
	skipSchema, skipTable, skipIndex bool
	// creationKey is the advisory lock that stands for every row that does not exist yet.
	creationKey int64
}

// New makes the backend, unless it reports problems to the reader.
func New(_ context.Context, r *settings.Reader) store.Backend {
	text := func(name, usual string) string { return cmp.Or(r.String(name, "PG_"+strings.ToUpper(name)), usual) }
	flag := func(name string) bool { return r.Bool(name, "PG_"+strings.ToUpper(name)) }
	schema, table := text("schema_name", "terraform_remote_state"), text("table_name", "states")
	key := fnv.New32()
	key.Write([]byte(schema + "\x00" + table))
	// PostgreSQL cuts names at 63 bytes, which must not cut off the suffix.
	const suffix, longest = "_belay", 63
	extras := strings.ToValidUTF8(table[:min(len(table), longest-len(suffix))], "") + suffix
	b := &backend{
		dataDir: r.DataDir, schemaName: schema, creationKey: -int64(key.Sum32()),
		states: pgx.Identifier{schema, table}.Sanitize(), extras: pgx.Identifier{schema, extras}.Sanitize(),
		index:      pgx.Identifier{text("index_name", "states_by_name")}.Sanitize(),
		skipSchema: flag("skip_schema_creation"), skipTable: flag("skip_table_creation"), skipIndex: flag("skip_index_creation"),
	}
	connection := r.Secret("conn_str", "PG_CONN_STR")
	var err error
	if b.config, err = parseConnStr(connection, r.Getenv("PGSSLMODE")); err != nil {
		r.Invalid("conn_str", "%s", err)
		return nil
	}
	r.Secrets = append(r.Secrets, b.config.Password)
	b.secrets = r.Secrets
	return b
}

func (b *backend) Retry() store.Retry { return store.DefaultRetry }

func (b *backend) Store(name string) (store.Store, error) { return b.workspace(name), nil }

func (b *backend) workspace(name string) *workspace {
	return &workspace{backend: b, name: name, turn: make(chan struct{}, 1)}
}

func (b *backend) Workspaces(ctx context.Context) ([]string, error) {
	w := b.workspace("")
	defer w.Close()
	// The journals come first, since a fold between the two moves a workspace from them to the rows.
	journalled, err := w.column(ctx, "SELECT DISTINCT workspace FROM "+b.extras+" WHERE kind = 'journal' AND workspace NOT IN (SELECT name FROM "+b.states+" WHERE name IS NOT NULL)")
	if err != nil && !errors.Is(err, store.ErrUnsupported) {
		return nil, err
	}
	var names []string
	for _, w.name = range journalled {
		if holds, err := store.HoldsWork(ctx, log{w}); err != nil {
			return nil, err
		} else if holds {
			names = append(names, w.name)
		}
	}
	stored, err := w.column(ctx, "SELECT name FROM "+b.states+" WHERE name IS NOT NULL")
	if errors.Is(err, errNoTable) {
		return nil, nil
	}
	return append(names, stored...), err
}

func (w *workspace) column(ctx context.Context, query string) (values []string, err error) {
	err = w.use(ctx, func(conn *session) error {
		values, err = collect(ctx, conn, pgx.RowTo[string], query)
		return err
	})
	return values, err
}
