package provider

import (
	"context"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty/function"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/provider/redact"
	"belay/internal/provider/terminal"
	"belay/internal/schema"
)

// Executable is an installed provider.
type Executable struct {
	Path, Version string
	// Hash, if set, is a checked hash of the package, such as the lock file's
	// h1. It spares hashing the file to find its cached schema.
	Hash string
}

// CatalogOptions says where providers are and how to run them.
type CatalogOptions struct {
	Executables map[addr.Provider]Executable
	// Reattach names providers that are already running. They win over Executables.
	Reattach map[addr.Provider]Reattach
	// CacheDir keeps schemas between runs; "" keeps none. Any number of runs may
	// share it, and one that cannot write there only loses time.
	CacheDir string
	// Log receives what providers write, a line at a time. If it is nil, their
	// logs are turned off.
	Log io.Writer
	// Secrets are masked in all that providers say, their logs included. The
	// attributes that their schemas call sensitive or write-only are added to it.
	Secrets *redact.Set
	// LogLevel, such as "DEBUG", is passed to providers' SDKs when Log is set.
	LogLevel string
	// NoReceipts leaves off the log that ApplyRequest.Receipts and ListRequest.Troubled need.
	NoReceipts bool
	// Env is the providers' environment; nil is this process's own.
	Env []string
	// StartTimeout bounds the wait for a handshake; zero is one minute.
	StartTimeout time.Duration
	// BuiltinFunctions are the functions of the built-in provider, by bare name.
	BuiltinFunctions map[string]function.Function
	RemoteState      RemoteStateReader
}

// Catalog is the Source of installed providers, and of the built-in one.
type Catalog struct {
	options CatalogOptions
	builtin *builtin
	log     *logSink
	entries map[addr.Provider]*entry

	mu      sync.Mutex
	running map[*connection]struct{}
	closed  bool
}

// entry is what a catalog has learned of one provider.
type entry struct {
	mu     sync.Mutex
	schema *schema.Provider
	// spare was started to fetch the schema, and is not yet configured.
	spare *connection
	// needsTLS says that the provider has been seen to listen where others can connect.
	needsTLS bool
}

// NewCatalog starts nothing: processes start when they are first needed.
func NewCatalog(options CatalogOptions) *Catalog {
	c := &Catalog{
		options: options,
		builtin: newBuiltin(options.BuiltinFunctions, options.RemoteState, options.Secrets),
		entries: map[addr.Provider]*entry{},
		running: map[*connection]struct{}{},
	}
	if options.Log != nil {
		c.log = &logSink{out: options.Log, secrets: options.Secrets}
	}
	for address := range options.Executables {
		c.entries[address] = &entry{}
	}
	for address := range options.Reattach {
		c.entries[address] = &entry{}
	}
	return c
}

// Schema comes from memory, else from the cache, else from the provider.
func (c *Catalog) Schema(ctx context.Context, address addr.Provider) (*schema.Provider, diag.List) {
	if address == addr.Builtin {
		return c.builtin.schema, nil
	}
	e := c.entries[address]
	if e == nil {
		return nil, diag.Errorf(nil, "Missing required provider", "Provider %s is needed, but it is not installed here.", address).
			WithFix("Install it:\nbelay init").List()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.schema != nil {
		return e.schema, nil
	}
	file := c.cacheFile(address)
	if e.schema = file.load(); e.schema != nil {
		return e.schema, nil
	}
	conn, diags := c.connect(ctx, address, &e.needsTLS, terminal.Controlling())
	if diags.HasErrors() {
		return nil, diags
	}
	raw, diags := conn.fetchSchema(ctx)
	if diags.HasErrors() {
		conn.close()
		return nil, diags
	}
	decoded, err := raw.decodeChecked()
	if err != nil {
		conn.close()
		return nil, diag.Errorf(nil, "Invalid provider schema", "Provider %s describes itself wrongly: %s.", address.Short(), err).List()
	}
	file.save(raw)
	e.schema, e.spare = decoded, conn
	return e.schema, diags
}

// cacheFile is the zero value for a provider whose schema must not be cached.
func (c *Catalog) cacheFile(address addr.Provider) schemaFile {
	if _, attached := c.options.Reattach[address]; attached || c.options.CacheDir == "" {
		return ""
	}
	return schemaFileOf(c.options.CacheDir, c.options.Executables[address])
}

// Start returns a provider that has never been configured.
func (c *Catalog) Start(ctx context.Context, address addr.Provider) (Provider, diag.List) {
	return c.start(ctx, address, terminal.Controlling())
}

// WithoutTerminal is the catalog as a source of processes whose children cannot ask a person anything.
func (c *Catalog) WithoutTerminal() Source { return withoutTerminal{c} }

type withoutTerminal struct{ *Catalog }

func (w withoutTerminal) Start(ctx context.Context, address addr.Provider) (Provider, diag.List) {
	return w.start(ctx, address, false)
}

func (c *Catalog) start(ctx context.Context, address addr.Provider, onTerminal bool) (Provider, diag.List) {
	if address == addr.Builtin {
		return c.builtin, nil
	}
	described, diags := c.Schema(ctx, address)
	if diags.HasErrors() {
		return nil, diags
	}
	e := c.entries[address]
	e.mu.Lock()
	conn, needsTLS := e.spare, e.needsTLS
	e.spare = nil
	e.mu.Unlock()
	if conn != nil && conn.alive() {
		return &client{conn, described}, diags
	}
	if conn != nil {
		conn.close()
	}
	conn, diags = c.connect(ctx, address, &needsTLS, onTerminal)
	if diags.HasErrors() {
		return nil, diags
	}
	e.mu.Lock()
	e.needsTLS = needsTLS
	e.mu.Unlock()
	if !described.Capabilities.SchemaOptional {
		if _, diags := conn.askSchema(ctx); diags.HasErrors() {
			conn.close()
			return nil, diags
		}
	}
	return &client{conn, described}, nil
}

func (c *Catalog) connect(ctx context.Context, address addr.Provider, needsTLS *bool, onTerminal bool) (*connection, diag.List) {
	var conn *connection
	var diags diag.List
	if target, attached := c.options.Reattach[address]; attached {
		conn, diags = attach(address, target)
	} else {
		conn, diags = launcher{address, c.options.Executables[address], &c.options, c.log, onTerminal}.connect(ctx, needsTLS)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	conn.secrets, conn.logged = c.options.Secrets, c.log != nil
	if !c.track(conn) {
		conn.kill()
		return nil, diag.Errorf(nil, "Provider not started", "%s was not started, because the run is ending.", address.Short()).List()
	}
	return conn, nil
}

func (c *Catalog) track(conn *connection) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return false
	}
	conn.released = func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.running, conn)
	}
	c.running[conn] = struct{}{}
	return true
}

// Close asks every provider to exit, and kills those that do not within two seconds.
func (c *Catalog) Close() { c.endAll((*connection).close) }

// Kill ends every provider at once, even while Close is waiting.
func (c *Catalog) Kill() { c.endAll((*connection).kill) }

func (c *Catalog) endAll(end func(*connection)) {
	c.mu.Lock()
	c.closed = true
	running := slices.Collect(maps.Keys(c.running))
	c.mu.Unlock()
	var ending sync.WaitGroup
	for _, conn := range running {
		ending.Go(func() { end(conn) })
	}
	ending.Wait()
}
